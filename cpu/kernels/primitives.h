#pragma once

#include "cpu/problems/blas.h"
#include "cpu/problems/layers.h"

// All that an instruction set supplies: single-threaded loops over raw memory, and block sizes.
// This header is also compiled with AVX flags, so it must define no function.
namespace ferrule::cpu::kernels {

struct Box {
  Index planes = 1;
  Index rows = 1;
  Index columns = 1;
};

// Where the elements of a Box lie.
struct Steps {
  Index plane = 0;
  Index row = 0;
  Index column = 1;
};

template <class T>
struct Strided {
  T* data = nullptr;
  Steps steps;
};

// Max pooling in 2x2 windows that tile the input. `outputs` counts windows, and every column
// step is 1.
struct PairPooling {
  Box outputs;
  bool propagate_nan = false;
};

inline constexpr Index kCacheLine = 64;
inline constexpr int kTileRows = 6;

template <class T>
struct Primitives {
  Index lanes;
  // The register tile is kTileRows by this.
  Index tile_columns;
  // How many elements of a product's right operand stay in the L2 cache.
  Index cached_elements;

  // The columns of c are adjacent. Those of b are adjacent within panels of tile_columns, which
  // are `panel_stride` apart, and its rows may be read to a whole vector.
  void (*multiply)(const Gemm<T>& block, Index panel_stride);
  // Any steps, 0 included in `from`. The two may be the same, but not otherwise overlap.
  void (*copy)(const Box& box, const Strided<const T>& from, const Strided<T>& to, Blend<T> blend);
  // sums += a * x, where one of the strides of a is 1.
  void (*accumulate)(Index m, Index n, Matrix<const T> a, const T* x, T* sums);

  void (*relu)(Index count, bool propagate_nan, const T* x, T* y, Blend<T> blend);
  void (*relu_backward)(Index count, const T* x, const T* dy, T* dx, Blend<T> blend);
  void (*pool)(PairPooling pooling, Strided<const T> x, Strided<T> y, Blend<T> blend);
  void (*pool_backward)(PairPooling pooling, Strided<const T> x, Strided<const T> dy, Strided<T> dx,
                        Blend<T> blend);
  // For one position's adjacent channels, and beta 0.75. `scratch` holds 2 * (channels + size).
  void (*lrn)(const Lrn& lrn, Index channels, const T* x, T* y, Blend<T> blend, T* scratch);
  void (*lrn_backward)(const Lrn& lrn, Index channels, const T* x, const T* y, const T* dy, T* dx,
                       Blend<T> blend, T* scratch);
};

struct InstructionSet {
  Primitives<float> f32;
  Primitives<double> f64;
};

extern const InstructionSet kPortable;
#ifdef __x86_64__
extern const InstructionSet kAvx2;
extern const InstructionSet kAvx512;
#endif

}  // namespace ferrule::cpu::kernels
