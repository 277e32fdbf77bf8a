#pragma once

#include <optional>

#include "cpu/kernels/axis.h"
#include "cpu/kernels/unfolding.h"

namespace ferrule::cpu::kernels {

// Some dims of a tensor as rows, and the others as columns.
class Grid final : public Unfolding {
 public:
  Grid(const Axis& rows, const Axis& columns) : rows_(rows), columns_(columns) {}

  const Axis& rows() const { return rows_; }
  const Axis& columns() const { return columns_; }
  Grid transposed() const { return {columns_, rows_}; }

  std::optional<Placement> in_place(const Block& block) const override {
    const bool even = rows_.first_run(block.rows).end == block.rows.end &&
                      columns_.first_run(block.columns).end == block.columns.end;
    return even ? std::optional(corner(block.rows, block.columns)) : std::nullopt;
  }

  void for_each_piece(const Block& block, Index packed_stride,
                      FunctionRef<const Piece&> visit) const override {
    // A box has one dim to spare for a stack.
    const bool stack_rows = columns_.is_one_run();
    rows_.for_each_stack(block.rows, !stack_rows, [&](Range down, Index row_runs) {
      columns_.for_each_stack(block.columns, stack_rows, [&](Range across, Index column_runs) {
        Placement tensor = corner(down, across);
        tensor.steps.plane = (stack_rows ? rows_ : columns_).stack_stride();
        const Placement packed{
            (down.begin - block.rows.begin) * packed_stride + across.begin - block.columns.begin,
            {stack_rows ? down.size() * packed_stride : across.size(), packed_stride, 1}};
        visit({{row_runs * column_runs, down.size(), across.size()}, tensor, packed});
      });
    });
  }

  bool has_padding() const override { return false; }

 private:
  Placement corner(Range down, Range across) const {
    return {rows_.offset(down.begin) + columns_.offset(across.begin),
            {.row = rows_.stride(), .column = columns_.stride()}};
  }

  Axis rows_;
  Axis columns_;
};

}  // namespace ferrule::cpu::kernels
