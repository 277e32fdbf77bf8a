#pragma once

#include "cpu/kernels/isa/copy.h"
#include "cpu/kernels/isa/simd.h"

// The register tile, and the two loops around it. A few rows of a stay in the L1 cache while b
// streams past from L2. Elements of a are only broadcast, so it needs no particular layout.
namespace ferrule::cpu::kernels {
namespace {

// Tiles side by side, with the same rows.
template <class T>
struct Strip {
  const Gemm<T>& block;
  Index rows;
  Index vectors;
  Index tiles;
  Index panel_stride;
  const T* a;
  const T* b;
  T* c;
  Index c_stride;
  Blend<T> blend;
  // How many elements of each of the next strip's rows a tile is to prefetch.
  Index lookahead;
};

template <int Lanes, int Rows, int Vectors, class T>
[[gnu::noinline, gnu::flatten]] void multiply_tiles(const Strip<T>& strip) {
  constexpr Index kColumns = Index{Vectors} * Lanes;
  const Index a_row = strip.block.a.row_stride;
  const Index a_step = strip.block.a.column_stride;
  const Index b_step = strip.block.b.row_stride;
  Index prefetched = 0;
  for (Index tile = 0; tile < strip.tiles; ++tile) {
    T* const c = strip.c + tile * kColumns;
    const Index c_stride = strip.c_stride;
    unrolled<Rows>([&]<int Row>() { __builtin_prefetch(c + Row * c_stride + kColumns - 1, 1); });
    for (; prefetched < (tile + 1) * strip.lookahead; prefetched += kCacheLine / Index{sizeof(T)}) {
      const T* next = strip.a + Rows * a_row + prefetched;
      unrolled<Rows>([&]<int Row>() { __builtin_prefetch(next + Row * a_row, 0, 2); });
    }

    Vec<T, Lanes> sums[Rows][Vectors] = {};
    const T* a = strip.a;
    const T* b = strip.b + tile * strip.panel_stride;
#pragma GCC unroll 2
    for (Index remaining = strip.block.k; remaining > 0; --remaining, a += a_step, b += b_step) {
      Vec<T, Lanes> right[Vectors];
      unrolled<Vectors>([&]<int I>() { right[I] = load<Lanes>(b + Index{I} * Lanes); });
      unrolled<Rows>([&]<int Row>() {
        const Vec<T, Lanes> left = broadcast<Lanes>(a[Row * a_row]);
        unrolled<Vectors>([&]<int I>() { sums[Row][I] += left * right[I]; });
      });
    }

    const Blend<T> blend = strip.blend;
    T* row = c;
    unrolled<Rows>([&]<int Row>() {
      unrolled<Vectors>([&]<int I>() { store(row + Index{I} * Lanes, sums[Row][I], blend); });
      row += c_stride;
    });
  }
}

// Picks the instantiation for the strip's tiles.
template <int Lanes, int Rows, int Vectors, class T>
void multiply_strip(const Strip<T>& strip) {
  if constexpr (Rows > 1) {
    if (strip.rows < Rows) return multiply_strip<Lanes, Rows - 1, Vectors>(strip);
  }
  if constexpr (Vectors > 1) {
    if (strip.vectors < Vectors) return multiply_strip<Lanes, Rows, Vectors - 1>(strip);
  }
  multiply_tiles<Lanes, Rows, Vectors>(strip);
}

// Two middling tiles hide the latency of their sums better than a full and a thin one.
constexpr Index next_rows(Index remaining) {
  if (remaining <= kTileRows) return remaining;
  return remaining < kTileRows + 4 ? (remaining + 1) / 2 : kTileRows;
}

template <int Lanes, int Vectors, class T>
void multiply(const Gemm<T>& block, Index panel_stride) {
  constexpr Index kColumns = Index{Vectors} * Lanes;
  constexpr Index kLongRow = 128;
  const Index tiles = block.n / kColumns;
  const Index rest = block.n % kColumns;
  // Rows of a that are used where they lie are too short for the hardware to prefetch in time.
  const bool look_ahead = block.a.column_stride == 1 && block.k >= kLongRow;
  const Index lookahead = look_ahead ? block.k / (tiles > 0 ? tiles : 1) : 0;
  for (Index row = 0; row < block.m; row += next_rows(block.m - row)) {
    Strip<T> strip{.block = block,
                   .rows = next_rows(block.m - row),
                   .vectors = Vectors,
                   .tiles = tiles,
                   .panel_stride = panel_stride,
                   .a = block.a.data + row * block.a.row_stride,
                   .b = block.b.data,
                   .c = block.c.data + row * block.c.row_stride,
                   .c_stride = block.c.row_stride,
                   .blend = block.blend,
                   .lookahead = row + kTileRows < block.m ? lookahead : 0};
    if (tiles > 0) {
      multiply_strip<Lanes, kTileRows, Vectors>(strip);
      strip.lookahead = 0;
    }
    if (rest == 0) continue;

    strip.vectors = (rest + Lanes - 1) / Lanes;
    strip.tiles = 1;
    strip.b += tiles * panel_stride;
    strip.c += tiles * kColumns;
    if (rest % Lanes == 0) {
      multiply_strip<Lanes, kTileRows, Vectors>(strip);
      continue;
    }
    T whole[kTileRows * kColumns];
    const Strided<T> ragged{strip.c, {.row = strip.c_stride}};
    strip.c = whole;
    strip.c_stride = kColumns;
    strip.blend = {.alpha = 1, .beta = 0};
    multiply_strip<Lanes, kTileRows, Vectors>(strip);
    copy<Lanes, T>({1, strip.rows, rest}, {whole, {.row = kColumns}}, ragged, block.blend);
  }
}

}  // namespace
}  // namespace ferrule::cpu::kernels
