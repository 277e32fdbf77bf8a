#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>

#include "cpu/device/hidden_address.h"

namespace ferrule::cpu {

// The device memory that has been handed out. Threads may share it.
class Allocations {
 public:
  static constexpr std::size_t kAlignment = 256;

  Allocations();

  std::size_t capacity() const { return capacity_; }

  // Null for 0 bytes.
  void* allocate(std::size_t bytes);

  // Ends an allocation at once, so that freeing it again is an error, and leaves it to `dispose`
  // to call free_storage when no work uses it any more. If `dispose` throws, nothing has changed.
  template <class Dispose>
  void release(void* address, Dispose dispose) {
    Sizes::node_type allocation = extract(address);
    try {
      dispose();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      sizes_.insert(std::move(allocation));
      throw;
    }
  }

  static void free_storage(void* address);

  // From the address to the end of its allocation. Nothing if it lies in none.
  std::optional<std::size_t> bytes_from(const void* address) const;

 private:
  using Sizes = std::map<HiddenAddress, std::size_t>;

  Sizes::node_type extract(void* address);

  std::size_t capacity_;
  mutable std::mutex mutex_;
  Sizes sizes_;
};

}  // namespace ferrule::cpu
