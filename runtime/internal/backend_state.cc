#include "runtime/internal/backend_state.h"

namespace ferrule::detail {

void* BackendState::fill(std::atomic<void*>& slot, const FunctionInfo& function) const {
  void* address = look_up(function).address;
  slot.store(address, std::memory_order_release);
  return address;
}

}  // namespace ferrule::detail
