#pragma once

#include <cstddef>

#include "cpu/kernels/primitives.h"

namespace ferrule::cpu::kernels {

// The calling thread's buffer, aligned to a cache line and good until the thread asks again.
// It only ever grows, so the steady state allocates nothing. Throws std::bad_alloc.
void* scratch_bytes(std::size_t bytes);

template <class T>
T* scratch(Index count) {
  return static_cast<T*>(scratch_bytes(count * sizeof(T)));
}

}  // namespace ferrule::cpu::kernels
