#pragma once

#include <cuda_runtime_api.h>
#include <ferrule/runtime/device_properties.h>

#include <array>
#include <cstddef>

#include "runtime/internal/allocation.h"
#include "runtime/internal/call.h"

// The rules that the runtime's description cites, and those that every library shares.
namespace ferrule::detail {

// Null stands for the default stream, and for any that Ferrule does not own.
inline Resource* stream_of(Handle<cudaStream_t> stream) {
  return stream.get() == nullptr ? nullptr : Access::resource(stream);
}

template <class Raw>
Resource* stream_of(Handle<Raw> library_handle) {
  const Resource* resource = Access::resource(library_handle);
  return resource == nullptr ? nullptr : resource->stream();
}

template <class... Pointers>
void mark_used(Resource* stream, const Pointers&... pointers) {
  for (Allocation* allocation : {pointers.region().allocation...}) {
    if (allocation != nullptr) allocation->mark_used_on(stream);
  }
}

// Receives a C struct whose layout differs between CUDA majors, and makes one of ours from it.
template <class Value>
class Conversion;

template <>
class Conversion<DeviceProperties> {
 public:
  cudaDeviceProp* raw() { return &storage_.properties; }
  // Only fields that lie at the same offset in both majors.
  [[nodiscard]] DeviceProperties value() const {
    const cudaDeviceProp& from = storage_.properties;
    return {from.name, from.totalGlobalMem, from.warpSize};
  }

 private:
  struct {
    cudaDeviceProp properties;
    // The loaded library's struct may be longer than the header's.
    std::array<std::byte, 1024> slack;
  } storage_{};
};

namespace rules {

inline Extent bytes(const Call& /*call*/, std::size_t count) { return {count}; }

inline MemoryKind copy_source(const Call& /*call*/, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice) return MemoryKind::host;
  if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice) return MemoryKind::device;
  return MemoryKind::unknown;
}

inline MemoryKind copy_destination(const Call& /*call*/, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost) return MemoryKind::host;
  if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) return MemoryKind::device;
  return MemoryKind::unknown;
}

// A library handle keeps its stream alive, and passes it on to the memory that it works on.
template <class Raw>
void follow_stream(const Call& /*call*/, Handle<Raw> handle, Handle<cudaStream_t> stream) {
  if (Resource* resource = Access::resource(handle)) resource->set_stream(stream_of(stream));
}

}  // namespace rules
}  // namespace ferrule::detail
