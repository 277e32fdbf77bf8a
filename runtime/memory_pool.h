#pragma once

#include <ferrule/runtime/calls.h>
#include <ferrule/runtime/owned.h>

#include <cstddef>
#include <string>

namespace ferrule {

struct MemoryPoolOptions {
  /// The bytes that it may hold on to when a stream is synchronised.
  std::size_t release_threshold = 0;
  /// The most bytes that it may have, from CUDA 12.2 on. 0 leaves that to the driver.
  std::size_t max_bytes = 0;
};

/// A pool of device memory, for allocation in stream order. Its memory stays valid after it goes.
class FERRULE_API MemoryPool : public Owned<cudaMemPool_t> {
 public:
  explicit MemoryPool(Backend backend, const MemoryPoolOptions& options = {},
                      CallSite site = CallSite::here());
  MemoryPool(Backend backend, cudaMemPool_t pool, Ownership ownership);
  /// Borrows the pool that the device starts with.
  static MemoryPool default_pool(Backend backend, CallSite site = CallSite::here());

  /// From now on, and until it goes, the default allocator takes the device's buffers from it.
  void make_current(CallSite site = CallSite::here()) const;

  void set_release_threshold(std::size_t bytes, CallSite site = CallSite::here()) const;
  [[nodiscard]] std::size_t release_threshold(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::size_t used_bytes(CallSite site = CallSite::here()) const;
  /// Those in use, and those that it holds for later.
  [[nodiscard]] std::size_t reserved_bytes(CallSite site = CallSite::here()) const;
  /// Gives unused memory back to the system, down to that many bytes.
  void trim_to(std::size_t bytes, CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;
};

}  // namespace ferrule
