#include <algorithm>
#include <cmath>

#include "cpu/reference/loops.h"
#include "cpu/reference/reference.h"

namespace ferrule::cpu::reference {
namespace {

// A window of even size reaches one channel further ahead than behind.
Index reach_behind(const Lrn& lrn) { return (lrn.size - 1) / 2; }
Index reach_ahead(const Lrn& lrn) { return lrn.size / 2; }

double weight_of_a_square(const Lrn& lrn) { return lrn.alpha / static_cast<double>(lrn.size); }

template <class Term>
double sum_over_channels(const Layout& layout, Position position, Index behind, Index ahead,
                         Term term) {
  const Index first = std::max<Index>(position[1] - behind, 0);
  const Index last = std::min(position[1] + ahead, layout.dims[1] - 1);
  double sum = 0;
  for (position[1] = first; position[1] <= last; ++position[1]) sum += term(position);
  return sum;
}

// y = x * scale^-beta
template <class T>
double scale(const Lrn& lrn, const Tensor<const T>& x, const Position& i) {
  const double squares =
      sum_over_channels(x.layout, i, reach_behind(lrn), reach_ahead(lrn),
                        [&](const Position& j) { return double{at(x, j)} * at(x, j); });
  return lrn.k + weight_of_a_square(lrn) * squares;
}

}  // namespace

template <class T>
void run(const Forward<Lrn, T>& p) {
  for_each_position(p.y.layout, [&](const Position& i) {
    store(at(p.y, i), at(p.x, i) * std::pow(scale(p.layer, p.x, i), -p.layer.beta), p.blend);
  });
}

template <class T>
void run(const Backward<Lrn, T>& p) {
  const Lrn& lrn = p.layer;
  for_each_position(p.dx.layout, [&](const Position& i) {
    const double direct = at(p.dy, i) * std::pow(scale(lrn, p.x, i), -lrn.beta);
    // The outputs whose windows hold this input lie in the mirror image of its own window.
    const double through_scales = sum_over_channels(
        p.x.layout, i, reach_ahead(lrn), reach_behind(lrn),
        [&](const Position& j) { return double{at(p.dy, j)} * at(p.y, j) / scale(lrn, p.x, j); });
    const double slope = 2 * weight_of_a_square(lrn) * at(p.x, i);
    store(at(p.dx, i), direct - lrn.beta * slope * through_scales, p.blend);
  });
}

template void run(const Forward<Lrn, float>&);
template void run(const Forward<Lrn, double>&);
template void run(const Backward<Lrn, float>&);
template void run(const Backward<Lrn, double>&);

}  // namespace ferrule::cpu::reference
