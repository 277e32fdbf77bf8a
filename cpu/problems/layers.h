#pragma once

#include <array>

#include "cpu/problems/tensor.h"

// The layers between convolutions. The tensors of one problem have one rank, and any strides.
namespace ferrule::cpu {

enum class PoolingKind { max, average_with_padding, average_without_padding };

// Pooled tensors are N, C, D, H, W. A window's gradient goes to its first maximum in scan order.
struct Pooling {
  PoolingKind kind = PoolingKind::max;
  std::array<Index, 3> window{1, 1, 1};
  std::array<Index, 3> padding{0, 0, 0};
  std::array<Index, 3> stride{1, 1, 1};
  bool propagate_nan = false;
};

enum class ActivationKind { sigmoid, relu, tanh, clipped_relu, elu, swish };

// An activation may run in place.
struct Activation {
  ActivationKind kind = ActivationKind::relu;
  // The ceiling of clipped_relu, the alpha of elu, the beta of swish.
  double coefficient = 0;
  bool propagate_nan = false;
};

// y = x * (k + alpha / size * S)^-beta, where S sums x^2 over `size` neighbouring channels.
struct Lrn {
  Index size = 5;
  double alpha = 1e-4;
  double beta = 0.75;
  double k = 2;
};

enum class SoftmaxKind { fast, accurate, log };

// A softmax may run in place. Its backward pass has no x.
struct Softmax {
  SoftmaxKind kind = SoftmaxKind::accurate;
  // Over all of an image, or over the channels of each position.
  bool per_instance = false;
};

template <class Layer, class T>
struct Forward {
  Layer layer;
  Tensor<const T> x;
  Tensor<T> y;
  Blend<T> blend;
};

// Average pooling reads neither x nor y, which may then be null.
template <class Layer, class T>
struct Backward {
  Layer layer;
  Tensor<const T> y;
  Tensor<const T> dy;
  Tensor<const T> x;
  Tensor<T> dx;
  Blend<T> blend;
};

// c takes a, which is repeated along each of its dims of size 1.
template <class T>
struct AddTensor {
  Tensor<const T> a;
  Tensor<T> c;
  Blend<T> blend;
};

}  // namespace ferrule::cpu
