#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "cpu/device/allocations.h"
#include "cpu/device/refusal.h"
#include "cpu/device/streams.h"
#include "cpu/entry_points.h"
#include "cpu/kernels/kernels.h"
#include "cpu/reference/reference.h"

namespace ferrule::cpu {

// What stands in for a GPU: an engine, its memory and its streams.
class Device {
 public:
  // Devices are never destroyed, so calls and queued work stay safe while the process exits.
  static Device& of(Engine engine);

  Engine engine() const { return engine_; }
  std::size_t capacity() const { return allocations_.capacity(); }
  Allocations& allocations() { return allocations_; }
  Streams& streams() { return streams_; }

  // Refuses if the environment's settings leave the engine unable to compute.
  void require_usable_engine() const;

  // The storage behind `count` elements of device memory, which the caller knows as `name`.
  // Every device pointer passes through here before work is submitted.
  template <class T>
  T* resolve(T* pointer, std::size_t count, const char* name) const {
    require(std::bit_cast<std::uintptr_t>(pointer) % alignof(T) == 0, name, " is not aligned to ",
            alignof(T), " bytes");
    require(count <= std::numeric_limits<std::ptrdiff_t>::max() / sizeof(T), name,
            " would be larger than any memory");
    check_range(pointer, count * sizeof(T), name);
    return pointer;
  }

  // Computes now, on this thread.
  template <class Problem>
  void solve(const Problem& problem) const {
    if constexpr (requires { kernels::run(problem); }) {
      if (engine_ == Engine::tuned && kernels::run(problem)) return;
    }
    reference::run(problem);
  }

  // Computes in stream order.
  template <class Problem>
  void submit(StreamId stream, const Problem& problem) {
    streams_.submit(stream, [this, problem] { solve(problem); });
  }

 private:
  explicit Device(Engine engine) : engine_(engine) {}

  void check_range(const void* pointer, std::size_t bytes, const char* name) const;

  Engine engine_;
  Allocations allocations_;
  Streams streams_;
};

}  // namespace ferrule::cpu
