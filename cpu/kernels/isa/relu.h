#pragma once

#include "cpu/kernels/isa/simd.h"

namespace ferrule::cpu::kernels {
namespace {

template <int Lanes, class T>
[[gnu::flatten]] void relu(Index count, bool propagate_nan, const T* x, T* y, Blend<T> blend) {
  sweep<Lanes>(count, [&]<int Width>(Index i) {
    const Vec<T, Width> value = load<Width>(x + i);
    const Vec<T, Width> zero{};
    // A NaN fails either comparison.
    const Vec<T, Width> keeping_nan = value <= zero ? zero : value;
    const Vec<T, Width> dropping_nan = value > zero ? value : zero;
    store(y + i, propagate_nan ? keeping_nan : dropping_nan, blend);
  });
}

template <int Lanes, class T>
[[gnu::flatten]] void relu_backward(Index count, const T* x, const T* dy, T* dx, Blend<T> blend) {
  sweep<Lanes>(count, [&]<int Width>(Index i) {
    const Vec<T, Width> zero{};
    store(dx + i, load<Width>(x + i) > zero ? load<Width>(dy + i) : zero, blend);
  });
}

}  // namespace
}  // namespace ferrule::cpu::kernels
