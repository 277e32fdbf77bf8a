#pragma once

#include <ferrule/runtime/export.h>

namespace ferrule {

/// A parameter of a checked call that is a handle or a descriptor in C.
/// It takes an owner, which is checked to be open and of the right back end, or the raw value.
template <class Raw>
class Handle {
 public:
  Handle(Raw raw) : raw_(raw) {}
  Handle(decltype(nullptr)) {}

  [[nodiscard]] Raw get() const { return raw_; }

 private:
  friend detail::Access;
  template <class>
  friend class Owned;
  Handle(Raw raw, detail::Resource* resource) : raw_(raw), resource_(resource) {}

  Raw raw_ = nullptr;
  detail::Resource* resource_ = nullptr;
};

/// How a kind of handle is created and destroyed. Each library's calls.h specialises it.
template <class Raw>
struct HandleTraits;

}  // namespace ferrule
