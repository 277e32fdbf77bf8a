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

/// Elements of type T in device memory. Copying a view copies no elements.
template <Element T>
class View : public AnyView {
 public:
  View() = default;
  /// Device memory that something else owns. The caller vouches for its size and its lifetime.
  FERRULE_CPP_ONLY static View borrow(Backend backend, T* data, std::size_t size,
                                      CallSite site = CallSite::here()) {
    return View(AnyView::borrow(backend, kDataTypeOf<T>, data, size, site));
  }

  /// The device address.
  FERRULE_CPP_ONLY [[nodiscard]] T* data() const { return static_cast<T*>(region().address); }

  [[nodiscard]] View subview(std::size_t offset, std::size_t count,
                             CallSite site = CallSite::here()) const {
    return View(slice(offset, count, site));
  }

  /// The host must have exactly as many elements as the view. They are read before it returns.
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

/// The move-only owner of device memory. It serves wherever a view does.
template <Element T>
class Buffer : public View<T> {
 public:
  Buffer() = default;
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// The elements are not initialised.
  static Buffer allocate(Backend backend, std::size_t size, CallSite site = CallSite::here()) {
    return Buffer(AnyView::allocate(backend, kDataTypeOf<T>, size, site));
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

 private:
  explicit Buffer(AnyView memory) : View<T>(std::move(memory)) {}
};

}  // namespace ferrule
