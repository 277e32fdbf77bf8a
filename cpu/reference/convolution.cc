#include <optional>

#include "cpu/reference/loops.h"
#include "cpu/reference/reference.h"

namespace ferrule::cpu::reference {
namespace {

// Which input meets which tap of the filter at which output. The three passes sum the same
// products, and differ only in which of the three they hold still.
class Wiring {
 public:
  Wiring(const ConvolutionGeometry& geometry, const Layout& x, const Layout& w, const Layout& y)
      : inputs_per_group(w.dims[1]),
        outputs_per_group(w.dims[0] / geometry.groups),
        input_size(spatial_dims(x)),
        filter_size(spatial_dims(w)),
        output_size(spatial_dims(y)),
        geometry_(geometry) {}

  // Nothing if the tap lies on padding.
  std::optional<Point> input_of(const Point& output, const Point& tap) const {
    Point input;
    for (int axis = 0; axis < 3; ++axis) {
      input[axis] = output[axis] * geometry_.stride[axis] + reach(tap, axis);
      if (input[axis] < 0 || input[axis] >= input_size[axis]) return std::nullopt;
    }
    return input;
  }

  // Nothing if the tap never lies on this input.
  std::optional<Point> output_of(const Point& input, const Point& tap) const {
    Point output;
    for (int axis = 0; axis < 3; ++axis) {
      const Index travelled = input[axis] - reach(tap, axis);
      if (travelled < 0 || travelled % geometry_.stride[axis] != 0) return std::nullopt;
      output[axis] = travelled / geometry_.stride[axis];
      if (output[axis] >= output_size[axis]) return std::nullopt;
    }
    return output;
  }

  Index inputs_per_group;
  Index outputs_per_group;
  Point input_size;
  Point filter_size;
  Point output_size;

 private:
  // Where a tap lies for the first output.
  Index reach(const Point& tap, int axis) const {
    const Index step = geometry_.mirror_filter ? filter_size[axis] - 1 - tap[axis] : tap[axis];
    return step * geometry_.dilation[axis] - geometry_.padding[axis];
  }

  ConvolutionGeometry geometry_;
};

}  // namespace

template <class T>
void run(const ConvolutionForward<T>& p) {
  const Wiring wiring(p.geometry, p.x.layout, p.w.layout, p.y.layout);
  for_each_element(p.y.layout, [&](Index n, Index k, const Point& output) {
    const Index first_c = k / wiring.outputs_per_group * wiring.inputs_per_group;
    double sum = 0;
    for_each_point({}, wiring.filter_size, [&](const Point& tap) {
      const auto input = wiring.input_of(output, tap);
      if (!input) return;
      for (Index c = 0; c < wiring.inputs_per_group; ++c) {
        sum += double{at(p.x, n, first_c + c, *input)} * at(p.w, k, c, tap);
      }
    });
    store(at(p.y, n, k, output), sum, p.blend);
  });
}

template <class T>
void run(const ConvolutionBackwardData<T>& p) {
  const Wiring wiring(p.geometry, p.dx.layout, p.w.layout, p.dy.layout);
  for_each_element(p.dx.layout, [&](Index n, Index c, const Point& input) {
    const Index first_k = c / wiring.inputs_per_group * wiring.outputs_per_group;
    const Index c_in_group = c % wiring.inputs_per_group;
    double sum = 0;
    for_each_point({}, wiring.filter_size, [&](const Point& tap) {
      const auto output = wiring.output_of(input, tap);
      if (!output) return;
      for (Index k = first_k; k < first_k + wiring.outputs_per_group; ++k) {
        sum += double{at(p.dy, n, k, *output)} * at(p.w, k, c_in_group, tap);
      }
    });
    store(at(p.dx, n, c, input), sum, p.blend);
  });
}

template <class T>
void run(const ConvolutionBackwardFilter<T>& p) {
  const Wiring wiring(p.geometry, p.x.layout, p.dw.layout, p.dy.layout);
  for_each_element(p.dw.layout, [&](Index k, Index c, const Point& tap) {
    const Index first_c = k / wiring.outputs_per_group * wiring.inputs_per_group;
    double sum = 0;
    for (Index n = 0; n < p.x.layout.dims[0]; ++n) {
      for_each_point({}, wiring.output_size, [&](const Point& output) {
        const auto input = wiring.input_of(output, tap);
        if (input) sum += double{at(p.x, n, first_c + c, *input)} * at(p.dy, n, k, output);
      });
    }
    store(at(p.dw, k, c, tap), sum, p.blend);
  });
}

template <class T>
void run(const ConvolutionBackwardBias<T>& p) {
  for (Index k = 0; k < p.dy.layout.dims[1]; ++k) {
    double sum = 0;
    for (Index n = 0; n < p.dy.layout.dims[0]; ++n) {
      for_each_point({}, spatial_dims(p.dy.layout),
                     [&](const Point& output) { sum += at(p.dy, n, k, output); });
    }
    store(at(p.db, 0, k, {}), sum, p.blend);
  }
}

template void run(const ConvolutionForward<float>&);
template void run(const ConvolutionForward<double>&);
template void run(const ConvolutionBackwardData<float>&);
template void run(const ConvolutionBackwardData<double>&);
template void run(const ConvolutionBackwardFilter<float>&);
template void run(const ConvolutionBackwardFilter<double>&);
template void run(const ConvolutionBackwardBias<float>&);
template void run(const ConvolutionBackwardBias<double>&);

}  // namespace ferrule::cpu::reference
