// Views printed with their values.

#include <ferrule/runtime/matrix_view.h>
#include <ferrule/runtime/vector_view.h>

#include <array>
#include <cstdlib>
#include <functional>

#include "runtime/internal/element_text.h"
#include "runtime/internal/text.h"

namespace ferrule {
namespace {

// Of a long axis, this many are shown at each end.
constexpr std::int64_t kEdge = 3;

std::string bracketed(std::int64_t count, const char* separator,
                      const std::function<std::string(std::int64_t)>& item) {
  std::string all = "[";
  for (std::int64_t index = 0; index < count; ++index) {
    if (index > 0) all += separator;
    if (index == kEdge && count > 2 * kEdge + 2) {
      all += "...";
      index = count - kEdge - 1;
    } else {
      all += item(index);
    }
  }
  return all + "]";
}

}  // namespace

std::string AnyView::element_text(std::int64_t index, bool conjugated, CallSite site) const {
  std::array<std::byte, size_of(DataType::c64)> element{};
  subview(static_cast<std::size_t>(index), 1, site).download(element.data(), 1, site);
  // The sign is the last bit of the imaginary part.
  if (conjugated) element[size_of(type()) - 1] ^= std::byte{0x80};
  return detail::element_text(element.data(), type());
}

std::string AnyView::to_string_with_values(CallSite site) const {
  if (size() == 0) return to_string();
  return to_string() + ": " + VectorView(*this).values_text(site);
}

std::string VectorView::values_text(CallSite site) const {
  return bracketed(size_, ", ", [&](std::int64_t index) {
    const std::int64_t place = increment_ < 0 ? size_ - 1 - index : index;
    return memory_.element_text(place * std::abs(increment_), false, site);
  });
}

std::string VectorView::to_string_with_values(CallSite site) const {
  return memory_.is_open() ? to_string() + ": " + values_text(site) : to_string();
}

std::string MatrixView::to_string_with_values(CallSite site) const {
  if (!memory_.is_open()) return to_string();
  const auto matrix = [&](std::int64_t batch) {
    return bracketed(rows_, batch_count_ == 1 ? ",\n " : ",\n  ", [&](std::int64_t row) {
      return bracketed(columns_, ", ", [&](std::int64_t column) {
        const std::int64_t index = batch * batch_stride_ + offset_of(row, column);
        return memory_.element_text(index, is_conjugated_, site);
      });
    });
  };
  return to_string() + ":\n" +
         (batch_count_ == 1 ? matrix(0) : bracketed(batch_count_, ",\n ", matrix));
}

}  // namespace ferrule
