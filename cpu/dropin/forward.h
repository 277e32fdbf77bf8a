#pragma once

#include <atomic>

#include "cpu/dropin/core.h"

namespace ferrule::dropin {

// Calls the entry point that stands behind the exported function.
template <auto& kExported, class... Arguments>
auto forward(const char* symbol, Arguments... arguments) {
  // Threads that race to fill this find the same address, so it needs no guard from a C++ runtime.
  static constinit std::atomic<void*> cached = nullptr;
  void* address = cached.load(std::memory_order_relaxed);
  if (address == nullptr) {
    address = ferrule_cpu_find_entry_point(symbol);
    cached.store(address, std::memory_order_relaxed);
  }
  return reinterpret_cast<decltype(&kExported)>(address)(arguments...);
}

// For calls that fail because of the environment, which a program written for a GPU cannot explain.
template <auto& kExported, class... Arguments>
auto forward_and_explain(const char* symbol, Arguments... arguments) {
  const auto status = forward<kExported>(symbol, arguments...);
  if (status != 0) ferrule_cpu_print_reason(symbol);
  return status;
}

}  // namespace ferrule::dropin
