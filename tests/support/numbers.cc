#include "tests/support/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace ferrule::testing {
namespace {

// Large, so that reading a gap spoils a result too.
constexpr double kGap = 1 << 20;

template <class T>
Values download_as(const AnyView& view) {
  const auto copy = Buffer<T>::allocate(view.backend(), view.size());
  copy.copy_from(view);
  const std::vector<T> host = copy.to_host();
  return {host.begin(), host.end()};
}

}  // namespace

int Draws::between(int low, int high) {
  return low + static_cast<int>(engine_() % static_cast<unsigned>(high - low + 1));
}

Values Draws::values(std::size_t count) {
  constexpr int kSteps = 1 << 23;
  Values drawn(count);
  for (double& value : drawn) value = between(-kSteps, kSteps) / double{kSteps};
  return drawn;
}

Values Draws::distinct_values(std::size_t count) {
  const std::size_t levels = std::bit_ceil(std::max<std::size_t>(count, 16));
  Values drawn(levels);
  for (std::size_t i = 0; i < levels; ++i) {
    drawn[i] = (static_cast<double>(i) + 0.5) * 4 / static_cast<double>(levels) - 2;
    std::swap(drawn[i], drawn[between(0, static_cast<int>(i))]);
  }
  drawn.resize(count);
  return drawn;
}

Scaling Draws::scaling() {
  return {.alpha = one_of({1.0, 1.0, -0.75, 2.0}), .beta = one_of({0.0, 0.0, 1.0, -1.5})};
}

Values Draws::previous_output(std::size_t count, const Scaling& scaling) {
  return scaling.beta == 0 ? Values(count, kNaN) : values(count);
}

AnyView upload(Backend backend, DataType type, const Values& values) {
  if (type == DataType::f64) return Buffer<double>::copy_of(backend, values);
  return Buffer<float>::copy_of(backend, std::vector<float>(values.begin(), values.end()));
}

Values download(const AnyView& view) {
  return view.type() == DataType::f64 ? download_as<double>(view) : download_as<float>(view);
}

Scattered::Scattered(Backend backend, DataType type, std::vector<std::size_t> places,
                     const Values& values)
    : places_(std::move(places)) {
  Values spread(places_.empty() ? 0 : std::ranges::max(places_) + 1, kGap);
  for (std::size_t i = 0; i < places_.size(); ++i) spread[places_[i]] = values.at(i);
  memory_ = upload(backend, type, spread);
}

Values Scattered::read() const {
  Values spread = download(memory_);
  Values values;
  values.reserve(places_.size());
  for (const std::size_t place : places_) values.push_back(std::exchange(spread[place], kGap));
  EXPECT_TRUE(spread == Values(spread.size(), kGap)) << "a gap has been written";
  return values;
}

double tolerance(DataType type, int terms) {
  const double epsilon = type == DataType::f64 ? std::numeric_limits<double>::epsilon()
                                               : std::numeric_limits<float>::epsilon();
  return 4 * epsilon * (terms + 2);
}

::testing::AssertionResult are_close(const Values& actual, const Values& expected,
                                     double tolerance) {
  if (actual.size() != expected.size()) {
    return ::testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double allowed = tolerance * std::max(1.0, std::abs(expected[i]));
    if (std::abs(actual[i] - expected[i]) <= allowed) continue;
    return ::testing::AssertionFailure()
           << "value " << i << " of " << actual.size() << " is " << actual[i] << ", not "
           << expected[i] << " +- " << allowed;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace ferrule::testing
