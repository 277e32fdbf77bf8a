#include "tests/support/heap/heap.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

constexpr std::align_val_t kUsual{alignof(std::max_align_t)};

thread_local std::int64_t made = 0;
constinit ferrule::testing::Fuse fuse;
std::atomic<std::int64_t> live = 0;
std::atomic<std::size_t> too_large = SIZE_MAX;

void give_back(void* memory) noexcept {
  if (memory != nullptr) --live;
  std::free(memory);
}

}  // namespace

namespace ferrule::testing {

std::int64_t heap_allocations() { return made; }

std::int64_t live_heap_blocks() { return live; }

Fuse& heap_fuse() { return fuse; }

HeapLimit::HeapLimit(const HeapAllowance& allowance) {
  fuse.arm(allowance.allocations, /*stays_blown=*/true);
  too_large = allowance.below_bytes;
}

HeapLimit::~HeapLimit() {
  fuse.disarm();
  too_large = SIZE_MAX;
}

bool HeapLimit::was_hit() { return fuse.has_blown(); }

}  // namespace ferrule::testing

// Every form is here, because a sanitizer would pair those that are not with its own.
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  ++made;
  if (fuse.fails_now() || bytes >= too_large) return nullptr;
  void* memory = nullptr;
  const auto step = static_cast<std::size_t>(std::max(alignment, kUsual));
  if (posix_memalign(&memory, step, bytes) != 0) return nullptr;
  ++live;
  return memory;
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (void* memory = operator new(bytes, alignment, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void* operator new(std::size_t bytes, const std::nothrow_t& tag) noexcept {
  return operator new(bytes, kUsual, tag);
}

void* operator new(std::size_t bytes) { return operator new(bytes, kUsual); }

void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { give_back(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  give_back(memory);
}
