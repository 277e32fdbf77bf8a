#include <ferrule/runtime/matrix_view.h>

#include <algorithm>
#include <utility>

#include "runtime/internal/extent.h"
#include "runtime/internal/view_checks.h"

namespace ferrule {
namespace {

using detail::text;
using detail::ViewChecks;

struct Runs {
  std::int64_t count;
  std::int64_t length;
};

Runs runs_of(const MatrixView& matrix) {
  if (matrix.order() == MatrixOrder::row_major) return {matrix.rows(), matrix.columns()};
  return {matrix.columns(), matrix.rows()};
}

void require_index(const ViewChecks& checks, const char* name, std::int64_t value,
                   std::int64_t last) {
  if (value < 0 || value > last) checks.refuse({name, text("is ", value), text("0 to ", last)});
}

}  // namespace

MatrixView::MatrixView(AnyView memory, MatrixOrder order, std::int64_t rows, std::int64_t columns,
                       std::int64_t leading_dimension, CallSite site)
    : memory_(std::move(memory)),
      order_(order),
      rows_(rows),
      columns_(columns),
      leading_dimension_(leading_dimension) {
  const bool by_row = order == MatrixOrder::row_major;
  const ViewChecks checks(by_row ? "View::row_major" : "View::column_major", memory_, site);
  checks.require_usable("the view", memory_);
  checks.require_at_least("rows", rows, 0);
  checks.require_at_least("columns", columns, 0);

  const auto [runs, length] = runs_of(*this);
  // BLAS wants at least 1 even for an empty matrix.
  const std::int64_t packed = std::max<std::int64_t>(length, 1);
  if (leading_dimension_ == 0) leading_dimension_ = packed;
  checks.require_at_least("leading_dimension", leading_dimension_, packed);
  checks.require_room(memory_, detail::span_of_runs(runs, length, leading_dimension_), *this);
}

std::string MatrixView::to_string() const {
  std::string words = text(rows_, " x ", columns_, " ", name_of(memory_.type()),
                           order_ == MatrixOrder::row_major ? ", row-major" : ", column-major",
                           ", leading dimension ", leading_dimension_);
  if (is_conjugated_) words += ", conjugated";
  return batch_count_ == 1
             ? words
             : text(words, ", batch of ", batch_count_, " with stride ", batch_stride_);
}

MatrixView MatrixView::transposed() const {
  MatrixView flipped = *this;
  std::swap(flipped.rows_, flipped.columns_);
  flipped.order_ =
      order_ == MatrixOrder::row_major ? MatrixOrder::column_major : MatrixOrder::row_major;
  return flipped;
}

MatrixView MatrixView::adjoint() const {
  MatrixView flipped = transposed();
  const bool is_complex = memory_.type() == DataType::c32 || memory_.type() == DataType::c64;
  flipped.is_conjugated_ = is_complex && !is_conjugated_;
  return flipped;
}

MatrixView MatrixView::batched(std::int64_t count, CallSite site) const {
  const std::uint64_t stride = detail::saturating_product(detail::count_of(runs_of(*this).count),
                                                          detail::count_of(leading_dimension_));
  return batched(count, static_cast<std::int64_t>(std::min<std::uint64_t>(stride, INT64_MAX)),
                 site);
}

MatrixView MatrixView::batched(std::int64_t count, std::int64_t stride, CallSite site) const {
  const ViewChecks checks("MatrixView::batched", memory_, site);
  checks.require_usable("the view", memory_);
  if (batch_count_ != 1) checks.refuse({"the view", "is a batch already", "a single matrix"});
  checks.require_at_least("count", count, 0);
  checks.require_at_least("stride", stride, 0);
  MatrixView batch = *this;
  batch.batch_count_ = count;
  batch.batch_stride_ = stride;
  const auto [runs, length] = runs_of(*this);
  const auto one =
      static_cast<std::int64_t>(detail::span_of_runs(runs, length, leading_dimension_));
  checks.require_room(memory_, detail::span_of_runs(count, one, stride), batch);
  return batch;
}

MatrixView MatrixView::matrix(std::int64_t index, CallSite site) const {
  require_index({"MatrixView::matrix", memory_, site}, "index", index, batch_count_ - 1);
  MatrixView one = *this;
  if (rows_ > 0 && columns_ > 0) one.memory_ = memory_from(index * batch_stride_, site);
  one.batch_count_ = 1;
  one.batch_stride_ = 0;
  return one;
}

MatrixView MatrixView::block(std::int64_t first_row, std::int64_t first_column, std::int64_t rows,
                             std::int64_t columns, CallSite site) const {
  const ViewChecks checks("MatrixView::block", memory_, site);
  require_index(checks, "first_row", first_row, rows_);
  require_index(checks, "first_column", first_column, columns_);
  require_index(checks, "rows", rows, rows_ - first_row);
  require_index(checks, "columns", columns, columns_ - first_column);
  MatrixView part = *this;
  // An empty block may start beyond the memory.
  if (rows > 0 && columns > 0) part.memory_ = memory_from(offset_of(first_row, first_column), site);
  part.rows_ = rows;
  part.columns_ = columns;
  return part;
}

VectorView MatrixView::row(std::int64_t index, CallSite site) const {
  return line("MatrixView::row", index, site);
}

VectorView MatrixView::column(std::int64_t index, CallSite site) const {
  return transposed().line("MatrixView::column", index, site);
}

VectorView MatrixView::line(const char* method, std::int64_t index, CallSite site) const {
  const ViewChecks checks(method, memory_, site);
  if (batch_count_ != 1) checks.refuse({"the view", "is a batch", "one of its matrices"});
  if (is_conjugated_)
    checks.refuse({"the view", "is conjugated", "one that a vector can stand for"});
  require_index(checks, "index", index, rows_ - 1);
  return block(index, 0, 1, columns_, site).memory_.strided(columns_, offset_of(0, 1), site);
}

std::int64_t MatrixView::offset_of(std::int64_t row, std::int64_t column) const {
  return order_ == MatrixOrder::row_major ? row * leading_dimension_ + column
                                          : column * leading_dimension_ + row;
}

AnyView MatrixView::memory_from(std::int64_t offset, CallSite site) const {
  const auto first = static_cast<std::size_t>(offset);
  return memory_.subview(first, memory_.size() - std::min(first, memory_.size()), site);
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
