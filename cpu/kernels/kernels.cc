#include "cpu/kernels/kernels.h"

namespace ferrule::cpu::kernels {

template <class T>
bool run(const Gemm<T>&) { return false; }
template bool run(const Gemm<float>& problem);
template bool run(const Gemm<double>& problem);
template <class T>
bool run(const Gemv<T>&) { return false; }
template bool run(const Gemv<float>& problem);
template bool run(const Gemv<double>& problem);
template <class T>
bool run(const Axpy<T>&) { return false; }
template bool run(const Axpy<float>& problem);
template bool run(const Axpy<double>& problem);
template <class T>
bool run(const Scal<T>&) { return false; }
template bool run(const Scal<float>& problem);
template bool run(const Scal<double>& problem);
template <class T>
bool run(const ConvolutionForward<T>&) { return false; }
template bool run(const ConvolutionForward<float>& problem);
template bool run(const ConvolutionForward<double>& problem);
template <class T>
bool run(const ConvolutionBackwardData<T>&) { return false; }
template bool run(const ConvolutionBackwardData<float>& problem);
template bool run(const ConvolutionBackwardData<double>& problem);
template <class T>
bool run(const ConvolutionBackwardFilter<T>&) { return false; }
template bool run(const ConvolutionBackwardFilter<float>& problem);
template bool run(const ConvolutionBackwardFilter<double>& problem);
template <class T>
bool run(const ConvolutionBackwardBias<T>&) { return false; }
template bool run(const ConvolutionBackwardBias<float>& problem);
template bool run(const ConvolutionBackwardBias<double>& problem);
template <class T>
bool run(const Forward<Pooling, T>&) { return false; }
template bool run(const Forward<Pooling, float>& problem);
template bool run(const Forward<Pooling, double>& problem);
template <class T>
bool run(const Backward<Pooling, T>&) { return false; }
template bool run(const Backward<Pooling, float>& problem);
template bool run(const Backward<Pooling, double>& problem);
template <class T>
bool run(const Forward<Activation, T>&) { return false; }
template bool run(const Forward<Activation, float>& problem);
template bool run(const Forward<Activation, double>& problem);
template <class T>
bool run(const Backward<Activation, T>&) { return false; }
template bool run(const Backward<Activation, float>& problem);
template bool run(const Backward<Activation, double>& problem);
template <class T>
bool run(const Forward<Lrn, T>&) { return false; }
template bool run(const Forward<Lrn, float>& problem);
template bool run(const Forward<Lrn, double>& problem);
template <class T>
bool run(const Backward<Lrn, T>&) { return false; }
template bool run(const Backward<Lrn, float>& problem);
template bool run(const Backward<Lrn, double>& problem);
template <class T>
bool run(const AddTensor<T>&) { return false; }
template bool run(const AddTensor<float>& problem);
template bool run(const AddTensor<double>& problem);

}  // namespace ferrule::cpu::kernels
