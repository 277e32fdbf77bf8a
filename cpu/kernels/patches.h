#pragma once

#include <array>
#include <optional>

#include "cpu/kernels/unfolding.h"
#include "cpu/problems/convolution.h"

namespace ferrule::cpu::kernels {

// One group's channels of a batch of images, as a convolution's filter meets them: a row for each
// weight (C, T, R, S) and a column for each output position (N, D, H, W).
class Patches final : public Unfolding {
 public:
  Patches(const ConvolutionGeometry& geometry, const Layout& x, const Layout& w, const Layout& y);

  // The rows of one channel.
  Index taps() const { return filter_size_[0] * filter_size_[1] * filter_size_[2]; }
  // The columns of one image.
  Index positions() const { return output_size_[0] * output_size_[1] * output_size_[2]; }
  // The columns of one row of an image.
  Index width() const { return output_size_[2]; }

  std::optional<Placement> in_place(const Block& /*block*/) const override { return std::nullopt; }
  void for_each_piece(const Block& block, Index packed_stride,
                      FunctionRef<const Piece&> visit) const override;
  bool has_padding() const override { return geometry_.padding != Point{0, 0, 0}; }

 private:
  using Point = std::array<Index, 3>;

  // Where one tap of the filter lies along one axis.
  struct Reach {
    // The outputs for which it is not on padding.
    Range outputs;
    // Its offset in the image for output 0.
    Index offset;
  };

  struct Position {
    Index image;
    Point point;
  };

  Reach reach(int axis, Index tap) const;
  Position position(Index column) const;
  // `piece` comes with the tap's channels, placed for output 0, and is reused for each visit.
  void visit_tap(const std::array<Reach, 3>& tap, const Position& start, Index columns,
                 Piece& piece, FunctionRef<const Piece&> visit) const;

  ConvolutionGeometry geometry_;
  Layout x_;
  Point filter_size_;
  Point output_size_;
  // How far a tap moves in the image from one output to the next.
  Point steps_{};
};

}  // namespace ferrule::cpu::kernels
