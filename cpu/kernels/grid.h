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
    rows_.for_each_run(block.rows, [&](Range down) {
      columns_.for_each_run(block.columns, [&](Range across) {
        const Index packed =
            (down.begin - block.rows.begin) * packed_stride + across.begin - block.columns.begin;
        visit({.box = {1, down.size(), across.size()},
               .tensor = corner(down, across),
               .packed = {packed, {.row = packed_stride}}});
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
