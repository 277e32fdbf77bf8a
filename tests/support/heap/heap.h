#pragma once

#include <cstddef>
#include <cstdint>

#include "tests/support/heap/fuse.h"

namespace ferrule::testing {

// How often this thread has called operator new.
std::int64_t heap_allocations();

// What operator new has given and operator delete has not taken back.
std::int64_t live_heap_blocks();

// Each operator new is an attempt.
Fuse& heap_fuse();

// What operator new may still do, on all threads together.
struct HeapAllowance {
  std::int64_t allocations = INT64_MAX;
  std::size_t below_bytes = SIZE_MAX;
};

// While it lives, all else fails.
class HeapLimit {
 public:
  explicit HeapLimit(const HeapAllowance& allowance);
  HeapLimit(const HeapLimit&) = delete;
  HeapLimit& operator=(const HeapLimit&) = delete;
  ~HeapLimit();

  // Whether the allocations have run out.
  [[nodiscard]] static bool was_hit();
};

}  // namespace ferrule::testing
