#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "cpu/reference/loops.h"
#include "cpu/reference/reference.h"

namespace ferrule::cpu::reference {
namespace {

// The inputs of one output, without the padding.
struct Window {
  Point begin{};
  Point end{};
  // What an average divides by.
  double cells = 1;
};

Window window_of(const Pooling& pooling, const Layout& x, const Point& output) {
  const Point size = spatial_dims(x);
  const bool count_padding = pooling.kind == PoolingKind::average_with_padding;
  Window window;
  for (int axis = 0; axis < 3; ++axis) {
    const Index start = output[axis] * pooling.stride[axis] - pooling.padding[axis];
    window.begin[axis] = std::clamp<Index>(start, 0, size[axis]);
    window.end[axis] = std::clamp<Index>(start + pooling.window[axis], 0, size[axis]);
    const Index inside = window.end[axis] - window.begin[axis];
    window.cells *= static_cast<double>(count_padding ? pooling.window[axis] : inside);
  }
  return window;
}

// Nothing if the window holds only padding, and NaNs that do not propagate.
template <class T>
std::optional<Point> first_maximum(const Pooling& pooling, const Tensor<const T>& x, Index n,
                                   Index c, const Window& window) {
  std::optional<Point> winner;
  T maximum = 0;
  for_each_point(window.begin, window.end, [&](const Point& input) {
    const T value = at(x, n, c, input);
    const bool wins = std::isnan(value) ? pooling.propagate_nan && !std::isnan(maximum)
                                        : !winner || value > maximum;
    if (wins) {
      winner = input;
      maximum = value;
    }
  });
  return winner;
}

}  // namespace

template <class T>
void run(const Forward<Pooling, T>& p) {
  for_each_element(p.y.layout, [&](Index n, Index c, const Point& output) {
    const Window window = window_of(p.layer, p.x.layout, output);
    double result = 0;
    if (p.layer.kind == PoolingKind::max) {
      const auto winner = first_maximum(p.layer, p.x, n, c, window);
      result = winner ? at(p.x, n, c, *winner) : -std::numeric_limits<double>::infinity();
    } else if (window.cells > 0) {
      for_each_point(window.begin, window.end,
                     [&](const Point& input) { result += at(p.x, n, c, input); });
      result /= window.cells;
    }
    store(at(p.y, n, c, output), result, p.blend);
  });
}

template <class T>
void run(const Backward<Pooling, T>& p) {
  // Windows may overlap, so a channel's gradient is gathered here before any of it is stored.
  const Point size = spatial_dims(p.dx.layout);
  std::vector<double> channel(size[0] * size[1] * size[2]);
  const auto gradient = [&](const Point& input) -> double& {
    return channel[(input[0] * size[1] + input[1]) * size[2] + input[2]];
  };

  for (Index n = 0; n < p.dx.layout.dims[0]; ++n) {
    for (Index c = 0; c < p.dx.layout.dims[1]; ++c) {
      std::ranges::fill(channel, 0.0);
      for_each_point({}, spatial_dims(p.dy.layout), [&](const Point& output) {
        const Window window = window_of(p.layer, p.dx.layout, output);
        const double dy = at(p.dy, n, c, output);
        if (p.layer.kind != PoolingKind::max) {
          for_each_point(window.begin, window.end,
                         [&](const Point& input) { gradient(input) += dy / window.cells; });
        } else if (const auto winner = first_maximum(p.layer, p.x, n, c, window)) {
          gradient(*winner) += dy;
        }
      });
      for_each_point({}, size, [&](const Point& input) {
        store(at(p.dx, n, c, input), gradient(input), p.blend);
      });
    }
  }
}

template void run(const Forward<Pooling, float>&);
template void run(const Forward<Pooling, double>&);
template void run(const Backward<Pooling, float>&);
template void run(const Backward<Pooling, double>&);

}  // namespace ferrule::cpu::reference
