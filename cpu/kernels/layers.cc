#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>

#include "cpu/kernels/broadcast.h"
#include "cpu/kernels/partition.h"
#include "cpu/kernels/scratch.h"
#include "cpu/kernels/tuned.h"

namespace ferrule::cpu::kernels {
namespace {

// Rough costs of one output, which only decide how many threads to wake.
constexpr double kReluCycles = 0.25;
constexpr double kPoolingCycles = 2;
constexpr double kLrnCycles = 3;

// The number of elements, if the tensors all fill their memory without gaps, in one order.
std::optional<Index> packed_alike(const Layout& layout,
                                  std::initializer_list<const Layout*> others) {
  Index count = 1;
  Index span = 1;
  for (int dim = 0; dim < layout.rank; ++dim) {
    if (layout.dims[dim] == 1) continue;
    const auto differs = [&](const Layout* other) {
      return other->strides[dim] != layout.strides[dim];
    };
    if (std::ranges::any_of(others, differs)) return std::nullopt;
    count *= layout.dims[dim];
    span += (layout.dims[dim] - 1) * layout.strides[dim];
  }
  return span == count ? std::optional(count) : std::nullopt;
}

bool is_pair_pooling(const Pooling& pooling, const Layout& x, const Layout& y) {
  constexpr std::array<Index, 3> kPairs{1, 2, 2};
  return pooling.kind == PoolingKind::max && pooling.window == kPairs && pooling.stride[1] == 2 &&
         pooling.stride[2] == 2 && pooling.padding == std::array<Index, 3>{} && x.dims[2] == 1 &&
         2 * y.dims[3] <= x.dims[3] && 2 * y.dims[4] <= x.dims[4] && x.strides[4] == 1 &&
         y.strides[4] == 1;
}

// An image's channels from some channel on, where `plane` counts through N and C.
template <class T>
Strided<T> planes_from(const Tensor<T>& tensor, Index plane) {
  const auto& [rank, dims, strides] = tensor.layout;
  return {tensor.data + plane / dims[1] * strides[0] + plane % dims[1] * strides[1],
          {.plane = strides[1], .row = strides[3]}};
}

// Calls body(PairPooling, first plane) for runs of one image's channels.
template <class Body>
void for_each_plane_run(const Pooling& pooling, const Layout& y, const Body& body) {
  const double cycles = kPoolingCycles * static_cast<double>(y.dims[3] * y.dims[4]);
  for_each_share(y.dims[0] * y.dims[1], cycles, [&](Range planes) {
    while (planes.size() > 0) {
      const Index end = std::min(planes.end, round_up(planes.begin + 1, y.dims[1]));
      body(PairPooling{{end - planes.begin, y.dims[3], y.dims[4]}, pooling.propagate_nan},
           planes.begin);
      planes.begin = end;
    }
  });
}

// Calls body(offset, scratch) for each position, or returns false if there is no kernel.
template <class T, class Body>
bool for_each_lrn_position(const Lrn& lrn, const Layout& layout,
                           std::initializer_list<const Layout*> others, const Body& body) {
  constexpr Index kMostChannels = Index{64} * 1024;
  const Index channels = layout.dims[1];
  const auto count = packed_alike(layout, others);
  if (!count || layout.strides[1] != 1 || lrn.beta != 0.75 || channels + lrn.size > kMostChannels) {
    return false;
  }
  const Index positions = *count / channels;
  const int parts = parts_for(positions, kLrnCycles * static_cast<double>(channels));
  const Index slot = round_up(2 * (channels + lrn.size), kCacheLine);
  T* const memory = scratch<T>(slot * parts);
  run_parts(parts, [&](int part) {
    const Range range = share(positions, 1, part, parts);
    for (Index i = range.begin; i < range.end; ++i) body(i * channels, memory + part * slot);
  });
  return true;
}

}  // namespace

template <class T>
bool TunedLayers<T>::run(const Forward<Pooling, T>& p) const {
  if (!is_pair_pooling(p.layer, p.x.layout, p.y.layout)) return false;
  for_each_plane_run(p.layer, p.y.layout, [&](const PairPooling& pooling, Index plane) {
    primitives.pool(pooling, planes_from(p.x, plane), planes_from(p.y, plane), p.blend);
  });
  return true;
}

template <class T>
bool TunedLayers<T>::run(const Backward<Pooling, T>& p) const {
  const Layout& dx = p.dx.layout;
  const Layout& dy = p.dy.layout;
  const bool covered = dx.dims[3] == 2 * dy.dims[3] && dx.dims[4] == 2 * dy.dims[4];
  if (!is_pair_pooling(p.layer, dx, dy) || !covered || p.x.layout.strides[4] != 1) return false;
  for_each_plane_run(p.layer, dy, [&](const PairPooling& pooling, Index plane) {
    primitives.pool_backward(pooling, planes_from(p.x, plane), planes_from(p.dy, plane),
                             planes_from(p.dx, plane), p.blend);
  });
  return true;
}

template <class T>
bool TunedLayers<T>::run(const Forward<Activation, T>& p) const {
  const auto count = packed_alike(p.y.layout, {&p.x.layout});
  if (p.layer.kind != ActivationKind::relu || !count) return false;
  for_each_share(*count, kReluCycles, [&](Range part) {
    primitives.relu(part.size(), p.layer.propagate_nan, p.x.data + part.begin,
                    p.y.data + part.begin, p.blend);
  });
  return true;
}

template <class T>
bool TunedLayers<T>::run(const Backward<Activation, T>& p) const {
  const auto count = packed_alike(p.dx.layout, {&p.x.layout, &p.dy.layout});
  if (p.layer.kind != ActivationKind::relu || !count) return false;
  for_each_share(*count, kReluCycles, [&](Range part) {
    primitives.relu_backward(part.size(), p.x.data + part.begin, p.dy.data + part.begin,
                             p.dx.data + part.begin, p.blend);
  });
  return true;
}

template <class T>
bool TunedLayers<T>::run(const Forward<Lrn, T>& p) const {
  return for_each_lrn_position<T>(p.layer, p.y.layout, {&p.x.layout}, [&](Index i, T* memory) {
    primitives.lrn(p.layer, p.y.layout.dims[1], p.x.data + i, p.y.data + i, p.blend, memory);
  });
}

template <class T>
bool TunedLayers<T>::run(const Backward<Lrn, T>& p) const {
  return for_each_lrn_position<T>(
      p.layer, p.dx.layout, {&p.x.layout, &p.y.layout, &p.dy.layout}, [&](Index i, T* memory) {
        primitives.lrn_backward(p.layer, p.dx.layout.dims[1], p.x.data + i, p.y.data + i,
                                p.dy.data + i, p.dx.data + i, p.blend, memory);
      });
}

template <class T>
bool TunedLayers<T>::run(const AddTensor<T>& p) const {
  broadcast(primitives, p);
  return true;
}

template struct TunedLayers<float>;
template struct TunedLayers<double>;

}  // namespace ferrule::cpu::kernels
