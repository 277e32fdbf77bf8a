#pragma once

#include <array>

#include "cpu/problems/tensor.h"

// The few words that all the reference loops are written in.
namespace ferrule::cpu::reference {

// One coordinate for each dim of a tensor.
using Position = std::array<Index, kMaxRank>;

// Depth, row and column within one channel of an N, C, D, H, W tensor.
using Point = std::array<Index, 3>;

template <class T>
T& at(const Tensor<T>& tensor, const Position& position) {
  Index offset = 0;
  for (int axis = 0; axis < tensor.layout.rank; ++axis) {
    offset += position[axis] * tensor.layout.strides[axis];
  }
  return tensor.data[offset];
}

template <class T>
T& at(const Tensor<T>& tensor, Index image, Index channel, const Point& point) {
  const auto& strides = tensor.layout.strides;
  return tensor.data[image * strides[0] + channel * strides[1] + point[0] * strides[2] +
                     point[1] * strides[3] + point[2] * strides[4]];
}

inline Point spatial_dims(const Layout& layout) {
  return {layout.dims[2], layout.dims[3], layout.dims[4]};
}

// Visits every position that agrees with `position` outside the axes from `first` up to `last`.
template <class Visit>
void for_each_position_along(const Layout& layout, int first, int last, Position position,
                             Visit visit) {
  int axis = 0;
  do {
    visit(position);
    for (axis = last - 1; axis >= first && ++position[axis] == layout.dims[axis]; --axis) {
      position[axis] = 0;
    }
  } while (axis >= first);
}

template <class Visit>
void for_each_position(const Layout& layout, Visit visit) {
  for_each_position_along(layout, 0, layout.rank, Position{}, visit);
}

// Visits the box from `begin` up to `end` in scan order.
template <class Visit>
void for_each_point(const Point& begin, const Point& end, Visit visit) {
  for (Index depth = begin[0]; depth < end[0]; ++depth) {
    for (Index row = begin[1]; row < end[1]; ++row) {
      for (Index column = begin[2]; column < end[2]; ++column) visit(Point{depth, row, column});
    }
  }
}

// Visits every point of every channel of every image of an N, C, D, H, W tensor.
template <class Visit>
void for_each_element(const Layout& layout, Visit visit) {
  for (Index image = 0; image < layout.dims[0]; ++image) {
    for (Index channel = 0; channel < layout.dims[1]; ++channel) {
      for_each_point({}, spatial_dims(layout),
                     [&](const Point& point) { visit(image, channel, point); });
    }
  }
}

template <class T>
void store(T& output, double result, const Blend<T>& blend) {
  // With beta 0, the output may hold NaNs, so it must not be read.
  const double kept = blend.beta == 0 ? 0.0 : double{blend.beta} * output;
  output = static_cast<T>(blend.alpha * result + kept);
}

}  // namespace ferrule::cpu::reference
