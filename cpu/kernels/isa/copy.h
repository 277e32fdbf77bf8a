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

struct MoveAxis {
  Index size;
  Index from;
  Index to;
};

template <class T>
struct Move {
  const T* from;
  T* to;
  MoveAxis planes;
  MoveAxis rows;
  MoveAxis columns;

  const T* source(Index plane, Index row) const {
    return from + plane * planes.from + row * rows.from;
  }
  T* target(Index plane, Index row) const { return to + plane * planes.to + row * rows.to; }
};

template <class T, class Put>
[[gnu::noinline]] void copy_singly(const Move<T>& move, Index first_row, Put put) {
  const MoveAxis columns = move.columns;
  for (Index plane = 0; plane < move.planes.size; ++plane) {
    for (Index row = first_row; row < move.rows.size; ++row) {
      const T* source = move.source(plane, row);
      T* target = move.target(plane, row);
      for (Index i = 0; i < columns.size; ++i)
        put(target + i * columns.to, source[i * columns.from]);
    }
  }
}

// The loops work on a copy of their Move, which no store can alias.
template <int Lanes, class T, class Put>
[[gnu::noinline, gnu::flatten]] void transpose(const Move<T>& given, Put put) {
  const Move<T> move = given;
  const Index tiled = move.rows.size - move.rows.size % kSquare<T>;
  for (Index plane = 0; plane < move.planes.size; ++plane) {
    sweep<Lanes>(move.columns.size, [&]<int Width>(Index column) {
      const T* source = move.source(plane, 0) + column * move.columns.from;
      T* target = move.target(plane, 0) + column;
      for (Index row = 0; row < tiled; row += kSquare<T>) {
        transpose_tile<Width>(source + row, move.columns.from, target + row * move.rows.to,
                              move.rows.to, put);
      }
    });
  }
  if (tiled < move.rows.size) copy_singly(given, tiled, put);
}

template <int Lanes, int FromStep, class T, class Put>
[[gnu::noinline, gnu::flatten]] void copy_rows(const Move<T>& given, Put put) {
  const Move<T> move = given;
  const auto copy_vectors = [put]<int Width>(const T* source, T* target) {
    constexpr int kEach = Width < Lanes ? Width : Lanes;
    unrolled<Width / kEach>([&]<int I>() {
      put(target + Index{I} * kEach,
          load_every<kEach, FromStep>(source + Index{I} * kEach * FromStep));
    });
  };
  if (move.columns.size >= Index{4} * Lanes) {
    for (Index plane = 0; plane < move.planes.size; ++plane) {
      for (Index row = 0; row < move.rows.size; ++row) {
        const T* source = move.source(plane, row);
        T* target = move.target(plane, row);
        sweep<2 * Lanes>(move.columns.size, [&]<int Width>(Index i) {
          copy_vectors.template operator()<Width>(source + i * FromStep, target + i);
        });
      }
    }
    return;
  }
  // Short rows would spend their time choosing widths, so each width takes all the rows in turn.
  sweep<2 * Lanes>(move.columns.size, [&]<int Width>(Index i) {
    for (Index plane = 0; plane < move.planes.size; ++plane) {
      const T* source = move.source(plane, 0) + i * FromStep;
      T* target = move.target(plane, 0) + i;
      for (Index left = move.rows.size; left > 0;
           --left, source += move.rows.from, target += move.rows.to) {
        copy_vectors.template operator()<Width>(source, target);
      }
    }
  });
}

template <int Lanes, class T, class Put>
void copy_by_layout(const Move<T>& move, Put put) {
  if (move.columns.to != 1) return copy_singly(move, 0, put);
  if (move.columns.from == 1) return copy_rows<Lanes, 1>(move, put);
  if (move.columns.from == 0) return copy_rows<Lanes, 0>(move, put);
  if (move.rows.from == 1 && move.rows.size >= kSquare<T>) return transpose<Lanes>(move, put);
  if (move.columns.from == 2) return copy_rows<Lanes, 2>(move, put);
  copy_singly(move, 0, put);
}

inline void exchange(MoveAxis& a, MoveAxis& b) {
  const MoveAxis first = a;
  a = b;
  b = first;
}

template <int Lanes, class T>
void copy(const Box& box, const Strided<const T>& from, const Strided<T>& to, Blend<T> blend) {
  MoveAxis planes{box.planes, from.steps.plane, to.steps.plane};
  MoveAxis rows{box.rows, from.steps.row, to.steps.row};
  MoveAxis columns{box.columns, from.steps.column, to.steps.column};
  // Columns are to run along the target's adjacent elements, and rows along the source's.
  if (rows.size > 1 && (rows.to == 1 || columns.size == 1)) exchange(rows, columns);
  if (planes.size > 1 && (planes.to == 1 || columns.size == 1)) exchange(planes, columns);
  if (planes.size > 1 && (planes.from == 1 || rows.size == 1)) exchange(planes, rows);
  if (rows.from == columns.size * columns.from && rows.to == columns.size * columns.to) {
    columns.size *= rows.size;
    rows = planes;
    planes.size = 1;
  }
  const Move<T> move{from.data, to.data, planes, rows, columns};

  if (blend.beta == 0) {
    copy_by_layout<Lanes>(
        move, [alpha = blend.alpha](T* target, auto value) { store(target, alpha * value); });
  } else {
    copy_by_layout<Lanes>(move, [blend](T* target, auto value) {
      store(target, blend.alpha * value + blend.beta * load<kLanesOf<T, decltype(value)>>(target));
    });
  }
}

}  // namespace
}  // namespace ferrule::cpu::kernels
