#include "cpu/device/allocations.h"

#include <cstdint>
#include <memory>
#include <new>

#include "cpu/device/host.h"
#include "cpu/device/refusal.h"

namespace ferrule::cpu {

Allocations::Allocations() : capacity_(host::memory_bytes()) {}

void* Allocations::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  // The system may promise more memory than it has, and kill the process that comes to use it.
  std::unique_ptr<void, decltype(&free_storage)> storage(
      bytes <= capacity_ ? operator new(bytes, std::align_val_t{kAlignment}, std::nothrow)
                         : nullptr,
      free_storage);
  if (!storage) {
    refuse(Fault::out_of_memory, "cannot allocate ", bytes, " bytes: ",
           bytes > capacity_ ? "the machine has less memory than that"
                             : "the system will not give this process that much more");
  }
  const std::lock_guard lock(mutex_);
  sizes_.emplace(hide(storage.get()), bytes);
  return storage.release();
}

void Allocations::free_storage(void* address) {
  operator delete(address, std::align_val_t{kAlignment});
}

std::optional<std::size_t> Allocations::bytes_from(const void* address) const {
  const std::lock_guard lock(mutex_);
  // Hiding reverses the order, so this is the last allocation to start at or before the address.
  const auto found = sizes_.lower_bound(hide(address));
  if (found == sizes_.end()) return std::nullopt;
  const auto& [start, size] = *found;
  const std::size_t offset =
      static_cast<std::uintptr_t>(start) - static_cast<std::uintptr_t>(hide(address));
  if (offset >= size) return std::nullopt;
  return size - offset;
}

Allocations::Sizes::node_type Allocations::extract(void* address) {
  const std::lock_guard lock(mutex_);
  Sizes::node_type allocation = sizes_.extract(hide(address));
  require(!allocation.empty(),
          "the pointer is not the start of an allocation of this device, or was already freed");
  return allocation;
}

}  // namespace ferrule::cpu
