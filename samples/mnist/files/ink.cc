#include "samples/mnist/files/ink.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace mnist {
namespace {

// With fewer pixels a side, detail cannot be told from noise.
constexpr int kLeastSideForNoise = 24;
// Light and polarity are judged at this size.
constexpr int kSurveySide = 256;
// In a photo, uneven light leaves traces that are stronger than kLeastContrast.
constexpr float kLeastContrastInPhoto = 20;
// Few pens are this wide, as a share of the digit's size.
constexpr double kBlobWidth = 0.22;

int longer_side(const Plane& plane) { return std::max(plane.width, plane.height); }

// How a plane departs from its local mean. Ink is the rare, large departure, so the third moment
// says how clearly it shows and whether it is the lighter or the darker. Edges of shadows cancel.
struct Departure {
  double third_moment;
  double skewness;
};

Departure measure_departure(const Plane& plane, int radius) {
  const Plane local = blur(plane, radius);
  double squares = 0;
  double cubes = 0;
  for (std::size_t i = 0; i < plane.values.size(); ++i) {
    const double difference = plane.values[i] - local.values[i];
    squares += difference * difference;
    cubes += difference * difference * difference;
  }
  const auto count = static_cast<double>(plane.values.size());
  return {cubes / count, cubes / count / std::pow(squares / count + 1e-3, 1.5)};
}

Plane survey(const Plane& plane) {
  return longer_side(plane) > kSurveySide ? fit(plane, kSurveySide) : plane;
}

double ink_visibility(const Plane& plane) {
  const Plane small = survey(plane);
  return std::abs(measure_departure(small, longer_side(small) / 6 + 1).third_moment);
}

bool has_light_ink(const Plane& plane, bool is_photo) {
  // Bold strokes show against wide surroundings, and thin ones among shadows against narrow ones.
  const double wide = measure_departure(plane, longer_side(plane) / 6 + 1).skewness;
  const double narrow = measure_departure(plane, longer_side(plane) / 40 + 1).skewness;
  if (std::abs(wide) > 0.8 || std::abs(narrow) > 2) return wide + narrow > 0;
  if (is_photo) return false;  // It is most likely of paper.
  // Ink is not rare in a bold digit that is cropped close, but the corners are still bare.
  const int right = plane.width - 1;
  const int bottom = plane.height - 1;
  const float corners =
      mean({plane.at(0, 0), plane.at(right, 0), plane.at(0, bottom), plane.at(right, bottom)});
  return (corners + mean(border(plane))) / 2 < mean(plane.values);
}

// The channel that shows the ink best, with `backdrop` behind what is transparent.
Plane clearest_channel(const io::Picture& picture, float backdrop) {
  const auto channel = [&](auto read) {
    return map(picture,
               [&](const io::Colour& c) { return read(c) + backdrop * (1 - c.alpha / 255); });
  };
  Plane best = channel([](const io::Colour& c) { return c.luma(); });
  // Brightness sees inks of all colours, so one channel must show twice its contrast to be chosen.
  double to_beat = 8 * ink_visibility(best);
  for (const auto member : {&io::Colour::red, &io::Colour::green, &io::Colour::blue}) {
    Plane plane = channel([&](const io::Colour& c) { return c.*member; });
    if (const double visibility = ink_visibility(plane); visibility > to_beat) {
      to_beat = visibility;
      best = std::move(plane);
    }
  }
  return best;
}

struct Sheet {
  Plane grey;
  float grain;  // How far a pixel usually was from the mean of its neighbours.

