#include "samples/mnist/files/plane.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

namespace mnist {
namespace {

using Line = std::vector<float>;

// Filters each row into `length` values and transposes, so that two calls treat both axes.
template <class Filter>
Plane filter_rows(const Plane& plane, int length, Filter filter) {
  Plane result(plane.height, length);
  for (int y = 0; y < plane.height; ++y) {
    const Line line = filter(std::span(&plane.at(0, y), plane.width), length);
    for (int x = 0; x < length; ++x) result.at(y, x) = line[x];
  }
  return result;
}

template <class Filter>
Plane filter_both_axes(const Plane& plane, int width, int height, Filter filter) {
  return filter_rows(filter_rows(plane, width, filter), height, filter);
}

// For each of `length` windows, the value that `order` puts first. Window i is [first + i,
// first + i + 2 * radius], and the line's ends continue outwards.
template <class Order>
Line window_extremes(std::span<const float> line, int length, int first, int radius, Order order) {
  const int window = 2 * radius + 1;
  Line extremes(length + window - 1);
  for (int i = 0; i < std::ssize(extremes); ++i) {
    extremes[i] = line[std::clamp(first + i, 0, static_cast<int>(line.size()) - 1)];
  }
  // Each round doubles, at most, the stretch that a value stands for.
  for (int covered = 1; covered < window;) {
    const int step = std::min(covered, window - covered);
    for (std::size_t i = 0; i + step < extremes.size(); ++i) {
      extremes[i] = std::min(extremes[i], extremes[i + step], order);
    }
    covered += step;
  }
  return extremes;
}

// The mean of the line over `width` pixels around each of `length` evenly spread points.
Line window_means(std::span<const float> line, int length, double width) {
  std::vector<double> sums(line.size() + 1);
  for (std::size_t i = 0; i < line.size(); ++i) sums[i + 1] = sums[i] + line[i];
  const auto sum_to = [&](double position) {
    const std::size_t whole = std::min(static_cast<std::size_t>(position), line.size() - 1);
    return sums[whole] + (position - static_cast<double>(whole)) * line[whole];
  };
  const auto size = static_cast<double>(line.size());
  Line means(length);
  for (int i = 0; i < length; ++i) {
    const double centre = (i + 0.5) * size / length;
    const double from = std::max(centre - width / 2, 0.0);
    const double to = std::min(centre + width / 2, size);
    means[i] = static_cast<float>((sum_to(to) - sum_to(from)) / (to - from));
  }
  return means;
}

}  // namespace

void Box::include(const Box& other) {
  *this = {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
           std::max(bottom, other.bottom)};
}

int Box::gap_to(const Box& other) const {
  return std::max(
      {0, other.left - right, left - other.right, other.top - bottom, top - other.bottom});
}

float quantile(std::vector<float> values, double share) {
  const auto place =
      values.begin() + std::lround(share * static_cast<double>(std::ssize(values) - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

float mean(const std::vector<float>& values) {
  return static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0) /
                            static_cast<double>(values.size()));
}

float maximum(const Plane& plane) {
  return *std::max_element(plane.values.begin(), plane.values.end());
}

std::vector<float> border(const Plane& plane) {
  std::vector<float> values;
  for (int x = 0; x < plane.width; ++x) {
    values.insert(values.end(), {plane.at(x, 0), plane.at(x, plane.height - 1)});
  }
  for (int y = 0; y < plane.height; ++y) {
    values.insert(values.end(), {plane.at(0, y), plane.at(plane.width - 1, y)});
  }
  return values;
}

Box bounds(const Plane& plane, float level) {
  Box box;
  for (int y = 0; y < plane.height; ++y) {
    for (int x = 0; x < plane.width; ++x) {
      if (plane.at(x, y) >= level) box.include({x, y, x + 1, y + 1});
    }
  }
  return box;
}

Plane crop(const Plane& plane, const Box& box) {
  Plane result(box.width(), box.height());
  for (int y = std::max(box.top, 0); y < std::min(box.bottom, plane.height); ++y) {
    for (int x = std::max(box.left, 0); x < std::min(box.right, plane.width); ++x) {
      result.at(x - box.left, y - box.top) = plane.at(x, y);
    }
  }
  return result;
}

Plane blur(const Plane& plane, int radius) {
  return filter_both_axes(plane, plane.width, plane.height, [&](auto line, int length) {
    return window_means(line, length, 2 * radius + 1);
  });
}

Plane fill_valleys(const Plane& plane, int radius, bool extend) {
  const int margin = extend ? radius : 0;
  const Plane peaks = filter_both_axes(
      plane, plane.width + 2 * margin, plane.height + 2 * margin, [&](auto line, int length) {
        return window_extremes(line, length, -margin - radius, radius, std::greater());
      });
  return filter_both_axes(peaks, plane.width, plane.height, [&](auto line, int length) {
    return window_extremes(line, length, margin - radius, radius, std::less());
  });
}

Plane fit(const Plane& plane, int side) {
  const double scale = static_cast<double>(side) / std::max(plane.width, plane.height);
  const auto scaled = [&](int length) {
    return std::max(1, static_cast<int>(std::lround(length * scale)));
  };
  return filter_both_axes(
      plane, scaled(plane.width), scaled(plane.height), [](auto line, int length) {
        return window_means(line, length, std::max(1.0, static_cast<double>(line.size()) / length));
      });
}

}  // namespace mnist
