#include <ferrule/runtime/matrix_view.h>

#include <algorithm>
#include <utility>

#include "runtime/internal/extent.h"
#include "runtime/internal/view_checks.h"

namespace ferrule {

MatrixView::MatrixView(AnyView memory, MatrixOrder order, std::int64_t rows, std::int64_t columns,
                       std::int64_t leading_dimension, CallSite site)
    : memory_(std::move(memory)),
      order_(order),
      rows_(rows),
      columns_(columns),
      leading_dimension_(leading_dimension) {
  const bool by_row = order == MatrixOrder::row_major;
  const detail::ViewChecks checks(by_row ? "View::row_major" : "View::column_major", memory_, site);
  checks.require_usable("the view", memory_);
  checks.require_at_least("rows", rows, 0);
  checks.require_at_least("columns", columns, 0);

  const auto [runs, length] = by_row ? std::pair(rows, columns) : std::pair(columns, rows);
  // BLAS wants at least 1 even for an empty matrix.
  const std::int64_t packed = std::max<std::int64_t>(length, 1);
  if (leading_dimension_ == 0) leading_dimension_ = packed;
  checks.require_at_least("leading_dimension", leading_dimension_, packed);
  checks.require_room(memory_, detail::span_of_runs(runs, length, leading_dimension_), *this);
}

std::string MatrixView::to_string() const {
  return detail::text(rows_, " x ", columns_, " ", name_of(memory_.type()),
                      order_ == MatrixOrder::row_major ? ", row-major" : ", column-major",
                      ", leading dimension ", leading_dimension_);
}

MatrixView MatrixView::transposed() const {
  MatrixView flipped = *this;
  std::swap(flipped.rows_, flipped.columns_);
  flipped.order_ =
      order_ == MatrixOrder::row_major ? MatrixOrder::column_major : MatrixOrder::row_major;
  return flipped;
}

MatrixView AnyView::row_major(std::int64_t rows, std::int64_t columns,
                              std::int64_t leading_dimension, CallSite site) const {
  return {*this, MatrixOrder::row_major, rows, columns, leading_dimension, site};
}

MatrixView AnyView::column_major(std::int64_t rows, std::int64_t columns,
                                 std::int64_t leading_dimension, CallSite site) const {
  return {*this, MatrixOrder::column_major, rows, columns, leading_dimension, site};
}

}  // namespace ferrule
