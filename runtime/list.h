#pragma once

#include <initializer_list>
#include <span>

namespace ferrule {

/// A parameter that reads a sequence: a span that can also be written as `{8, 3, 32, 32}`.
template <class T>
class List : public std::span<const T> {
 public:
  using std::span<const T>::span;
  constexpr List(std::span<const T> values) : std::span<const T>(values) {}
  constexpr List(std::initializer_list<T> values)
      : std::span<const T>(values.begin(), values.size()) {}
};

}  // namespace ferrule
