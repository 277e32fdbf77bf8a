#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/call_site.h>
#include <ferrule/runtime/data_type.h>
#include <ferrule/runtime/export.h>
#include <ferrule/runtime/printing.h>
#include <ferrule/runtime/region.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace ferrule {

class MatrixView;
class Stream;
class VectorView;

/// Memory whose element type is known at run time: what every View and Buffer is.
/// A view keeps its memory alive. Like a span's, its constness does not extend to the elements.
class FERRULE_API AnyView {
 public:
  using Deleter FERRULE_CPP_ONLY = std::function<void(void* address)>;

  /// No elements and no back end.
  AnyView() = default;
  AnyView(const AnyView&) = default;
  AnyView& operator=(const AnyView&) = default;
  AnyView(AnyView&& other) noexcept;
  AnyView& operator=(AnyView&& other) noexcept;
  ~AnyView() = default;

  /// As `Buffer::allocate`, for a type that is known only at run time.
  static AnyView allocate(Backend backend, DataType type, std::size_t size,
                          CallSite site = CallSite::here());

  /// It is held to the memory's device.
  [[nodiscard]] Backend backend(CallSite site = CallSite::here()) const;
  [[nodiscard]] DataType type() const { return region_.type; }
  [[nodiscard]] MemoryKind kind() const { return region_.kind; }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return region_.bytes / size_of(region_.type); }
  [[nodiscard]] std::size_t size_in_bytes() const { return region_.bytes; }
  /// False after `close()` and after a move. Calls then refuse the object.
  [[nodiscard]] bool is_open() const { return !region_.closed; }
  /// The type, the size and the back end.
  [[nodiscard]] std::string to_string() const;
  /// The same and the first and last values, which `<<` prints. It waits as `to_host()` does.
  [[nodiscard]] std::string to_string_with_values(CallSite site = CallSite::here()) const;
  FERRULE_CPP_ONLY [[nodiscard]] const Region& region() const { return region_; }

  /// `count` elements from `offset` on.
  [[nodiscard]] AnyView subview(std::size_t offset, std::size_t count,
                                CallSite site = CallSite::here()) const;
  /// The same bytes as elements of another type, whose size must divide them.
  [[nodiscard]] AnyView reinterpreted(DataType type, CallSite site = CallSite::here()) const;

  /// The first elements, as a matrix. A leading dimension of 0 means that there are no gaps.
  [[nodiscard]] MatrixView row_major(std::int64_t rows, std::int64_t columns,
                                     std::int64_t leading_dimension = 0,
                                     CallSite site = CallSite::here()) const;
  [[nodiscard]] MatrixView column_major(std::int64_t rows, std::int64_t columns,
                                        std::int64_t leading_dimension = 0,
                                        CallSite site = CallSite::here()) const;
  /// `size` elements, `increment` apart. As in BLAS, a negative increment reverses their order.
  [[nodiscard]] VectorView strided(std::int64_t size, std::int64_t increment,
                                   CallSite site = CallSite::here()) const;

  /// Forms without a stream come after all the work that Ferrule has queued on the memory, and
  /// return when done. Forms with one are queued on it.
  void zero(CallSite site = CallSite::here()) const;
  void zero(const Stream& stream, CallSite site = CallSite::here()) const;
  /// From a view of the same type and size, which must not overlap this one. It may be on another
  /// device or, without a stream, on another back end.
  void copy_from(const AnyView& source, CallSite site = CallSite::here()) const;
  void copy_from(const AnyView& source, const Stream& stream,
                 CallSite site = CallSite::here()) const;

  /// For work queued through a raw pointer: the memory will not be freed before it is done.
  void mark_used_on(const Stream& stream, CallSite site = CallSite::here()) const;

  /// Lets go now. The memory is freed, without waiting, once no view and no queued work uses it.
  void close() noexcept;

 protected:
  static AnyView allocate(const Stream& stream, DataType type, std::size_t size, CallSite site);
  static AnyView allocate_pinned(Backend backend, DataType type, std::size_t size, CallSite site);
  static AnyView allocate_managed(Backend backend, DataType type, std::size_t size, CallSite site);
  static AnyView pin(Backend backend, DataType type, void* data, std::size_t size, CallSite site);
  static AnyView adopt(Backend backend, DataType type, void* data, std::size_t size,
                       Deleter deleter, CallSite site);
  static AnyView borrow(Backend backend, DataType type, void* data, std::size_t size,
                        MemoryKind kind, CallSite site);
  [[nodiscard]] void* host_address(CallSite site) const;
  // A null stream makes the copy wait.
  void upload(const void* host, std::size_t count, const Stream* stream, CallSite site) const;
  void download(void* host, std::size_t count, CallSite site) const;

 private:
  friend MatrixView;
  friend VectorView;
  // It has no address yet.
  AnyView(const char* method, Backend backend, MemoryKind kind, DataType type, std::size_t size,
          CallSite site);
  void fill_from_allocator(void* stream, CallSite site);
  void take(void* address, Deleter deleter);
  void copy_across_backends(const AnyView& source, CallSite site) const;
  [[nodiscard]] std::string element_text(std::int64_t index, bool conjugated, CallSite site) const;

  Region region_{.bytes = 0};
  std::shared_ptr<detail::Allocation> allocation_;
};

}  // namespace ferrule
