#pragma once

#include <cstdint>
#include <vector>

#include "samples/io/picture.h"

namespace mnist {

// One number a pixel, and the filters that finding a digit needs.
using Plane = io::Grid<float>;

// Right and bottom are exclusive. A default box is empty.
struct Box {
  int left = INT32_MAX / 2;
  int top = INT32_MAX / 2;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] int width() const { return right - left; }
  [[nodiscard]] int height() const { return bottom - top; }
  [[nodiscard]] int size() const { return width() > height() ? width() : height(); }
  void include(const Box& other);
  // The distance between the boxes, along the axis where it is larger.
  [[nodiscard]] int gap_to(const Box& other) const;
};

template <class Value, class Function>
Plane map(const io::Grid<Value>& grid, Function function) {
  Plane result(grid.width, grid.height);
  for (std::size_t i = 0; i < grid.values.size(); ++i) result.values[i] = function(grid.values[i]);
  return result;
}

float quantile(std::vector<float> values, double share);
float mean(const std::vector<float>& values);
float maximum(const Plane& plane);
std::vector<float> border(const Plane& plane);

// The box around the values of at least `level`.
Box bounds(const Plane& plane, float level);

// The box may reach beyond the plane, where values are 0.
Plane crop(const Plane& plane, const Box& box);

// The mean over a square around each pixel.
Plane blur(const Plane& plane, int radius);

// Fills the valleys that a square of this radius does not fit into (a morphological closing).
// `extend` continues the edges outwards, so that slopes and wide dark margins are no valleys.
Plane fill_valleys(const Plane& plane, int radius, bool extend);

// Scales until the longer side is `side`, by averaging over areas or by linear interpolation.
Plane fit(const Plane& plane, int side);

}  // namespace mnist
