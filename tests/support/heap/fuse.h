#pragma once

#include <atomic>
#include <cstdint>

namespace ferrule::testing {

// Counts attempts at something, on all threads together, and says which are to fail.
class Fuse {
 public:
  // Attempts count from 0.
  void arm(std::int64_t first_to_fail, bool stays_blown) {
    left_ = first_to_fail;
    stays_blown_ = stays_blown;
  }

  [[nodiscard]] bool has_blown() const { return left_ < 0; }

  // Returns whether any has failed.
  bool disarm() { return left_.exchange(INT64_MAX) < 0; }

  bool fails_now() {
    const std::int64_t left = left_--;
    return left == 0 || (left < 0 && stays_blown_);
  }

 private:
  std::atomic<std::int64_t> left_ = INT64_MAX;
  std::atomic<bool> stays_blown_ = false;
};

}  // namespace ferrule::testing
