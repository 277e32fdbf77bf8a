#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/call_site.h>
#include <ferrule/runtime/data_type.h>
#include <ferrule/runtime/export.h>
#include <ferrule/runtime/printing.h>
#include <ferrule/runtime/region.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace ferrule {

class MatrixView;
class Stream;
class VectorView;

/// Device memory whose element type is known at run time: what every View and Buffer is.
/// A view keeps its memory alive. Like a span's, its constness does not extend to the elements.
class FERRULE_API AnyView {
 public:
  /// No elements and no back end.
  AnyView() = default;
  AnyView(const AnyView&) = default;
  AnyView& operator=(const AnyView&) = default;
  AnyView(AnyView&& other) noexcept;
  AnyView& operator=(AnyView&& other) noexcept;
  ~AnyView() = default;

  [[nodiscard]] Backend backend(CallSite site = CallSite::here()) const;
  [[nodiscard]] DataType type() const { return region_.type; }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return region_.bytes / size_of(region_.type); }
  [[nodiscard]] std::size_t size_in_bytes() const { return region_.bytes; }
  /// False after `close()` and after a move. Calls then refuse the object.
  [[nodiscard]] bool is_open() const { return !region_.closed; }
  [[nodiscard]] std::string to_string() const;
  FERRULE_CPP_ONLY [[nodiscard]] const Region& region() const { return region_; }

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
  /// From a view of the same type, size and back end, which must not overlap this one.
  void copy_from(const AnyView& source, CallSite site = CallSite::here()) const;
  void copy_from(const AnyView& source, const Stream& stream,
                 CallSite site = CallSite::here()) const;

  /// For work queued through a raw pointer: the memory will not be freed before it is done.
  void mark_used_on(const Stream& stream, CallSite site = CallSite::here()) const;

  /// Lets go now. The memory is freed, without waiting, once no view and no queued work uses it.
  void close() noexcept;

 protected:
  static AnyView allocate(Backend backend, DataType type, std::size_t size, CallSite site);
  static AnyView borrow(Backend backend, DataType type, void* data, std::size_t size,
                        CallSite site);
  [[nodiscard]] AnyView slice(std::size_t offset, std::size_t count, CallSite site) const;
  // A null stream makes the copy wait.
  void upload(const void* host, std::size_t count, const Stream* stream, CallSite site) const;
  void download(void* host, std::size_t count, CallSite site) const;

 private:
  Region region_{.bytes = 0};
  std::shared_ptr<detail::Allocation> allocation_;
};

}  // namespace ferrule
