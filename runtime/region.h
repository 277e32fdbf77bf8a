#pragma once

#include <ferrule/runtime/data_type.h>
#include <ferrule/runtime/export.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace ferrule {

enum class MemoryKind : std::uint8_t { unknown, host, device };

/// A pointer, with all that is known about it. A field that is left unknown skips its check.
struct Region {
  static constexpr std::size_t kUnknownSize = SIZE_MAX;
  static constexpr int kUnknownDevice = -1;

  void* address = nullptr;
  std::size_t bytes = kUnknownSize;
  DataType type = DataType::untyped;
  MemoryKind kind = MemoryKind::unknown;
  /// It comes from a buffer that was closed or moved from.
  bool closed = false;
  int device = kUnknownDevice;
  const detail::BackendState* backend = nullptr;
  detail::Allocation* allocation = nullptr;
};

/// A parameter of a checked call that is a `T*` in C. It takes a buffer or a view, which is checked
/// in full; a container or a span, as far as it can be; or a raw pointer, which is trusted.
template <class T>
class Pointer {
  template <class U>
  static constexpr bool kAccepts = std::is_convertible_v<U*, T*>;

 public:
  Pointer(const Region& region) : region_(region) {}
  // Templates, so that the literal 0 is not taken for a pointer.
  Pointer(std::same_as<std::nullptr_t> auto /*null*/) {}
  template <class U>
    requires kAccepts<U>
  Pointer(U* raw) : region_{.address = address_of(raw)} {}

  template <class View>
    requires std::same_as<decltype(std::declval<const View&>().region()), const Region&>
  Pointer(const View& view) : region_(view.region()) {}

  // A span may well wrap device memory, whereas a container is on the host.
  template <class U, std::size_t kSize>
    requires kAccepts<U>
  Pointer(std::span<U, kSize> span) : Pointer(span.data(), span.size(), MemoryKind::unknown) {}
  template <class U>
    requires kAccepts<U>
  Pointer(std::vector<U>& host) : Pointer(host.data(), host.size(), MemoryKind::host) {}
  template <class U>
    requires kAccepts<const U>
  Pointer(const std::vector<U>& host) : Pointer(host.data(), host.size(), MemoryKind::host) {}
  template <class U, std::size_t kSize>
    requires kAccepts<U>
  Pointer(std::array<U, kSize>& host) : Pointer(host.data(), kSize, MemoryKind::host) {}
  template <class U, std::size_t kSize>
    requires kAccepts<const U>
  Pointer(const std::array<U, kSize>& host) : Pointer(host.data(), kSize, MemoryKind::host) {}

  [[nodiscard]] T* get() const { return static_cast<T*>(region_.address); }
  [[nodiscard]] const Region& region() const { return region_; }

 protected:
  template <class U>
  Pointer(U* data, std::size_t count, MemoryKind kind)
      : region_{address_of(data), count * sizeof(U), kDataTypeOf<U>, kind} {}

 private:
  // The constness lives in T, which get() puts back.
  static void* address_of(const void* data) { return const_cast<void*>(data); }

  Region region_;
};

/// A parameter such as `alpha`: a number, or anything that a Pointer takes.
/// It refers to the number, so it must not outlive the call.
template <class T>
class Scalar : public Pointer<const T> {
 public:
  using Pointer<const T>::Pointer;
  Scalar(const T& number) : Pointer<const T>(&number, 1, MemoryKind::host) {}
};

/// Where C has `const void*`, the number's own type is checked against the one that is needed.
template <>
class Scalar<void> : public Pointer<const void> {
 public:
  using Pointer<const void>::Pointer;
  template <Element Number>
  Scalar(const Number& number) : Pointer<const void>(&number, 1, MemoryKind::host) {}
};

}  // namespace ferrule
