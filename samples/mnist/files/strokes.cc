#include "samples/mnist/files/strokes.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace mnist {
namespace {

// As shares of the pen's full strength: where a stroke ends, and where its soft edge does.
constexpr float kStrokeLevel = 0.35F;
constexpr float kFringeLevel = 0.1F;

constexpr std::size_t kMaxMarks = 256;

struct Point {
  int x;
  int y;
};

// Ink that hangs together.
struct Mark {
  std::vector<Point> points;
  Box box;
  double weight = 0;
};

template <class Visit>
void for_each_neighbour(const Plane& plane, Point point, Visit visit) {
  for (int y = std::max(point.y - 1, 0); y < std::min(point.y + 2, plane.height); ++y) {
    for (int x = std::max(point.x - 1, 0); x < std::min(point.x + 2, plane.width); ++x) visit(x, y);
  }
}

// Takes the mark at `start` off the plane.
Mark lift_mark(Plane& ink, Point start, float level) {
  Mark mark;
  const auto lift = [&](int x, int y) {
    if (ink.at(x, y) <= level) return;
    const double strength = std::exchange(ink.at(x, y), 0.0F);
    mark.points.push_back({x, y});
    mark.box.include({x, y, x + 1, y + 1});
    mark.weight += strength * strength;
  };
  lift(start.x, start.y);
  for (std::size_t done = 0; done < mark.points.size();) {
    for_each_neighbour(ink, mark.points[done++], lift);
  }
  // Length counts too, or a fat blot would outweigh a thin line.
  mark.weight *= mark.box.size();
  return mark;
}

// The weightiest marks, in order.
std::vector<Mark> find_marks(Plane ink, float level) {
  std::vector<Mark> marks;
  for (int y = 0; y < ink.height; ++y) {
    for (int x = 0; x < ink.width; ++x) {
      if (ink.at(x, y) <= level) continue;
      Mark mark = lift_mark(ink, {x, y}, level);
      const auto place = std::partition_point(marks.begin(), marks.end(), [&](const Mark& other) {
        return other.weight >= mark.weight;
      });
      marks.insert(place, std::move(mark));
      if (marks.size() > kMaxMarks) marks.pop_back();
    }
  }
  return marks;
}

// A high quantile that favours strong ink, so that faint lines which touch the mark do not count.
float pen_strength(const Plane& ink, const Mark& mark) {
  std::vector<float> values;
  values.reserve(mark.points.size());
  for (const auto [x, y] : mark.points) values.push_back(ink.at(x, y));
  const float faint = quantile(values, 0.99) / 2;
  std::erase_if(values, [&](float value) { return value < faint; });
  return quantile(std::move(values), 0.75);
}

// Joins to the first mark those that are part of the same digit, such as the loose bar of a 5. The
// smaller a mark is, the nearer it must be.
Mark gather_digit(std::vector<Mark> marks) {
  Mark digit = std::exchange(marks.front(), {});
  const int first_size = digit.box.size();
  const std::size_t first_area = digit.points.size();
  for (bool grew = true; grew;) {
    grew = false;
    for (Mark& mark : marks) {
      const bool speck = mark.points.size() * 30 < first_area || mark.box.size() * 10 < first_size;
      const int reach = std::min(mark.box.size(), digit.box.size() / 2);
      if (mark.points.empty() || speck || digit.box.gap_to(mark.box) > reach) continue;
      digit.points.insert(digit.points.end(), mark.points.begin(), mark.points.end());
      digit.box.include(mark.box);
      mark = {};
      grew = true;
    }
  }
  return digit;
}

// A stroke's area is its width times half its outline.
double stroke_width(const Plane& coverage) {
  const Plane padded = crop(coverage, {-1, -1, coverage.width + 1, coverage.height + 1});
  double area = 0;
  double outline = 0;
  for (int y = 0; y + 1 < padded.height; ++y) {
    for (int x = 0; x + 1 < padded.width; ++x) {
      const float here = padded.at(x, y);
      area += here;
      outline += std::hypot(padded.at(x + 1, y) - here, padded.at(x, y + 1) - here);
    }
  }
  return 2 * area / outline / std::max(coverage.width, coverage.height);
}

}  // namespace

std::optional<Strokes> pick_strokes(const Plane& ink, float noise) {
  const std::vector<Mark> candidates = find_marks(ink, noise);
  if (candidates.empty()) return std::nullopt;
  const float pen = pen_strength(ink, candidates.front());
  const Mark digit = gather_digit(find_marks(ink, std::max(kStrokeLevel * pen, noise * 0.6F)));

  const Box& box = digit.box;
  const int side = std::max(ink.width, ink.height);
  if (box.size() < std::max(std::min(6, side / 3), side / 100)) return std::nullopt;

  Plane coverage(box.width(), box.height());
  for (const Point point : digit.points) {
    for_each_neighbour(ink, point, [&](int x, int y) {
      if (x < box.left || x >= box.right || y < box.top || y >= box.bottom) return;
      coverage.at(x - box.left, y - box.top) =
          std::clamp((ink.at(x, y) / pen - kFringeLevel) / (1 - 2 * kFringeLevel), 0.0F, 1.0F);
    });
  }
  const double width = stroke_width(coverage);
  return Strokes{box, std::move(coverage), width};
}

}  // namespace mnist
