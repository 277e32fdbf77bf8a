#include "cpu/kernels/patches.h"

#include <algorithm>

namespace ferrule::cpu::kernels {
namespace {

constexpr int kDepth = 0;
constexpr int kHeight = 1;
constexpr int kWidth = 2;
constexpr int kFirstSpatialDim = 2;

Range overlap(Range a, Range b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

}  // namespace

Patches::Patches(const ConvolutionGeometry& geometry, const Layout& x, const Layout& w,
                 const Layout& y)
    : geometry_(geometry),
      x_(x),
      filter_size_{w.dims[2], w.dims[3], w.dims[4]},
      output_size_{y.dims[2], y.dims[3], y.dims[4]} {
  for (int axis = 0; axis < 3; ++axis) {
    steps_[axis] = geometry.stride[axis] * x.strides[kFirstSpatialDim + axis];
  }
}

Patches::Reach Patches::reach(int axis, Index tap) const {
  const Index mirrored = geometry_.mirror_filter ? filter_size_[axis] - 1 - tap : tap;
  const Index input = mirrored * geometry_.dilation[axis] - geometry_.padding[axis];
  const Index offset = input * x_.strides[kFirstSpatialDim + axis];
  if (geometry_.padding[axis] == 0) return {{0, output_size_[axis]}, offset};
  const auto first_output_from = [&](Index limit) {
    return divide_up(std::max<Index>(limit - input, 0), geometry_.stride[axis]);
  };
  return {{first_output_from(0), first_output_from(x_.dims[kFirstSpatialDim + axis])}, offset};
}

Patches::Position Patches::position(Index column) const {
  Position result{};
  for (int axis = kWidth; axis >= kDepth; column /= output_size_[axis--]) {
    result.point[axis] = column % output_size_[axis];
  }
  result.image = column;
  return result;
}

// For one tap, the channels and a rectangle of outputs form a box in the image.
void Patches::visit_tap(const std::array<Reach, 3>& tap, const Position& start, Index columns,
                        Piece& piece, FunctionRef<const Piece&> visit) const {
  const Index width = output_size_[kWidth];
  const Index origin = piece.tensor.offset;
  const Index packed_origin = piece.packed.offset;
  auto [d, h, w] = start.point;
  Index image = start.image;
  for (Index done = 0; done < columns;) {
    // As many whole rows of this plane as are wanted, or else part of one.
    const Index wanted = columns - done;
    Index rows = w == 0 && wanted >= width ? output_size_[kHeight] - h : 1;
    if (rows > 1 && rows * width > wanted) rows = wanted / width;
    const Index length = std::min(width - w, wanted);
    const Range deep = overlap({d, d + 1}, tap[kDepth].outputs);
    const Range down = overlap({h, h + rows}, tap[kHeight].outputs);
    const Range across = overlap({w, w + length}, tap[kWidth].outputs);
    if (deep.size() > 0 && down.size() > 0 && across.size() > 0) {
      piece.box.rows = down.size();
      piece.box.columns = across.size();
      piece.tensor.offset = origin + image * x_.strides[0] + d * steps_[kDepth] +
                            down.begin * steps_[kHeight] + across.begin * steps_[kWidth];
      piece.packed.offset = packed_origin + done + (down.begin - h) * width + across.begin - w;
      visit(piece);
    }
    done += rows * length;
    w = 0;
    h += rows;
    if (h < output_size_[kHeight]) continue;
    h = 0;
    if (++d < output_size_[kDepth]) continue;
    d = 0;
    ++image;
  }
}

void Patches::for_each_piece(const Block& block, Index packed_stride,
                             FunctionRef<const Piece&> visit) const {
  const Position start = position(block.columns.begin);
  // The block may begin and end part of the way through a channel's taps.
  const Range channels{block.rows.begin / taps(), block.rows.end / taps()};
  const Range edges{block.rows.begin % taps(), block.rows.end % taps()};
  Index tap = 0;
  for (Index t = 0; t < filter_size_[kDepth]; ++t) {
    const Reach deep = reach(kDepth, t);
    for (Index r = 0; r < filter_size_[kHeight]; ++r) {
      const Reach down = reach(kHeight, r);
      for (Index s = 0; s < filter_size_[kWidth]; ++s, ++tap) {
        const Index channel = channels.begin + (tap < edges.begin ? 1 : 0);
        const Index count = channels.end + (tap < edges.end ? 1 : 0) - channel;
        if (count <= 0) continue;
        const Reach across = reach(kWidth, s);
        Piece piece{.box = {.planes = count},
                    .tensor = {channel * x_.strides[1] + deep.offset + down.offset + across.offset,
                               {x_.strides[1], steps_[kHeight], steps_[kWidth]}},
                    .packed = {(channel * taps() + tap - block.rows.begin) * packed_stride,
                               {taps() * packed_stride, output_size_[kWidth], 1}}};
        visit_tap({deep, down, across}, start, block.columns.size(), piece, visit);
      }
    }
  }
}

}  // namespace ferrule::cpu::kernels
