#include <cstddef>
#include <cstring>
#include <vector>

#include "cpu/device/device.h"
#include "cpu/entry/arguments.h"
#include "cpu/entry/cudart_declarations.h"

namespace ferrule::cpu::entry {
namespace {

struct Copy {
  std::byte* destination;
  const std::byte* source;
  std::size_t bytes;
  bool to_device;
  bool from_device;

  void operator()() const { std::memmove(destination, source, bytes); }
};

void require_copy_kind(int kind) {
  if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault) {
    refuse(Fault::bad_copy_direction, "kind is ", kind, ", which is not a cudaMemcpyKind");
  }
}

Copy checked_copy(Device& target, void* dst, const void* src, std::size_t count,
                  cudaMemcpyKind kind) {
  const auto on_device = [&](const void* pointer, cudaMemcpyKind across) {
    if (kind == cudaMemcpyDefault) return target.allocations().bytes_from(pointer).has_value();
    return kind == across || kind == cudaMemcpyDeviceToDevice;
  };
  return {.destination = target.resolve(static_cast<std::byte*>(dst), count, "dst"),
          .source = target.resolve(static_cast<const std::byte*>(src), count, "src"),
          .bytes = count,
          .to_device = on_device(dst, cudaMemcpyHostToDevice),
          .from_device = on_device(src, cudaMemcpyDeviceToHost)};
}

void copy_and_wait(Streams& streams, StreamId stream, const Copy& copy) {
  Streams::require_may_wait();
  streams.wait(streams.submit(stream, copy));
  streams.report_failure();
}

// The caller may reuse host memory as soon as the call returns, so a queued copy takes it along.
Streams::Work staged(const Copy& copy) {
  return
      [destination = copy.destination, bytes = std::vector(copy.source, copy.source + copy.bytes)] {
        std::memcpy(destination, bytes.data(), bytes.size());
      };
}

}  // namespace

void cudaMalloc(Device& target, void** devPtr, size_t size) {
  void*& result = non_null(devPtr, "devPtr");
  result = target.allocations().allocate(size);
}

void cudaMallocAsync(Device& target, void** devPtr, size_t size, cudaStream_t hStream) {
  target.streams().require_valid(id_of(hStream));
  cudaMalloc(target, devPtr, size);
}

void cudaFree(Device& target, void* devPtr) {
  if (devPtr == nullptr) return;
  // A failure of queued work is left to a later call: few callers look at this one's status.
  target.allocations().release(devPtr, [&] {
    target.streams().wait_for_all();
    Allocations::free_storage(devPtr);
  });
}

void cudaFreeAsync(Device& target, void* devPtr, cudaStream_t hStream) {
  if (devPtr == nullptr) return;
  target.allocations().release(devPtr, [&] {
    target.streams().submit(id_of(hStream), [devPtr] { Allocations::free_storage(devPtr); });
  });
}

void cudaMemcpy(Device& target, void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  require_copy_kind(kind);
  if (count == 0) return;
  const Copy copy = checked_copy(target, dst, src, count, kind);
  if (copy.from_device && copy.to_device) {
    target.streams().submit(StreamId::legacy, copy);
  } else {
    copy_and_wait(target.streams(), StreamId::legacy, copy);
  }
}

void cudaMemcpyAsync(Device& target, void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                     cudaStream_t stream) {
  require_copy_kind(kind);
  if (count == 0) return;
  const Copy copy = checked_copy(target, dst, src, count, kind);
  if (!copy.to_device) {
    // All host memory is pageable here, and on a GPU a copy into such memory waits too.
    copy_and_wait(target.streams(), id_of(stream), copy);
  } else if (copy.from_device) {
    target.streams().submit(id_of(stream), copy);
  } else {
    target.streams().submit(id_of(stream), copy, [&] { return staged(copy); });
  }
}

void cudaMemset(Device& target, void* devPtr, int value, size_t count) {
  cudaMemsetAsync(target, devPtr, value, count, nullptr);
}

void cudaMemsetAsync(Device& target, void* devPtr, int value, size_t count, cudaStream_t stream) {
  if (count == 0) return;
  std::byte* bytes = target.resolve(static_cast<std::byte*>(devPtr), count, "devPtr");
  target.streams().submit(id_of(stream), [=] { std::memset(bytes, value, count); });
}

}  // namespace ferrule::cpu::entry
