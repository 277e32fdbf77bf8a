#include "cpu/kernels/kernels.h"

#include "cpu/kernels/settings.h"
#include "cpu/kernels/tuned.h"

namespace ferrule::cpu::kernels {
namespace {

const InstructionSet& instruction_set() {
#ifdef __x86_64__
  const Isa chosen = isa();
  if (chosen == Isa::avx512) return kAvx512;
  if (chosen == Isa::avx2) return kAvx2;
#endif
  return kPortable;
}

template <class T>
const Primitives<T>& primitives() {
  return primitives_of<T>(instruction_set());
}

}  // namespace

template <class T>
bool run(const Gemm<T>& problem) {
  return TunedBlas<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Gemv<T>& problem) {
  return TunedBlas<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Axpy<T>& problem) {
  return TunedBlas<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Scal<T>& problem) {
  return TunedBlas<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const ConvolutionForward<T>& problem) {
  return TunedConvolution<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const ConvolutionBackwardData<T>& problem) {
  return TunedConvolution<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const ConvolutionBackwardFilter<T>& problem) {
  return TunedConvolution<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const ConvolutionBackwardBias<T>& problem) {
  return TunedConvolution<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Forward<Pooling, T>& problem) {
  return TunedLayers<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Backward<Pooling, T>& problem) {
  return TunedLayers<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Forward<Activation, T>& problem) {
  return TunedLayers<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Backward<Activation, T>& problem) {
  return TunedLayers<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Forward<Lrn, T>& problem) {
  return TunedLayers<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const Backward<Lrn, T>& problem) {
  return TunedLayers<T>{primitives<T>()}.run(problem);
}

template <class T>
bool run(const AddTensor<T>& problem) {
  return TunedLayers<T>{primitives<T>()}.run(problem);
}

template bool run(const Gemm<float>&);
template bool run(const Gemm<double>&);
template bool run(const Gemv<float>&);
template bool run(const Gemv<double>&);
template bool run(const Axpy<float>&);
template bool run(const Axpy<double>&);
template bool run(const Scal<float>&);
template bool run(const Scal<double>&);
template bool run(const ConvolutionForward<float>&);
template bool run(const ConvolutionForward<double>&);
template bool run(const ConvolutionBackwardData<float>&);
template bool run(const ConvolutionBackwardData<double>&);
template bool run(const ConvolutionBackwardFilter<float>&);
template bool run(const ConvolutionBackwardFilter<double>&);
template bool run(const ConvolutionBackwardBias<float>&);
template bool run(const ConvolutionBackwardBias<double>&);
template bool run(const Forward<Pooling, float>&);
template bool run(const Forward<Pooling, double>&);
template bool run(const Backward<Pooling, float>&);
template bool run(const Backward<Pooling, double>&);
template bool run(const Forward<Activation, float>&);
template bool run(const Forward<Activation, double>&);
template bool run(const Backward<Activation, float>&);
template bool run(const Backward<Activation, double>&);
template bool run(const Forward<Lrn, float>&);
template bool run(const Forward<Lrn, double>&);
template bool run(const Backward<Lrn, float>&);
template bool run(const Backward<Lrn, double>&);
template bool run(const AddTensor<float>&);
template bool run(const AddTensor<double>&);

}  // namespace ferrule::cpu::kernels
