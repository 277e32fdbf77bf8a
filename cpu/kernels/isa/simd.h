#pragma once

#include <utility>

#include "cpu/kernels/primitives.h"

// Vectors of any width, over the extension that GCC and Clang share.
//
// The headers in this folder are compiled once for each instruction set. If two of those copies
// shared a symbol, the linker could hand AVX code to the portable path. So everything here has
// internal linkage, and calls no function of the standard library.
namespace ferrule::cpu::kernels {
namespace {

template <class T, int Lanes>
struct VecOf {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <class T>
struct VecOf<T, 1> {
  using Type = T;
};

template <class T, int Lanes>
using Vec = typename VecOf<T, Lanes>::Type;

template <int Count>
using Indices = std::make_integer_sequence<int, Count>;

// Calls body.operator()<0>() and so on up to Count - 1, so that arrays can live in registers.
template <int Count, class Body>
[[gnu::always_inline]] inline void unrolled(Body body) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (body.template operator()<I>(), ...);
  }(Indices<Count>{});
}

// Covers `begin` up to `end` with body.operator()<Width>(i): whole vectors, then ever narrower
// ones, so that nothing past the end is touched.
template <int Lanes, class Body>
[[gnu::always_inline]] inline void sweep(Index begin, Index end, Body body) {
  for (; begin + Lanes <= end; begin += Lanes) body.template operator()<Lanes>(begin);
  if constexpr (Lanes > 1) {
    if (begin < end) sweep<Lanes / 2>(begin, end, body);
  }
}

// The same for every row of a box, with body.operator()<Width>(plane, row, column).
template <int Lanes, class Body>
[[gnu::always_inline]] inline void sweep(Box box, Body body) {
  for (Index plane = 0; plane < box.planes; ++plane) {
    if (box.columns < Index{4} * Lanes) {
      // Short rows would spend their time choosing widths.
      sweep<Lanes>(0, box.columns, [&]<int Width>(Index column) {
        for (Index row = 0; row < box.rows; ++row) {
          body.template operator()<Width>(plane, row, column);
        }
      });
      continue;
    }
    for (Index row = 0; row < box.rows; ++row) {
      sweep<Lanes>(0, box.columns, [&]<int Width>(Index column) {
        body.template operator()<Width>(plane, row, column);
      });
    }
  }
}

template <class T>
T* row_of(Strided<T> array, Index plane, Index row) {
  return array.data + plane * array.steps.plane + row * array.steps.row;
}

template <int Lanes, class T>
Vec<T, Lanes> load(const T* from) {
  Vec<T, Lanes> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T, class V>
void store(T* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T, class V>
void store(T* to, V value, Blend<T> blend) {
  value *= blend.alpha;
  // With beta 0, the output may hold NaNs, so it must not be read.
  if (blend.beta != 0) value += blend.beta * load<sizeof(V) / sizeof(T)>(to);
  store(to, value);
}

// Subtracting zero is exact for -0 too, so it compiles to nothing.
template <int Lanes, class T>
Vec<T, Lanes> broadcast(T value) {
  return value - Vec<T, Lanes>{};
}

// Lane i of the result is lane Pick(i) of a followed by b.
template <int Lanes, auto Pick, class V>
auto shuffle(V a, V b) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(a, b, Pick(I)...);
  }(Indices<Lanes>{});
}

// Elements 0, 2, 4... It does not touch the element after the last of them.
template <int Lanes, class T>
Vec<T, Lanes> load_alternate(const T* from) {
  if constexpr (Lanes == 1) {
    return *from;
  } else {
    return shuffle<Lanes, [](int i) { return 2 * i + (2 * i < Lanes ? 0 : 1); }>(
        load<Lanes>(from), load<Lanes>(from + Lanes - 1));
  }
}

template <class T, int Lanes>
T sum_of_lanes(Vec<T, Lanes> value) {
  if constexpr (Lanes == 2) {
    return value[0] + value[1];
  } else {
    constexpr int kHalf = Lanes / 2;
    return sum_of_lanes<T, kHalf>(shuffle<kHalf, [](int i) { return i; }>(value, value) +
                                  shuffle<kHalf, [](int i) { return i + kHalf; }>(value, value));
  }
}

}  // namespace
}  // namespace ferrule::cpu::kernels
