#include "samples/mnist/files/normalise.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "samples/mnist/files/ink.h"
#include "samples/mnist/files/plane.h"

namespace mnist {
namespace {

constexpr int kFittedSide = 20;
// The usual width of a stroke in MNIST, as a share of the digit's size.
constexpr double kStrokeWidth = 0.11;
// Strokes are thickened at this size, where that is both smooth and quick.
constexpr int kWorkingSide = 120;

bool is_ready(const io::Picture& picture, const Plane& on_black) {
  if (picture.width != kSide || picture.height != kSide) return false;
  const float background = quantile(border(on_black), 0.5);
  const float lighter = maximum(on_black) - background;
  const float darker = background - quantile(on_black.values, 0);
  if (background >= 128 || lighter <= darker || lighter < kLeastContrast) return false;
  // Blue ink has almost no brightness, however strong it is.
  const Plane blue = map(picture, [](const io::Colour& c) { return c.blue; });
  if (maximum(on_black) < maximum(blue) / 4) return false;
  // On transparency, only ink that is light throughout shows on black as it should.
  const Plane alpha = map(picture, [](const io::Colour& c) { return c.alpha; });
  if (quantile(border(alpha), 0.5) >= 128) return true;
  return mean(on_black.values) >= 0.75F * mean(alpha.values);
}

// Retraces the strokes with a round pen of MNIST's width.
Plane thicken(const Plane& coverage, double width) {
  // Shrinking fades a line that is thinner than a pixel, so the level must fall with its width.
  const Plane line = fit(coverage, kWorkingSide);
  const double pixels_wide = width * kWorkingSide;
  const double level = std::min(0.4, 0.3 * pixels_wide) * maximum(coverage);
  const double radius =
      std::max(0.0, (kStrokeWidth * kWorkingSide - std::max(pixels_wide, 1.5)) / 2) /
      (1 - kStrokeWidth);
  const int reach = static_cast<int>(radius);
  Plane thick(line.width + 2 * reach, line.height + 2 * reach);
  for (int y = 0; y < line.height; ++y) {
    for (int x = 0; x < line.width; ++x) {
      if (line.at(x, y) < level) continue;
      for (int dy = -reach; dy <= reach; ++dy) {
        const int half = static_cast<int>(std::sqrt(radius * radius - dy * dy));
        std::fill_n(&thick.at(x + reach - half, y + reach + dy), 2 * half + 1, 1.0F);
      }
    }
  }
  return maximum(thick) > 0 ? crop(thick, bounds(thick, 1)) : coverage;
}

// Moves by whole pixels, as MNIST did, and never so far that ink is lost.
Plane centre_by_mass(const Plane& plane) {
  double mass = 0;
  double x_moment = 0;
  double y_moment = 0;
  for (int y = 0; y < plane.height; ++y) {
    for (int x = 0; x < plane.width; ++x) {
      const double ink = plane.at(x, y);
      mass += ink;
      x_moment += ink * x;
      y_moment += ink * y;
    }
  }
  const auto start = [&](double moment, int length) {
    return std::clamp(static_cast<int>(std::lround(moment / mass)) - kSide / 2, length - kSide, 0);
  };
  const int left = start(x_moment, plane.width);
  const int top = start(y_moment, plane.height);
  return crop(plane, {left, top, left + kSide, top + kSide});
}

Digit to_digit(const Plane& plane, float gain) {
  Digit digit{};
  std::transform(plane.values.begin(), plane.values.end(), digit.begin(),
                 [&](float value) { return static_cast<std::uint8_t>(std::lround(value * gain)); });
  return digit;
}

}  // namespace

Digit normalise(const io::Picture& picture) {
  const Plane on_black = map(picture, [](const io::Colour& c) { return c.luma(); });
  if (is_ready(picture, on_black)) return to_digit(on_black, 1);

  const std::optional<Strokes> strokes = find_ink(picture);
  if (!strokes) throw io::ImageError("the image is blank: no digit stands out from the background");
  const auto& [box, coverage, width] = *strokes;
  const Plane framed = centre_by_mass(
      fit(width < 0.8 * kStrokeWidth ? thicken(coverage, width) : coverage, kFittedSide));
  return to_digit(framed, 255 / maximum(framed));
}

}  // namespace mnist
