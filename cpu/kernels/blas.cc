#include <algorithm>
#include <array>

#include "cpu/kernels/grid.h"
#include "cpu/kernels/partition.h"
#include "cpu/kernels/product.h"
#include "cpu/kernels/scratch.h"
#include "cpu/kernels/tuned.h"

namespace ferrule::cpu::kernels {
namespace {

template <class T>
Matrix<T> transposed(const Matrix<T>& matrix) {
  return {matrix.data, matrix.column_stride, matrix.row_stride};
}

template <class T>
Gemm<T> transposed(const Gemm<T>& p) {
  return {p.n, p.m, p.k, transposed(p.b), transposed(p.a), transposed(p.c), p.blend};
}

template <class T>
Strided<T> from(const Vector<T>& vector, Index first) {
  return {vector.data + first * vector.stride, {.column = vector.stride}};
}

// c *= beta, which is all that is left of a product with no terms.
template <class T>
void scale(const Primitives<T>& primitives, Index m, Index n, const Matrix<T>& c, T beta) {
  if (beta == 1) return;
  const T zero = 0;
  primitives.copy({1, m, n}, {&zero, {0, 0, 0}}, {c.data, {0, c.row_stride, c.column_stride}},
                  {.beta = beta});
}

// Products that fit the L1 cache skip planning, threads and the heap.
constexpr Index kSmallSide = 48;

template <class T>
[[gnu::noinline]] void multiply_packing_on_stack(const Primitives<T>& primitives, Gemm<T> p) {
  alignas(kCacheLine) std::array<T, kSmallSide * kSmallSide> packed;
  const Index stride = round_up(p.n, primitives.lanes);
  if (stride != p.n) std::fill_n(packed.data(), p.k * stride, T{0});
  primitives.copy({1, p.k, p.n}, {p.b.data, {0, p.b.row_stride, p.b.column_stride}},
                  {packed.data(), {.row = stride}}, {});
  p.b = {packed.data(), stride, 1};
  primitives.multiply(p, primitives.tile_columns);
}

template <class T>
void multiply_small(const Primitives<T>& primitives, const Gemm<T>& p) {
  const bool whole_vectors = (p.n & (primitives.lanes - 1)) == 0;
  if (p.b.column_stride == 1 && whole_vectors)
    return primitives.multiply(p, primitives.tile_columns);
  multiply_packing_on_stack(primitives, p);
}

template <class T>
double cycles(const Primitives<T>& primitives, const Gemm<T>& p) {
  const Index passes_over_c = p.c.column_stride == 1 ? 0 : divide_up(p.k, kDepthBlock);
  return multiply_cycles(primitives, p.m, p.n, p.k) +
         packing_cycles(primitives, p.k, p.n, p.b.column_stride != 1) +
         packing_cycles(primitives, p.m, p.k, p.a.column_stride != 1) +
         packing_cycles(primitives, p.m * passes_over_c, p.n, true);
}

template <class T>
[[gnu::noinline]] void multiply_large(const Primitives<T>& primitives, const Gemm<T>& given) {
  const Gemm<T> turned = transposed(given);
  const Gemm<T>& p = cycles(primitives, turned) < cycles(primitives, given) ? turned : given;
  const Grid a({p.m, p.a.row_stride}, {p.k, p.a.column_stride});
  const Grid b({p.k, p.b.row_stride}, {p.n, p.b.column_stride});
  const Grid c({p.m, p.c.row_stride}, {p.n, p.c.column_stride});
  compute(primitives, Product<T>{.m = p.m,
                                 .n = p.n,
                                 .k = p.k,
                                 .a = {p.a.data, &a},
                                 .b = {p.b.data, &b},
                                 .c = {p.c.data, &c},
                                 .blend = p.blend});
}

// For a product whose n is 1.
template <class T>
Gemv<T> as_gemv(const Gemm<T>& p) {
  return {p.m, p.k, p.a, {p.b.data, p.b.row_stride}, {p.c.data, p.c.row_stride}, p.blend};
}

template <class T>
void multiply_vector(const Primitives<T>& primitives, const Gemv<T>& p, Range rows) {
  constexpr Index kBlock = 8192 / sizeof(T);
  alignas(kCacheLine) std::array<T, kBlock> sums;
  alignas(kCacheLine) std::array<T, kBlock> gathered;
  for (Index i = rows.begin; i < rows.end; i += kBlock) {
    const Index m = std::min(kBlock, rows.end - i);
    std::fill_n(sums.data(), m, T{0});
    for (Index j = 0; j < p.n; j += kBlock) {
      const Index n = std::min(kBlock, p.n - j);
      if (p.x.stride != 1) primitives.copy({.columns = n}, from(p.x, j), {gathered.data()}, {});
      Matrix<const T> a = p.a;
      a.data += i * a.row_stride + j * a.column_stride;
      primitives.accumulate(m, n, a, p.x.stride == 1 ? p.x.data + j : gathered.data(), sums.data());
    }
    primitives.copy({.columns = m}, {sums.data()}, from(p.y, i), p.blend);
  }
}

template <class T>
void blend_vectors(const Primitives<T>& primitives, Index n, Vector<const T> x, Vector<T> y,
                   Blend<T> blend) {
  for_each_share(n, packing_cycles(primitives, 1, 1, false), [&](Range part) {
    primitives.copy({.columns = part.size()}, from(x, part.begin), from(y, part.begin), blend);
  });
}

}  // namespace

template <class T>
bool TunedBlas<T>::run(const Gemm<T>& p) const {
  if (p.k == 0 || p.blend.alpha == 0) {
    scale(primitives, p.m, p.n, p.c, p.blend.beta);
    return true;
  }
  if (p.n == 1 && run(as_gemv(p))) return true;
  if (p.m == 1 && run(as_gemv(transposed(p)))) return true;
  const bool small = std::max({p.m, p.n, p.k}) <= kSmallSide;
  if (small && p.c.column_stride == 1) {
    multiply_small(primitives, p);
  } else if (small && p.c.row_stride == 1) {
    multiply_small(primitives, transposed(p));
  } else {
    multiply_large(primitives, p);
  }
  return true;
}

template <class T>
bool TunedBlas<T>::run(const Gemv<T>& p) const {
  if (p.a.row_stride != 1 && p.a.column_stride != 1) return false;
  if (p.blend.alpha == 0) {
    scale(primitives, 1, p.m, {p.y.data, 0, p.y.stride}, p.blend.beta);
  } else {
    for_each_share(p.m, packing_cycles(primitives, 1, p.n, false),
                   [&](Range rows) { multiply_vector(primitives, p, rows); });
  }
  return true;
}

template <class T>
bool TunedBlas<T>::run(const Axpy<T>& p) const {
  // With stride 0, every term goes to one element, in order.
  if (p.y.stride == 0) return false;
  blend_vectors(primitives, p.n, p.x, p.y, {.alpha = p.alpha, .beta = 1});
  return true;
}

template <class T>
bool TunedBlas<T>::run(const Scal<T>& p) const {
  if (p.x.stride == 0) return false;
  blend_vectors<T>(primitives, p.n, {p.x.data, p.x.stride}, p.x, {.alpha = p.alpha});
  return true;
}

template struct TunedBlas<float>;
template struct TunedBlas<double>;

}  // namespace ferrule::cpu::kernels
