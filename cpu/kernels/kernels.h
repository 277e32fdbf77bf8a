#pragma once

#include "cpu/problems/blas.h"
#include "cpu/problems/convolution.h"
#include "cpu/problems/layers.h"

// The tuned kernels, for T float and double.
//
// A problem must be valid, with no empty dimension but a Gemm's k. `run` returns false, having
// touched nothing, where it has no kernel for the case. It may throw std::bad_alloc. Its result
// depends on the problem, the instruction set and the thread count, and on nothing else.
namespace ferrule::cpu::kernels {

template <class T>
bool run(const Gemm<T>& problem);
template <class T>
bool run(const Gemv<T>& problem);
template <class T>
bool run(const Axpy<T>& problem);
template <class T>
bool run(const Scal<T>& problem);

template <class T>
bool run(const ConvolutionForward<T>& problem);
template <class T>
bool run(const ConvolutionBackwardData<T>& problem);
template <class T>
bool run(const ConvolutionBackwardFilter<T>& problem);
template <class T>
bool run(const ConvolutionBackwardBias<T>& problem);

template <class T>
bool run(const Forward<Pooling, T>& problem);
template <class T>
bool run(const Backward<Pooling, T>& problem);
template <class T>
bool run(const Forward<Activation, T>& problem);
template <class T>
bool run(const Backward<Activation, T>& problem);
template <class T>
bool run(const Forward<Lrn, T>& problem);
template <class T>
bool run(const Backward<Lrn, T>& problem);
template <class T>
bool run(const AddTensor<T>& problem);

}  // namespace ferrule::cpu::kernels
