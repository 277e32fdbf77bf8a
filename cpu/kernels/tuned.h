#pragma once

#include <type_traits>

#include "cpu/kernels/primitives.h"
#include "cpu/problems/blas.h"
#include "cpu/problems/convolution.h"
#include "cpu/problems/layers.h"

namespace ferrule::cpu::kernels {

template <class T>
const Primitives<T>& primitives_of(const InstructionSet& set) {
  if constexpr (std::is_same_v<T, float>) {
    return set.f32;
  } else {
    return set.f64;
  }
}

// What kernels.h promises, on a given instruction set. Each family has a file of its own.
template <class T>
struct TunedBlas {
  bool run(const Gemm<T>& p) const;
  bool run(const Gemv<T>& p) const;
  bool run(const Axpy<T>& p) const;
  bool run(const Scal<T>& p) const;

  const Primitives<T>& primitives;
};

template <class T>
struct TunedConvolution {
  bool run(const ConvolutionForward<T>& p) const;
  bool run(const ConvolutionBackwardData<T>& p) const;
  bool run(const ConvolutionBackwardFilter<T>& p) const;
  bool run(const ConvolutionBackwardBias<T>& p) const;

  const Primitives<T>& primitives;
};

template <class T>
struct TunedLayers {
  bool run(const Forward<Pooling, T>& p) const;
  bool run(const Backward<Pooling, T>& p) const;
  bool run(const Forward<Activation, T>& p) const;
  bool run(const Backward<Activation, T>& p) const;
  bool run(const Forward<Lrn, T>& p) const;
  bool run(const Backward<Lrn, T>& p) const;
  bool run(const AddTensor<T>& p) const;

  const Primitives<T>& primitives;
};

}  // namespace ferrule::cpu::kernels
