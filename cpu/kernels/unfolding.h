#pragma once

#include <optional>

#include "cpu/kernels/function_ref.h"
#include "cpu/kernels/partition.h"
#include "cpu/kernels/primitives.h"

namespace ferrule::cpu::kernels {

// Part of a matrix.
struct Block {
  Range rows;
  Range columns;
};

// A box of elements, from some offset in a buffer.
struct Placement {
  Index offset = 0;
  Steps steps;
};

// Elements of a block that one strided copy can move between their tensor and a packed block.
struct Piece {
  Box box;
  Placement tensor;
  Placement packed;
};

// A way to see a tensor as a matrix, without moving it.
class Unfolding {
 public:
  // Where the block lies, if it is a plain strided matrix in the tensor.
  virtual std::optional<Placement> in_place(const Block& block) const = 0;

  // Covers the block, for a packed copy whose rows are `packed_stride` apart.
  virtual void for_each_piece(const Block& block, Index packed_stride,
                              FunctionRef<const Piece&> visit) const = 0;

  // Whether the matrix has zeros that are not in the tensor, and so in no piece.
  virtual bool has_padding() const = 0;

 protected:
  ~Unfolding() = default;
};

}  // namespace ferrule::cpu::kernels
