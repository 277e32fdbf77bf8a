#pragma once

#include <optional>

#include "samples/mnist/files/plane.h"

namespace mnist {

// A digit apart from its surroundings.
struct Strokes {
  Box box;
  Plane coverage;  // Of the box, from 0 to 1.
  double width;    // Of a stroke, as a share of the box's size.
};

// Picks the digit out of a plane that says how far each pixel is from the background, and leaves
// out specks and stray marks. Nothing at or below `noise` is ink.
std::optional<Strokes> pick_strokes(const Plane& ink, float noise);

}  // namespace mnist
