#include "samples/io/picture.h"

#include <algorithm>
#include <string>
#include <utility>

namespace io {
namespace {

int halvings_needed(std::int64_t width, std::int64_t height) {
  Canvas::require_size(width, height);
  int count = 0;
  while ((width * height >> (2 * count)) > Canvas::kKeptPixels) ++count;
  return count;
}

}  // namespace

void Canvas::require_size(std::int64_t width, std::int64_t height) {
  const std::string claim =
      "the header claims " + std::to_string(width) + "x" + std::to_string(height) + " pixels";
  if (width <= 0 || height <= 0) throw ImageError(claim + ", which is no image");
  if (width > kMaxSide || height > kMaxSide || width * height > kMaxPixels) {
    throw ImageError(claim + "; the limit is " + std::to_string(kMaxPixels) + " in all and " +
                     std::to_string(kMaxSide) + " a side");
  }
}

Canvas::Canvas(std::int64_t width, std::int64_t height)
    : shift_(halvings_needed(width, height)),
      width_(static_cast<int>(width)),
      height_(static_cast<int>(height)),
      sums_(((width_ - 1) >> shift_) + 1, ((height_ - 1) >> shift_) + 1) {}

Picture Canvas::finish() && {
  const int cell = 1 << shift_;
  for (int y = 0; y < sums_.height; ++y) {
    for (int x = 0; x < sums_.width; ++x) {
      const auto count = static_cast<float>(std::min(cell, width_ - x * cell) *
                                            std::min(cell, height_ - y * cell));
      Colour& sum = sums_.at(x, y);
      sum = {sum.red / count, sum.green / count, sum.blue / count, sum.alpha / count};
    }
  }
  return std::move(sums_);
}

}  // namespace io
