#include <algorithm>
#include <cmath>

#include "cpu/reference/loops.h"
#include "cpu/reference/reference.h"

namespace ferrule::cpu::reference {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double relu(double x, bool propagate_nan) {
  return x > 0 || (propagate_nan && std::isnan(x)) ? x : 0;
}

double activate(const Activation& activation, double x) {
  switch (activation.kind) {
    case ActivationKind::sigmoid:
      return sigmoid(x);
    case ActivationKind::relu:
      return relu(x, activation.propagate_nan);
    case ActivationKind::tanh:
      return std::tanh(x);
    case ActivationKind::clipped_relu:
      return std::min(relu(x, activation.propagate_nan), activation.coefficient);
    case ActivationKind::elu:
      return x > 0 ? x : activation.coefficient * std::expm1(x);
    case ActivationKind::swish:
      return x * sigmoid(activation.coefficient * x);
  }
  __builtin_unreachable();
}

double gradient(const Activation& activation, double x, double y, double dy) {
  switch (activation.kind) {
    case ActivationKind::sigmoid:
      return dy * y * (1 - y);
    case ActivationKind::relu:
      return x > 0 ? dy : 0;
    case ActivationKind::tanh:
      return dy * (1 - y * y);
    case ActivationKind::clipped_relu:
      return x > 0 && x < activation.coefficient ? dy : 0;
    case ActivationKind::elu:
      return x > 0 ? dy : dy * (y + activation.coefficient);
    case ActivationKind::swish: {
      const double gate = sigmoid(activation.coefficient * x);
      return dy * gate * (1 + activation.coefficient * x * (1 - gate));
    }
  }
  __builtin_unreachable();
}

}  // namespace

template <class T>
void run(const Forward<Activation, T>& p) {
  for_each_position(p.y.layout, [&](const Position& i) {
    store(at(p.y, i), activate(p.layer, at(p.x, i)), p.blend);
  });
}

template <class T>
void run(const Backward<Activation, T>& p) {
  for_each_position(p.dx.layout, [&](const Position& i) {
    store(at(p.dx, i), gradient(p.layer, at(p.x, i), at(p.y, i), at(p.dy, i)), p.blend);
  });
}

template <class T>
void run(const AddTensor<T>& p) {
  Tensor<const T> repeated = p.a;
  for (int axis = 0; axis < repeated.layout.rank; ++axis) {
    if (repeated.layout.dims[axis] == 1) repeated.layout.strides[axis] = 0;
  }
  for_each_position(p.c.layout,
                    [&](const Position& i) { store(at(p.c, i), at(repeated, i), p.blend); });
}

template void run(const Forward<Activation, float>&);
template void run(const Forward<Activation, double>&);
template void run(const Backward<Activation, float>&);
template void run(const Backward<Activation, double>&);
template void run(const AddTensor<float>&);
template void run(const AddTensor<double>&);

}  // namespace ferrule::cpu::reference
