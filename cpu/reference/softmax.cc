#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/reference/loops.h"
#include "cpu/reference/reference.h"

namespace ferrule::cpu::reference {
namespace {

// The elements that are normalised together.
struct Group {
  const Layout& layout;
  // The group runs along the axes from the channels up to this one.
  int last_axis;
  Position first;

  template <class Visit>
  void for_each(Visit visit) const {
    for_each_position_along(layout, 1, last_axis, first, visit);
  }
};

template <class Visit>
void for_each_group(const Softmax& softmax, const Layout& layout, Visit visit) {
  const int last_axis = softmax.per_instance ? layout.rank : 2;
  Layout groups = layout;
  std::fill(groups.dims.begin() + 1, groups.dims.begin() + last_axis, 1);
  for_each_position(groups, [&](const Position& first) { visit(Group{layout, last_axis, first}); });
}

}  // namespace

template <class T>
void run(const Forward<Softmax, T>& p) {
  for_each_group(p.layer, p.y.layout, [&](const Group& group) {
    double shift = 0;
    if (p.layer.kind != SoftmaxKind::fast) {
      shift = -std::numeric_limits<double>::infinity();
      group.for_each([&](const Position& i) { shift = std::max<double>(shift, at(p.x, i)); });
    }
    double sum = 0;
    group.for_each([&](const Position& i) { sum += std::exp(at(p.x, i) - shift); });
    group.for_each([&](const Position& i) {
      const double x = at(p.x, i) - shift;
      const double y = p.layer.kind == SoftmaxKind::log ? x - std::log(sum) : std::exp(x) / sum;
      store(at(p.y, i), y, p.blend);
    });
  });
}

template <class T>
void run(const Backward<Softmax, T>& p) {
  const bool is_log = p.layer.kind == SoftmaxKind::log;
  for_each_group(p.layer, p.dx.layout, [&](const Group& group) {
    double sum = 0;
    group.for_each([&](const Position& i) { sum += at(p.dy, i) * (is_log ? 1.0 : at(p.y, i)); });
    group.for_each([&](const Position& i) {
      const double y = at(p.y, i);
      const double dy = at(p.dy, i);
      store(at(p.dx, i), is_log ? dy - std::exp(y) * sum : y * (dy - sum), p.blend);
    });
  });
}

template void run(const Forward<Softmax, float>&);
template void run(const Forward<Softmax, double>&);
template void run(const Backward<Softmax, float>&);
template void run(const Backward<Softmax, double>&);

}  // namespace ferrule::cpu::reference
