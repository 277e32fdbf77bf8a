#pragma once

#include <ferrule/runtime/any_view.h>

#include <cstdint>
#include <string>

namespace ferrule {

enum class MatrixOrder : std::uint8_t { row_major, column_major };

/// A matrix in device memory, from `row_major()` or `column_major()`. It always fits its memory.
class FERRULE_API MatrixView {
 public:
  [[nodiscard]] const AnyView& memory() const { return memory_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t columns() const { return columns_; }
  /// The elements from one row to the next, or from one column to the next.
  [[nodiscard]] std::int64_t leading_dimension() const { return leading_dimension_; }
  [[nodiscard]] MatrixOrder order() const { return order_; }
  [[nodiscard]] std::string to_string() const;

  /// The same memory, with rows and columns exchanged.
  [[nodiscard]] MatrixView transposed() const;

 private:
  friend AnyView;
  MatrixView(AnyView memory, MatrixOrder order, std::int64_t rows, std::int64_t columns,
             std::int64_t leading_dimension, CallSite site);

  AnyView memory_;
  MatrixOrder order_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t leading_dimension_;
};

}  // namespace ferrule
