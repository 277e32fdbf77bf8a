#pragma once

#include "cpu/kernels/isa/copy.h"
#include "cpu/kernels/isa/simd.h"

// The register tile, and the two loops around it. A few rows of a stay in the L1 cache while b
// streams past from L2. Elements of a are only broadcast, so it needs no particular layout.
namespace ferrule::cpu::kernels {
namespace {

// Computes `tiles` tiles side by side, each Rows by Vectors * Lanes.
template <int Lanes, int Rows, int Vectors, class T>
[[gnu::noinline, gnu::flatten]] void multiply_tiles(const Gemm<T>& strip, Index tiles) {
  constexpr Index kColumns = Index{Vectors} * Lanes;
  const Index a_row = strip.a.row_stride;
  const Index a_step = strip.a.column_stride;
  const Index b_step = strip.b.row_stride;
  for (Index column = 0; column < tiles * kColumns; column += kColumns) {
    Vec<T, Lanes> sums[Rows][Vectors] = {};
    unrolled<Rows>([&]<int Row>() {
      __builtin_prefetch(strip.c.data + Row * strip.c.row_stride + column + kColumns - 1, 1);
    });
    const T* a = strip.a.data;
    const T* b = strip.b.data + column;
#pragma GCC unroll 2
    for (Index remaining = strip.k; remaining > 0; --remaining, a += a_step, b += b_step) {
      Vec<T, Lanes> right[Vectors];
      unrolled<Vectors>([&]<int I>() { right[I] = load<Lanes>(b + Index{I} * Lanes); });
      unrolled<Rows>([&]<int Row>() {
        const Vec<T, Lanes> left = broadcast<Lanes>(a[Row * a_row]);
        unrolled<Vectors>([&]<int I>() { sums[Row][I] += left * right[I]; });
      });
    }
    const Blend<T> blend = strip.blend;
    const Matrix<T> c = strip.c;
    unrolled<Rows>([&]<int Row>() {
      unrolled<Vectors>([&]<int I>() {
        store(c.data + Row * c.row_stride + column + Index{I} * Lanes, sums[Row][I], blend);
      });
    });
  }
}

// Picks the instantiation for a tile of strip.m rows and `vectors` vectors.
template <int Lanes, int Rows, int Vectors, class T>
void multiply_strip(const Gemm<T>& strip, Index vectors, Index tiles) {
  if constexpr (Rows > 1) {
    if (strip.m < Rows) return multiply_strip<Lanes, Rows - 1, Vectors>(strip, vectors, tiles);
  }
  if constexpr (Vectors > 1) {
    if (vectors < Vectors) return multiply_strip<Lanes, Rows, Vectors - 1>(strip, vectors, tiles);
  }
  multiply_tiles<Lanes, Rows, Vectors>(strip, tiles);
}

template <int Lanes, int Vectors, class T>
void multiply(const Gemm<T>& block) {
  constexpr Index kColumns = Index{Vectors} * Lanes;
  const Index tiles = block.n / kColumns;
  const Index rest = block.n % kColumns;
  Gemm<T> strip = block;
  for (Index row = 0; row < block.m; row += strip.m) {
    // Two middling tiles hide the latency of their sums better than a full and a thin one.
    const Index rows_left = block.m - row;
    strip.m = rows_left <= kTileRows ? rows_left : rows_left < kTileRows + 4 ? (rows_left + 1) / 2 : kTileRows;
    strip.a.data = block.a.data + row * block.a.row_stride;
    strip.c.data = block.c.data + row * block.c.row_stride;
    if (tiles > 0) multiply_strip<Lanes, kTileRows, Vectors>(strip, Vectors, tiles);
    if (rest == 0) continue;

    Gemm<T> edge = strip;
    edge.b.data += tiles * kColumns;
    edge.c.data += tiles * kColumns;
    if (rest % Lanes == 0) {
      multiply_strip<Lanes, kTileRows, Vectors>(edge, rest / Lanes, 1);
      continue;
    }
    T whole[kTileRows * kColumns];
    const Strided<T> ragged{edge.c.data, {.row = edge.c.row_stride}};
    edge.c = {.data = whole, .row_stride = kColumns};
    edge.blend = {.alpha = 1, .beta = 0};
    multiply_strip<Lanes, kTileRows, Vectors>(edge, rest / Lanes + 1, 1);
    copy<Lanes, T>({1, strip.m, rest}, {whole, {.row = kColumns}}, ragged, block.blend);
  }
}

}  // namespace
}  // namespace ferrule::cpu::kernels
