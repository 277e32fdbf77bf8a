#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace mnist {

// SplitMix64. Unlike <random>'s distributions, it gives the same numbers in every language.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // From -1 up to 1, in 2^24 steps that a float holds exactly.
  float symmetric() { return static_cast<float>(next() >> 40) * 0x1p-23F - 1; }

  // Fisher and Yates's.
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t count = items.size(); count > 1; --count) {
      std::swap(items[count - 1], items[next() % count]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace mnist
