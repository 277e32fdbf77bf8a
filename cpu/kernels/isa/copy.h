#pragma once

#include "cpu/kernels/isa/simd.h"

// Moves a box between any two layouts. Packing, unfolding an image, folding it back, axpy and
// adding a bias are all this one operation.
namespace ferrule::cpu::kernels {
namespace {

// Shuffles are cheap within 16 bytes, so transposes work in squares of that side.
template <class T>
constexpr int kSquare = 16 / sizeof(T);

// One square's side from `from`, the next from kSquare strides on, and so on.
template <int Lanes, class T>
Vec<T, Lanes> load_sides(const T* from, Index stride) {
  if constexpr (Lanes == kSquare<T>) {
    return load<Lanes>(from);
  } else {
    return shuffle<Lanes, [](int i) { return i; }>(
        load_sides<Lanes / 2>(from, stride),
        load_sides<Lanes / 2>(from + Lanes / 2 * stride, stride));
  }
}

// Zips the lower (0) or upper (1) halves of each square's side.
template <class T, int Lanes, int Half>
Vec<T, Lanes> zip_sides(Vec<T, Lanes> a, Vec<T, Lanes> b) {
  return shuffle<Lanes, [](int i) {
    constexpr int kSide = kSquare<T>;
    return i / kSide * kSide + Half * kSide / 2 + i % kSide / 2 + i % 2 * Lanes;
  }>(a, b);
}

// Writes kSquare rows of Lanes columns, from a source whose rows are adjacent.
template <int Lanes, class T, class Put>
void transpose_tile(const T* from, Index from_column, T* to, Index to_row, Put put) {
  if constexpr (Lanes < kSquare<T>) {
    for (int row = 0; row < kSquare<T>; ++row) {
      for (int i = 0; i < Lanes; ++i) put(to + row * to_row + i, from[row + i * from_column]);
    }
  } else {
    const auto side = [&](int i) { return load_sides<Lanes>(from + i * from_column, from_column); };
    const auto put_zipped = [&](int row, Vec<T, Lanes> a, Vec<T, Lanes> b) {
      put(to + row * to_row, zip_sides<T, Lanes, 0>(a, b));
      put(to + (row + 1) * to_row, zip_sides<T, Lanes, 1>(a, b));
    };
    if constexpr (kSquare<T> == 2) {
      put_zipped(0, side(0), side(1));
    } else {
      const Vec<T, Lanes> a = side(0);
      const Vec<T, Lanes> b = side(1);
      const Vec<T, Lanes> c = side(2);
      const Vec<T, Lanes> d = side(3);
      put_zipped(0, zip_sides<T, Lanes, 0>(a, c), zip_sides<T, Lanes, 0>(b, d));
      put_zipped(2, zip_sides<T, Lanes, 1>(a, c), zip_sides<T, Lanes, 1>(b, d));
    }
  }
}

template <class T, class Put>
[[gnu::noinline]] void copy_singly(Box box, Strided<const T> from, Strided<T> to, Put put) {
  for (Index plane = 0; plane < box.planes; ++plane) {
    for (Index row = 0; row < box.rows; ++row) {
      const T* source = row_of(from, plane, row);
      T* target = row_of(to, plane, row);
      for (Index i = 0; i < box.columns; ++i) {
        put(target + i * to.steps.column, source[i * from.steps.column]);
      }
    }
  }
}

template <int Lanes, class T, class Put>
[[gnu::noinline, gnu::flatten]] void transpose(Box box, Strided<const T> from, Strided<T> to,
                                               Put put) {
  const Index tiled = box.rows - box.rows % kSquare<T>;
  for (Index plane = 0; plane < box.planes; ++plane) {
    sweep<Lanes>(0, box.columns, [&]<int Width>(Index column) {
      for (Index row = 0; row < tiled; row += kSquare<T>) {
        transpose_tile<Width>(row_of(from, plane, row) + column * from.steps.column,
                              from.steps.column, row_of(to, plane, row) + column, to.steps.row, put);
      }
    });
  }
  if (tiled == box.rows) return;
  copy_singly<T>({box.planes, box.rows - tiled, box.columns}, {row_of(from, 0, tiled), from.steps},
                 {row_of(to, 0, tiled), to.steps}, put);
}

template <int Lanes, int FromStep, class T, class Put>
[[gnu::noinline, gnu::flatten]] void copy_rows(Box box, Strided<const T> from, Strided<T> to,
                                               Put put) {
  sweep<Lanes>(box, [=]<int Width>(Index plane, Index row, Index column) {
    const T* source = row_of(from, plane, row) + column * FromStep;
    T* target = row_of(to, plane, row) + column;
    if constexpr (FromStep == 0) put(target, broadcast<Width>(*source));
    if constexpr (FromStep == 1) put(target, load<Width>(source));
    if constexpr (FromStep == 2) put(target, load_alternate<Width>(source));
  });
}

template <int Lanes, class T, class Put>
void copy_by_layout(Box box, Strided<const T> from, Strided<T> to, Put put) {
  if (to.steps.column != 1) return copy_singly(box, from, to, put);
  if (from.steps.column == 1) return copy_rows<Lanes, 1>(box, from, to, put);
  if (from.steps.column == 0) return copy_rows<Lanes, 0>(box, from, to, put);
  if (from.steps.row == 1 && box.rows >= kSquare<T>) return transpose<Lanes>(box, from, to, put);
  if (from.steps.column == 2) return copy_rows<Lanes, 2>(box, from, to, put);
  copy_singly(box, from, to, put);
}

struct CopyAxis {
  Index size;
  Index from;
  Index to;
};

inline void exchange(CopyAxis& a, CopyAxis& b) {
  const CopyAxis first = a;
  a = b;
  b = first;
}

template <int Lanes, class T>
void copy(Box box, Strided<const T> from, Strided<T> to, Blend<T> blend) {
  CopyAxis planes{box.planes, from.steps.plane, to.steps.plane};
  CopyAxis rows{box.rows, from.steps.row, to.steps.row};
  CopyAxis columns{box.columns, from.steps.column, to.steps.column};
  // Columns are to run along the target's adjacent elements, and rows along the source's.
  if (rows.size > 1 && (rows.to == 1 || columns.size == 1)) exchange(rows, columns);
  if (planes.size > 1 && (planes.to == 1 || columns.size == 1)) exchange(planes, columns);
  if (planes.size > 1 && (planes.from == 1 || rows.size == 1)) exchange(planes, rows);
  if (rows.from == columns.size * columns.from && rows.to == columns.size * columns.to) {
    columns.size *= rows.size;
    rows = planes;
    planes.size = 1;
  }
  box = {planes.size, rows.size, columns.size};
  from.steps = {planes.from, rows.from, columns.from};
  to.steps = {planes.to, rows.to, columns.to};

  if (blend.beta == 0) {
    copy_by_layout<Lanes>(box, from, to, [alpha = blend.alpha](T* target, auto value) {
      store(target, alpha * value);
    });
  } else {
    copy_by_layout<Lanes>(box, from, to, [blend](T* target, auto value) {
      store(target, blend.alpha * value + blend.beta * load<sizeof value / sizeof(T)>(target));
    });
  }
}

}  // namespace
}  // namespace ferrule::cpu::kernels
