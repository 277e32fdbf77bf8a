#pragma once

#include "cpu/problems/blas.h"
#include "cpu/problems/convolution.h"
#include "cpu/problems/layers.h"

// Solves every problem, for float and double, on the calling thread. Each result is worked out in
// double and rounded once, when it is stored.
namespace ferrule::cpu::reference {

template <class T>
void run(const Gemm<T>& problem);
template <class T>
void run(const Gemv<T>& problem);
template <class T>
void run(const Axpy<T>& problem);
template <class T>
void run(const Scal<T>& problem);

template <class T>
void run(const ConvolutionForward<T>& problem);
template <class T>
void run(const ConvolutionBackwardData<T>& problem);
template <class T>
void run(const ConvolutionBackwardFilter<T>& problem);
template <class T>
void run(const ConvolutionBackwardBias<T>& problem);

template <class T>
void run(const Forward<Pooling, T>& problem);
template <class T>
void run(const Backward<Pooling, T>& problem);

template <class T>
void run(const Forward<Activation, T>& problem);
template <class T>
void run(const Backward<Activation, T>& problem);
template <class T>
void run(const AddTensor<T>& problem);

template <class T>
void run(const Forward<Lrn, T>& problem);
template <class T>
void run(const Backward<Lrn, T>& problem);

template <class T>
void run(const Forward<Softmax, T>& problem);
template <class T>
void run(const Backward<Softmax, T>& problem);

}  // namespace ferrule::cpu::reference
