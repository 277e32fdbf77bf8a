#pragma once

#include <ferrule/runtime/any_view.h>
#include <ferrule/runtime/list.h>
#include <ferrule/runtime/matrix_view.h>
#include <ferrule/runtime/vector_view.h>

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace ferrule {

/// Elements of type T in memory that a device can reach. Copying a view copies no elements.
template <Element T>
class View : public AnyView {
 public:
  View() = default;
  /// Memory that something else owns. The caller vouches for its size, kind and lifetime.
  static View borrow(Backend backend, T* data, std::size_t size,
                     MemoryKind kind = MemoryKind::device, CallSite site = CallSite::here()) {
    return View(AnyView::borrow(backend, kDataTypeOf<T>, data, size, kind, site));
  }

  /// The device address.
  [[nodiscard]] T* data() const { return static_cast<T*>(region().address); }
  /// The elements of pinned or managed memory, once Ferrule's work on them is done. Only this call
  /// waits, so call it again after queueing more work.
  [[nodiscard]] std::span<T> host_span(CallSite site = CallSite::here()) const {
    return {static_cast<T*>(host_address(site)), size()};
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it only keeps the C++ type.
  [[nodiscard]] View subview(std::size_t offset, std::size_t count,
                             CallSite site = CallSite::here()) const {
    return View(AnyView::subview(offset, count, site));
  }

  /// The host must have exactly as many elements as the view. They are read before it returns,
  /// unless they are pinned and a stream is given.
  void copy_from_host(List<T> host, CallSite site = CallSite::here()) const {
    upload(host.data(), host.size(), nullptr, site);
  }
  void copy_from_host(List<T> host, const Stream& stream, CallSite site = CallSite::here()) const {
    upload(host.data(), host.size(), &stream, site);
  }

  /// Waits for all the work that Ferrule has queued on the memory.
  [[nodiscard]] std::vector<T> to_host(CallSite site = CallSite::here()) const {
    std::vector<T> host(size());
    to_host(host, site);
    return host;
  }
  /// The same, into `host`, which must have exactly as many elements, and which it returns.
  std::span<T> to_host(std::span<T> host, CallSite site = CallSite::here()) const {
    download(host.data(), host.size(), site);
    return host;
  }

 protected:
  explicit View(AnyView memory) : AnyView(std::move(memory)) {}
};

/// The move-only owner of memory. It serves wherever a view does.
template <Element T>
class Buffer : public View<T> {
 public:
  Buffer() = default;
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// Device memory from the back end's allocator, for any stream. It is not initialised.
  static Buffer allocate(Backend backend, std::size_t size, CallSite site = CallSite::here()) {
    return Buffer(AnyView::allocate(backend, kDataTypeOf<T>, size, site));
  }
  /// The same without waiting, for work that comes later in the stream's order.
  static Buffer allocate(const Stream& stream, std::size_t size, CallSite site = CallSite::here()) {
    return Buffer(AnyView::allocate(stream, kDataTypeOf<T>, size, site));
  }
  static Buffer zeros(Backend backend, std::size_t size, CallSite site = CallSite::here()) {
    Buffer buffer = allocate(backend, size, site);
    buffer.zero(site);
    return buffer;
  }
  static Buffer copy_of(Backend backend, List<T> host, CallSite site = CallSite::here()) {
    Buffer buffer = allocate(backend, host.size(), site);
    buffer.copy_from_host(host, site);
    return buffer;
  }
  /// The source may be on another device or another back end.
  static Buffer copy_of(Backend backend, const View<T>& source, CallSite site = CallSite::here()) {
    Buffer buffer = allocate(backend, source.size(), site);
    buffer.copy_from(source, site);
    return buffer;
  }

  /// Page-locked host memory, for copies that overlap other work. This and the kinds below wait for
  /// their work when they are freed.
  static Buffer allocate_pinned(Backend backend, std::size_t size,
                                CallSite site = CallSite::here()) {
    return Buffer(AnyView::allocate_pinned(backend, kDataTypeOf<T>, size, site));
  }
  /// Memory that moves between the host and the devices as they use it.
  static Buffer allocate_managed(Backend backend, std::size_t size,
                                 CallSite site = CallSite::here()) {
    return Buffer(AnyView::allocate_managed(backend, kDataTypeOf<T>, size, site));
  }
  /// Page-locks the caller's host memory, which must outlive the buffer and its views.
  static Buffer pin(Backend backend, std::span<T> host, CallSite site = CallSite::here()) {
    return Buffer(AnyView::pin(backend, kDataTypeOf<T>, host.data(), host.size(), site));
  }
  /// Takes over device memory. Without a deleter, it is freed with `cudaFree`.
  static Buffer adopt(Backend backend, T* data, std::size_t size, AnyView::Deleter deleter = {},
                      CallSite site = CallSite::here()) {
    return Buffer(AnyView::adopt(backend, kDataTypeOf<T>, data, size, std::move(deleter), site));
  }

 private:
  explicit Buffer(AnyView memory) : View<T>(std::move(memory)) {}
};

}  // namespace ferrule
