#pragma once

#include "cpu/kernels/isa/simd.h"

// Local response normalisation with beta 0.75, whose power takes two square roots.
namespace ferrule::cpu::kernels {
namespace {

inline float square_root(float value) { return __builtin_sqrtf(value); }
inline double square_root(double value) { return __builtin_sqrt(value); }

// The compiler turns the lanes' roots into one instruction.
template <class V>
V square_root(V value) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return V{square_root(value[I])...};
  }(Indices<sizeof value / sizeof value[0]>{});
}

template <class V>
V to_three_quarters(V value) {
  const V root = square_root(value);
  return root * square_root(root);
}

// A value for each channel between margins of zeros, so that no window needs clipping.
template <class T>
class SlidingSums {
 public:
  SlidingSums(T* scratch, Index channels, Index size, Index behind)
      : padded_(scratch), size_(size), behind_(behind) {
    for (Index i = 0; i < behind; ++i) padded_[i] = 0;
    for (Index i = behind; i < size; ++i) padded_[channels + i] = 0;
  }

  T* channel(Index i) const { return padded_ + behind_ + i; }

  template <int Lanes>
  Vec<T, Lanes> around(Index i) const {
    Vec<T, Lanes> sum{};
    for (Index j = 0; j < size_; ++j) sum += load<Lanes>(padded_ + i + j);
    return sum;
  }

 private:
  T* padded_;
  Index size_;
  Index behind_;
};

// Calls body.operator()<Width>(i, scale), where y = x / scale^beta.
template <int Lanes, class T, class Body>
void for_each_scale(const Lrn& lrn, Index channels, const T* x, T* scratch, Body body) {
  const SlidingSums<T> squares(scratch, channels, lrn.size, (lrn.size - 1) / 2);
  sweep<Lanes>(channels, [&]<int Width>(Index i) {
    store(squares.channel(i), load<Width>(x + i) * load<Width>(x + i));
  });
  const auto weight = static_cast<T>(lrn.alpha / static_cast<double>(lrn.size));
  const auto k = static_cast<T>(lrn.k);
  sweep<Lanes>(channels, [&]<int Width>(Index i) {
    body.template operator()<Width>(i, k + weight * squares.template around<Width>(i));
  });
}

template <int Lanes, class T>
[[gnu::flatten]] void lrn_forward(const Lrn& lrn, Index channels, const T* x, T* y, Blend<T> blend,
                                  T* scratch) {
  for_each_scale<Lanes>(lrn, channels, x, scratch, [&]<int Width>(Index i, auto scale) {
    store(y + i, load<Width>(x + i) / to_three_quarters(scale), blend);
  });
}

template <int Lanes, class T>
[[gnu::flatten]] void lrn_backward(const Lrn& lrn, Index channels, const T* x, const T* y,
                                   const T* dy, T* dx, Blend<T> blend, T* scratch) {
  // The outputs whose windows hold an input lie in the mirror image of its own window.
  const SlidingSums<T> ratios(scratch + channels + lrn.size, channels, lrn.size, lrn.size / 2);
  for_each_scale<Lanes>(lrn, channels, x, scratch, [&]<int Width>(Index i, auto scale) {
    store(ratios.channel(i), load<Width>(dy + i) * load<Width>(y + i) / scale);
  });
  const auto slope = static_cast<T>(2 * lrn.beta * lrn.alpha / static_cast<double>(lrn.size));
  for_each_scale<Lanes>(lrn, channels, x, scratch, [&]<int Width>(Index i, auto scale) {
    const Vec<T, Width> direct = load<Width>(dy + i) / to_three_quarters(scale);
    store(dx + i, direct - slope * load<Width>(x + i) * ratios.template around<Width>(i), blend);
  });
}

}  // namespace
}  // namespace ferrule::cpu::kernels