  [[nodiscard]] bool is_photo() const { return grain > 0.7F; }
};

Sheet smooth_grain(Plane plane) {
  const int shorter = std::min(plane.width, plane.height);
  if (shorter < kLeastSideForNoise) return {std::move(plane), 0};
  Plane smooth = blur(plane, 1);
  std::vector<float> differences(plane.values.size());
  for (std::size_t i = 0; i < differences.size(); ++i) {
    differences[i] = std::abs(plane.values[i] - smooth.values[i]);
  }
  // Soft edges may fill half of a close crop, so the median is inferred from the calmest quarter.
  Sheet sheet{std::move(plane), 2.1F * quantile(std::move(differences), 0.25)};
  if (sheet.is_photo() && shorter >= 4 * kLeastSideForNoise) sheet.grey = std::move(smooth);
  return sheet;
}

// Compares each pixel with the paper around it, which is what remains when strokes are filled in.
std::optional<Strokes> find_on_paper(const Sheet& sheet, bool has_margins) {
  const Plane& grey = sheet.grey;
  const int shorter = std::min(grey.width, grey.height);
  const int radius = std::min(longer_side(grey) / (has_margins ? 5 : 3), 2 * shorter) + 1;
  const Plane paper = fill_valleys(grey, radius, has_margins);
  const float usual = std::max(mean(paper.values), 1.0F);
  Plane ink(grey.width, grey.height);
  for (std::size_t i = 0; i < ink.values.size(); ++i) {
    // Shade dims ink and paper alike.
    const float light = std::max(paper.values[i] / usual, 0.5F);
    ink.values[i] = (paper.values[i] - grey.values[i]) / light;
  }
  if (shorter < kLeastSideForNoise) return pick_strokes(ink, kLeastContrast);
  // On bare paper with normal noise, these quantiles lie one deviation apart, and the lower one
  // 1.44 below the mean. Where ink covers most of the paper, the grain bounds the estimate.
  const float low = quantile(ink.values, 0.075);
  const float deviation = std::min(quantile(ink.values, 0.33) - low, 2 + 1.5F * sheet.grain);
  for (float& value : ink.values) value -= low + 1.44F * deviation;
  const float least = sheet.is_photo() ? kLeastContrastInPhoto : kLeastContrast;
  return pick_strokes(ink, std::max(least, 5 * deviation));
}

// A stroke has lighter paper on both sides. The edge of a sheet or of a shadow has it on one.
bool is_edge(const Plane& grey, const Strokes& strokes) {
  const auto& [box, coverage, width] = strokes;
  const int reach = static_cast<int>(width * box.size()) + 3;
  const auto at = [&](int x, int y) {
    return grey.at(std::clamp(x, 0, grey.width - 1), std::clamp(y, 0, grey.height - 1));
  };
  const auto lies_between_paper = [&](int x, int y) {
    const auto lower_side = [&](int dx, int dy) {
      return std::min(at(x + dx, y + dy), at(x - dx, y - dy));
    };
    const float paper = std::max({lower_side(reach, 0), lower_side(0, reach),
                                  lower_side(reach, reach), lower_side(reach, -reach)});
    return paper - at(x, y) > kLeastContrast;
  };
  double votes = 0;
  for (int y = box.top; y < box.bottom; ++y) {
    for (int x = box.left; x < box.right; ++x) {
      const float ink = coverage.at(x - box.left, y - box.top);
      votes += lies_between_paper(x, y) ? -ink : ink;
    }
  }
  return votes > 0;
}

std::optional<Strokes> find_dark_ink(const Sheet& sheet) {
  std::optional<Strokes> strokes = find_on_paper(sheet, true);
  if (!strokes) return strokes;
  // In a close crop, a stroke along an edge passes for a dark margin, so look again without any.
  const Box& box = strokes->box;
  const int side = longer_side(sheet.grey);
  const int margin =
      std::min({box.left, box.top, sheet.grey.width - box.right, sheet.grey.height - box.bottom});
  const bool close_crop = margin <= side / 50 && box.size() > side * 3 / 5;
  if (close_crop) return find_on_paper(sheet, false);
  if (sheet.is_photo() && is_edge(sheet.grey, *strokes)) return std::nullopt;
  return strokes;
}

// Whether it may be the sheet that the digit is on: too wide for a pen, or solid all round its box.
bool may_be_sheet(const Strokes& strokes) {
  return strokes.width >= kBlobWidth ||
         quantile(border(strokes.coverage), 0.1) > maximum(strokes.coverage) / 2;
}

std::optional<Strokes> find_by_colour(const io::Picture& picture, float backdrop) {
  Sheet sheet = smooth_grain(clearest_channel(picture, backdrop));
  const auto invert = [&] {
    for (float& value : sheet.grey.values) value = 255 - value;
  };
  if (has_light_ink(survey(sheet.grey), sheet.is_photo())) invert();
  std::optional<Strokes> strokes = find_dark_ink(sheet);
  if (strokes ? !may_be_sheet(*strokes) : sheet.is_photo()) return strokes;
  // The guess may have been wrong: a blob may be the paper itself, lying on a dark table.
  invert();
  std::optional<Strokes> opposite = find_dark_ink(sheet);
  const bool better = opposite && opposite->width < kBlobWidth &&
                      (!strokes || opposite->box.size() < strokes->box.size());
  return better ? opposite : strokes;
}

}  // namespace

std::optional<Strokes> find_ink(const io::Picture& picture) {
  const Plane alpha = map(picture, [](const io::Colour& c) { return c.alpha; });
  const float most = maximum(alpha);
  const float least = quantile(alpha.values, 0);
  if (most < kLeastContrast) return std::nullopt;

  std::vector<float> visible;
  for (const io::Colour& c : picture.values) {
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
