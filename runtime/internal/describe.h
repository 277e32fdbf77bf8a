#pragma once

#include <ferrule/runtime/list.h>

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "runtime/internal/call.h"
#include "runtime/internal/text.h"

// How arguments are shown in errors. Each library adds its enums and descriptors.
namespace ferrule::detail {

std::string describe_address(std::uintptr_t address);
std::string describe_region(const Region& region);

template <class T>
  requires std::is_scalar_v<T>
std::string describe(const Call& /*call*/, T value) {
  if constexpr (std::is_pointer_v<T>) {
    return describe_address(reinterpret_cast<std::uintptr_t>(value));
  } else {
    return text(+value);
  }
}

template <class Raw>
std::string describe(const Call& call, Handle<Raw> handle) {
  return describe(call, handle.get());
}

template <class T>
std::string describe(const Call& /*call*/, const Pointer<T>& pointer) {
  return describe_region(pointer.region());
}

template <class T>
std::string describe(const Call& /*call*/, List<T> values) {
  return text(values);
}

// An output, whose values are not to be read yet.
template <class T>
std::string describe(const Call& /*call*/, std::span<T> room) {
  return text("room for ", room.size());
}

}  // namespace ferrule::detail
