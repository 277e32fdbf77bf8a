#pragma once

#include <ferrule/runtime/buffer.h>
#include <ferrule/runtime/scaling.h>
#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <random>
#include <vector>

// Tests keep their numbers in double whatever the device holds, so that they need no templates.
namespace ferrule::testing {

using Values = std::vector<double>;

inline constexpr std::array kRealTypes{DataType::f32, DataType::f64};
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// The same draws with every standard library. All of its numbers are exact in float.
class Draws {
 public:
  explicit Draws(std::uint32_t seed) : engine_(seed) {}

  // Both ends are included.
  int between(int low, int high);
  bool coin() { return between(0, 1) == 1; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

  // From -1 to 1.
  Values values(std::size_t count);
  // From -2 to 2, with no ties and no multiple of 1/4, which is where tests put kinks.
  Values distinct_values(std::size_t count);
  // Neither is larger than 2, and half of the betas are 0.
  Scaling scaling();

  // What an output holds beforehand: NaN if it must not be read.
  Values previous_output(std::size_t count, const Scaling& scaling);

 private:
  std::mt19937 engine_;
};

AnyView upload(Backend backend, DataType type, const Values& values);
Values download(const AnyView& view);

// Device memory in which values lie at given places, with gaps between them.
class Scattered {
 public:
  // It ends at the last value, so that the extent checks meet the exact size.
  Scattered(Backend backend, DataType type, std::vector<std::size_t> places, const Values& values);

  [[nodiscard]] const AnyView& memory() const { return memory_; }
  // Fails the test if a gap has been written.
  [[nodiscard]] Values read() const;

 private:
  std::vector<std::size_t> places_;
  AnyView memory_;
};

// The rounding error to allow in a scaled sum of products of numbers no larger than 2.
double tolerance(DataType type, int terms);

// The tolerance is absolute up to 1 and relative beyond. A NaN is close to nothing.
::testing::AssertionResult are_close(const Values& actual, const Values& expected,
                                     double tolerance);

}  // namespace ferrule::testing
