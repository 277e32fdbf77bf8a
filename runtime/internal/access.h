#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/handle.h>

namespace ferrule::detail {

// The way from public objects to their internals.
struct Access {
  static const BackendState& state(Backend backend) { return *backend.state_; }
  static Backend backend(const BackendState& state) { return Backend(&state); }

  // Null for a raw handle.
  template <class Raw>
  static Resource* resource(Handle<Raw> handle) {
    return handle.resource_;
  }
};

}  // namespace ferrule::detail
