#pragma once

#include <ferrule/runtime/handle.h>
#include <ferrule/runtime/region.h>
#include <ferrule/runtime/result.h>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "runtime/internal/access.h"
#include "runtime/internal/backend_state.h"
#include "runtime/internal/extent.h"
#include "runtime/internal/finding.h"
#include "runtime/internal/resource.h"

namespace ferrule::detail {

// What the description asks of one pointer.
struct Requirement {
  MemoryKind kind;
  Extent extent;
  bool nullable;
  // The parameters that the extent follows from, separated by spaces.
  const char* cited;
};

// One checked call while it runs. Every check lives here; generated code only lists them.
// A check that fails notes why and returns false, and failure() then makes the error.
class Call {
 public:
  struct Argument {
    const char* name;
    std::string value;
  };

  Call(Backend backend, CallSite site) : state_(Access::state(backend)), site_(site) {}

  [[nodiscard]] const BackendState& state() const { return state_; }
  [[nodiscard]] Backend backend() const { return Access::backend(state_); }

  template <class Signature>
  Signature* find(const Function<Signature>& function) {
    function_ = &function;
    return state_.find(function);
  }

  // Whether the library may be asked about the handle.
  template <class Raw>
  [[nodiscard]] bool is_usable(Handle<Raw> handle) const {
    const Resource* resource = Access::resource(handle);
    return resource == nullptr || resource->backend() == &state_;
  }

  template <class Raw>
  bool accepts(const char* name, Handle<Raw> handle) {
    const Resource* resource = Access::resource(handle);
    if (!is_usable(handle)) [[unlikely]] {
      return refuse_handle(name, *resource);
    }
    if (resource != nullptr && device_ == Region::kUnknownDevice) device_ = resource->device();
    return true;
  }

  template <std::integral Length>
  bool accepts(const char* name, std::size_t size, Length length, const char* cited) {
    return std::cmp_greater_equal(size, length) ||
           refuse_array(name, size, static_cast<std::uint64_t>(length), cited);
  }

  template <class T>
  bool accepts(const char* name, const Pointer<T>& pointer, Requirement need) {
    if (need.extent.type == DataType::untyped) need.extent.type = kDataTypeOf<T>;
    const RegionFault fault = fault_of(pointer.region(), need);
    // The type of a typed pointer follows from no other argument.
    if (fault == RegionFault::type && !std::is_void_v<T>) need.cited = "";
    return fault == RegionFault::none || refuse_region(name, pointer.region(), need, fault);
  }

  // Success is 0 in every one of the libraries.
  bool succeeded(int status) { return status == 0 || note_status(status); }

  // Keeps the first finding that may be why the library refused the call.
  void explain(std::optional<Finding> finding);

  Status failure(std::initializer_list<Argument> arguments);

 private:
  enum class RegionFault : std::uint8_t {
    none,
    closed,
    backend,
    kind,
    device,
    type,
    start,
    size,
    null
  };

  struct Failure {
    ErrorDetails details;
    std::optional<Finding> finding;
    const char* cited = "";
  };

  [[nodiscard]] RegionFault fault_of(const Region& region, const Requirement& need) const {
    const auto differ = [](auto a, auto b, auto unknown) {
      return a != b && a != unknown && b != unknown;
    };
    const auto needed = saturating_product(need.extent.count, size_of(need.extent.type));
    if (region.closed) return RegionFault::closed;
    if (differ(region.backend, &state_, nullptr)) return RegionFault::backend;
    // Nothing is touched, so nothing can be wrong with it.
    if (needed == 0) return RegionFault::none;
    if (differ(region.kind, need.kind, MemoryKind::unknown)) return RegionFault::kind;
    if (differ(region.device, device_, Region::kUnknownDevice)) return RegionFault::device;
    if (differ(region.type, need.extent.type, DataType::untyped)) return RegionFault::type;
    if (region.address == nullptr && need.nullable) return RegionFault::none;
    if (need.extent.reaches_back && region.bytes != Region::kUnknownSize) return RegionFault::start;
    if (region.bytes < needed) return RegionFault::size;
    return region.address == nullptr ? RegionFault::null : RegionFault::none;
  }

  // These all return false.
  bool refuse_handle(const char* name, const Resource& resource);
  bool refuse_array(const char* name, std::size_t size, std::uint64_t length, const char* cited);
  bool refuse_region(const char* name, const Region& region, const Requirement& need,
                     RegionFault fault);
  bool refuse(Finding finding, const char* cited = "");
  bool note_status(int status);

  const BackendState& state_;
  CallSite site_;
  const FunctionInfo* function_ = nullptr;
  int device_ = Region::kUnknownDevice;
  // On the heap, so that a call that succeeds builds nothing.
  std::unique_ptr<Failure> failure_;
};

}  // namespace ferrule::detail
