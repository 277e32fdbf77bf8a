#include "samples/mnist/files/ink.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace mnist {
namespace {

// With fewer pixels a side, detail cannot be told from noise.
constexpr int kLeastSideForNoise = 24;

// How a channel departs from its local mean. Ink is the rare, large departure, so the third moment
// says how clearly it shows and whether it is the lighter or the darker. Edges of shadows cancel.
struct Departure {
  double variance = 0;
  double third_moment = 0;
};

Departure measure_departure(const Plane& plane) {
  const Plane local = blur(plane, std::max(plane.width, plane.height) / 6 + 1);
  const auto count = static_cast<double>(plane.values.size());
  Departure departure;
  for (std::size_t i = 0; i < plane.values.size(); ++i) {
    const double difference = plane.values[i] - local.values[i];
    departure.variance += difference * difference / count;
    departure.third_moment += difference * difference * difference / count;
  }
  return departure;
}

bool has_light_ink(const Plane& plane, const Departure& departure) {
  if (std::abs(departure.third_moment) > 0.8 * std::pow(departure.variance, 1.5)) {
    return departure.third_moment > 0;
  }
  // Ink is not rare in a bold digit that is cropped close, but the corners are still bare.
  const int right = plane.width - 1;
  const int bottom = plane.height - 1;
  const float corners =
      mean({plane.at(0, 0), plane.at(right, 0), plane.at(0, bottom), plane.at(right, bottom)});
  return (corners + mean(border(plane))) / 2 < mean(plane.values);
}

// The picture as dark ink on light paper, with `backdrop` behind what is transparent.
Plane as_dark_on_light(const Picture& picture, float backdrop) {
  const auto channel = [&](auto read) {
    return map(picture, [&](const Colour& c) { return read(c) + backdrop * (1 - c.alpha / 255); });
  };
  Plane best = channel([](const Colour& c) { return c.luma(); });
  Departure departure = measure_departure(best);
  // Brightness sees inks of all colours, so one channel must show twice its contrast to be chosen.
  double to_beat = 8 * std::abs(departure.third_moment);
  for (const auto member : {&Colour::red, &Colour::green, &Colour::blue}) {
    Plane plane = channel([&](const Colour& c) { return c.*member; });
    const Departure candidate = measure_departure(plane);
    if (std::abs(candidate.third_moment) <= to_beat) continue;
    to_beat = std::abs(candidate.third_moment);
    departure = candidate;
    best = std::move(plane);
  }
  if (!has_light_ink(best, departure)) return best;
  return map(best, [](float value) { return 255 - value; });
}

Plane without_grain(Plane plane) {
  if (std::min(plane.width, plane.height) < 4 * kLeastSideForNoise) return plane;
  Plane smooth = blur(plane, 1);
  std::vector<float> grain(plane.values.size());
  for (std::size_t i = 0; i < grain.size(); ++i) {
    grain[i] = std::abs(plane.values[i] - smooth.values[i]);
  }
  return quantile(std::move(grain), 0.5) > 1 ? std::move(smooth) : std::move(plane);
}

// Compares each pixel with the paper around it, which is what remains when strokes are filled in.
std::optional<Strokes> find_on_paper(const Plane& grey, bool has_margins) {
  const int shorter = std::min(grey.width, grey.height);
  const int longer = std::max(grey.width, grey.height);
  const int radius =
      has_margins ? std::min(longer / 5, shorter) + 1 : std::min(longer, 4 * shorter);
  const Plane paper = fill_valleys(grey, radius, has_margins);
  const float usual = std::max(mean(paper.values), 1.0F);
  Plane ink(grey.width, grey.height);
  for (std::size_t i = 0; i < ink.values.size(); ++i) {
    // Shade dims ink and paper alike.
    const float light = std::max(paper.values[i] / usual, 0.5F);
    ink.values[i] = (paper.values[i] - grey.values[i]) / light;
  }
  if (shorter < kLeastSideForNoise) return pick_strokes(ink, kLeastContrast);
  // The lowest third is bare paper. Were its noise normal, these would lie one deviation apart.
  const float level = quantile(ink.values, 0.33);
  const float deviation = level - quantile(ink.values, 0.075);
  for (float& value : ink.values) value -= level + 0.44F * deviation;
  return pick_strokes(ink, std::max(kLeastContrast, 5 * deviation));
}

std::optional<Strokes> find_by_colour(const Picture& picture, float backdrop) {
  const Plane grey = without_grain(as_dark_on_light(picture, backdrop));
  std::optional<Strokes> strokes = find_on_paper(grey, true);
  if (!strokes) return strokes;
  // In a close crop, a stroke along an edge passes for a dark margin, so look again without any.
  const Box& box = strokes->box;
  const int slack = std::max(grey.width, grey.height) / 50;
  const int edges_reached = static_cast<int>(box.left <= slack) +
                            static_cast<int>(box.top <= slack) +
                            static_cast<int>(box.right >= grey.width - slack) +
                            static_cast<int>(box.bottom >= grey.height - slack);
  const bool close_crop = edges_reached >= 2 && 2 * box.size() > std::max(grey.width, grey.height);
  return close_crop ? find_on_paper(grey, false) : strokes;
}

}  // namespace

std::optional<Strokes> find_ink(const Picture& picture) {
  const Plane alpha = map(picture, [](const Colour& c) { return c.alpha; });
  const float most = maximum(alpha);
  const float least = quantile(alpha.values, 0);
  if (most < kLeastContrast) return std::nullopt;

  std::vector<float> visible;
  for (const Colour& c : picture.values) {
    if (c.alpha >= most / 2) visible.push_back(c.luma() * 255 / c.alpha);
  }
  // What is visible is either a sheet with the digit on it or the digit itself, of any colour.
  const Box box = bounds(alpha, most / 2);
  const auto count = static_cast<double>(visible.size());
  if (count > 0.7 * box.width() * box.height()) {
    std::optional<Strokes> strokes = find_by_colour(picture, quantile(std::move(visible), 0.5));
    if (strokes || count > 0.9 * static_cast<double>(alpha.values.size())) return strokes;
  }
  return pick_strokes(map(alpha, [&](float value) { return value - least; }), kLeastContrast);
}

}  // namespace mnist
