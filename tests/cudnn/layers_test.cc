#include <algorithm>
#include <cmath>

#include "tests/cudnn/layer.h"

namespace ferrule::testing {
namespace {

// The roundings of an exponential or a power, with room for a GPU's faster forms.
constexpr int kFunctionTerms = 16;

// Pooling, activation and LRN take their arguments in the same order.
template <class Describe, class Forward, class Gradient>
Layer layer_of(const Ints& dims, int terms, const Describe& describe, Forward forward,
               Gradient backward) {
  return {.name = describe(Backend::reference()).to_string(),
          .x_dims = dims,
          .y_dims = dims,
          .forward_terms = terms,
          .backward_terms = 4 * terms,
          .forward =
              [=](Cudnn& dnn, const Tensor& x, const Tensor& y, Scaling scaling) {
                (dnn.*forward)(describe(dnn.backend()), x.desc, x.memory(), y.desc, y.memory(),
                               scaling, CallSite::here());
              },
          .backward =
              [=](Cudnn& dnn, const Backward& t, Scaling scaling) {
                (dnn.*backward)(describe(dnn.backend()), t.y.desc, t.y.memory(), t.dy.desc,
                                t.dy.memory(), t.x.desc, t.x.memory(), t.dx.desc, t.dx.memory(),
                                scaling, CallSite::here());
              }};
}

Layer pooling(const Ints& dims, PoolingMode mode, const Ints& window, const Ints& padding,
              const Ints& stride) {
  const auto describe = [=](Backend backend) {
    auto builder = PoolingDescriptor::builder(backend).mode(mode);
    return builder.window(window).padding(padding).stride(stride).build();
  };
  Layer layer = layer_of(dims, static_cast<int>(product_of(window)), describe,
                         &Cudnn::pooling_forward, &Cudnn::pooling_backward);
  for (std::size_t axis = 0; axis < window.size(); ++axis) {
    layer.y_dims[axis + 2] = 1 + (dims[axis + 2] + 2 * padding[axis] - window[axis]) / stride[axis];
  }
  return layer;
}

Layer activation(const Ints& dims, ActivationMode mode, double coefficient,
                 bool propagate_nan = true) {
  const auto describe = [=](Backend backend) {
    auto builder = ActivationDescriptor::builder(backend).mode(mode);
    return builder.coefficient(coefficient).propagate_nan(propagate_nan).build();
  };
  return layer_of(dims, kFunctionTerms, describe, &Cudnn::activation_forward,
                  &Cudnn::activation_backward);
}

Layer lrn(const Ints& dims, int size, double alpha, double beta, double k) {
  const auto describe = [=](Backend backend) {
    return LrnDescriptor::builder(backend).size(size).alpha(alpha).beta(beta).k(k).build();
  };
  return layer_of(dims, size + kFunctionTerms, describe, &Cudnn::lrn_forward, &Cudnn::lrn_backward);
}

Layer softmax(const Ints& dims, SoftmaxAlgorithm algorithm, SoftmaxMode mode) {
  const int length =
      mode == SoftmaxMode::channel ? dims[1] : static_cast<int>(product_of(dims)) / dims[0];
  return {.name = "softmax algorithm " + std::to_string(static_cast<int>(algorithm)) + " over " +
                  std::to_string(length),
          .x_dims = dims,
          .y_dims = dims,
          .forward_terms = length + kFunctionTerms,
          .backward_terms = length + kFunctionTerms,
          .forward =
              [=](Cudnn& dnn, const Tensor& x, const Tensor& y, Scaling scaling) {
                dnn.softmax_forward(x.desc, x.memory(), y.desc, y.memory(),
                                    {scaling.alpha, scaling.beta, algorithm, mode});
              },
          .backward =
              [=](Cudnn& dnn, const Backward& t, Scaling scaling) {
                dnn.softmax_backward(t.y.desc, t.y.memory(), t.dy.desc, t.dy.memory(), t.dx.desc,
                                     t.dx.memory(), {scaling.alpha, scaling.beta, algorithm, mode});
              }};
}

// Repeats one value for each channel. Its gradient is the bias pass of a convolution.
Layer bias(const Ints& dims) {
  Ints bias_dims(dims.size(), 1);
  bias_dims[1] = dims[1];
  return {.name = "bias",
          .x_dims = bias_dims,
          .y_dims = dims,
          .backward_terms = static_cast<int>(product_of(dims)) / dims[1],
          .forward =
              [](Cudnn& dnn, const Tensor& x, const Tensor& y, Scaling scaling) {
                dnn.add_tensor(x.desc, x.memory(), y.desc, y.memory(),
                               {scaling.alpha, scaling.beta});
              },
          .backward =
              [](Cudnn& dnn, const Backward& t, Scaling scaling) {
                dnn.convolution_backward_bias(t.dy.desc, t.dy.memory(), t.dx.desc, t.dx.memory(),
                                              scaling);
              }};
}

Ints drawn_dims(Draws& draws) {
  const bool is_volume = draws.between(0, 3) == 0;
  Ints dims = {draws.between(1, 3), draws.one_of({1, 2, 3, 7, 19})};
  if (is_volume) dims.push_back(draws.between(1, 4));
  dims.push_back(draws.between(1, is_volume ? 4 : 7));
  dims.push_back(draws.one_of({1, 2, 5, 9, is_volume ? 3 : 35}));
  return dims;
}

class LayerNumbers : public LayerFixture {
 protected:
  void expect_right(const Layer& layer) {
    expect_like_reference(layer, draws);
    expect_true_gradient(layer, draws);
  }

  // NVIDIA's manual does not say that swish works outside fused calls.
  static std::vector<ActivationMode> activation_modes() {
    using enum ActivationMode;
    std::vector modes = {relu, sigmoid, tanh, clipped_relu, elu};
    if (!on_real_gpu()) modes.push_back(swish);
    return modes;
  }

  Draws draws{4};
};

TEST_P(LayerNumbers, PoolingGivesWorkedValues) {
  // The windows hold {-1}, {-2, -3}, {-4, -7} and {-5, -6, -8, -9}, and padding.
  const Values x = {-1, -2, -3, -4, -5, -6, -7, -8, -9};
  const auto padded = [](PoolingMode mode) {
    return pooling({1, 1, 3, 3}, mode, {2, 2}, {1, 1}, {2, 2});
  };
  expect_forward(padded(PoolingMode::max), x, {-1, -2, -4, -5});
  expect_forward(padded(PoolingMode::max_deterministic), x, {-1, -2, -4, -5});
  expect_forward(padded(PoolingMode::average_including_padding), x, {-0.25, -1.25, -2.75, -7});
  expect_forward(padded(PoolingMode::average_excluding_padding), x, {-1, -2.5, -5.5, -7});
}

TEST_P(LayerNumbers, OneOfTiedMaximaTakesTheWholeGradient) {
  Values dx =
      backward(pooling({1, 1, 2, 2}, PoolingMode::max, {2, 2}, {0, 0}, {2, 2}), {5, 5, 5, 5}, {3});
  std::ranges::sort(dx);
  EXPECT_EQ(dx, (Values{0, 0, 0, 3}));
}

TEST_P(LayerNumbers, PoolingIsRightForOddSizes) {
  using enum PoolingMode;
  for (int trial = 0; trial < 6; ++trial) {
    for (const PoolingMode mode :
         {max, max_deterministic, average_including_padding, average_excluding_padding}) {
      const Ints dims = drawn_dims(draws);
      Ints window;
      Ints padding;
      Ints stride;
      for (std::size_t axis = 2; axis < dims.size(); ++axis) {
        window.push_back(draws.between(1, std::min(dims[axis], 4)));
        padding.push_back(draws.between(0, window.back() / 2));
        stride.push_back(draws.between(1, 3));
      }
      expect_right(pooling(dims, mode, window, padding, stride));
    }
  }
  expect_right(pooling({2, 3, 7, 37}, max, {2, 2}, {0, 0}, {2, 2}));
}

TEST_P(LayerNumbers, ActivationsGiveWorkedValues) {
  const double ln3 = std::log(3.0);
  const Values x = {-ln3, 0, ln3};
  const auto expect = [&](ActivationMode mode, double coefficient, const Values& y) {
    expect_forward(activation({1, 1, 1, 3}, mode, coefficient), x, y);
  };
  expect(ActivationMode::relu, 0, {0, 0, ln3});
  expect(ActivationMode::sigmoid, 0, {0.25, 0.5, 0.75});
  expect(ActivationMode::tanh, 0, {-0.8, 0, 0.8});
  expect(ActivationMode::clipped_relu, 0.5, {0, 0, 0.5});
  expect(ActivationMode::elu, 3, {-2, 0, ln3});
  if (!on_real_gpu()) expect(ActivationMode::swish, 2, {-0.1 * ln3, 0, 0.9 * ln3});
}

TEST_P(LayerNumbers, SaturatingActivationsDoNotOverflow) {
  expect_forward(activation({1, 1, 1, 2}, ActivationMode::sigmoid, 0), {-1000, 1000}, {0, 1});
  expect_forward(activation({1, 1, 1, 2}, ActivationMode::tanh, 0), {-1000, 1000}, {-1, 1});
}

TEST_P(LayerNumbers, NanIsPropagatedOnRequest) {
  for (const DataType type : kRealTypes) {
    const auto relu = [&](bool propagate) {
      return forward(activation({1, 1, 1, 1}, ActivationMode::relu, 0, propagate), {kNaN}, type)[0];
    };
    EXPECT_TRUE(std::isnan(relu(true)));
    if (!on_real_gpu()) {
      EXPECT_EQ(relu(false), 0);
    }
    const Layer largest = pooling({1, 1, 2, 2}, PoolingMode::max, {2, 2}, {0, 0}, {2, 2});
    EXPECT_TRUE(std::isnan(forward(largest, {1, kNaN, 3, 2}, type)[0]));
  }
}

TEST_P(LayerNumbers, ActivationsAreRightForOddSizes) {
  for (const ActivationMode mode : activation_modes()) {
    for (const double coefficient : {0.5, 0.75, 1.5}) {
      expect_right(activation(drawn_dims(draws), mode, coefficient));
    }
  }
}

TEST_P(LayerNumbers, ActivationsRunInPlace) {
  for (const ActivationMode mode : activation_modes()) {
    expect_in_place(activation({2, 3, 5, 7}, mode, 1.5), draws);
  }
}

TEST_P(LayerNumbers, LrnGivesWorkedValues) {
  // With alpha equal to the size, y = x / (k + S)^beta.
  expect_forward(lrn({1, 4, 1, 1}, 3, 3, 1, 1), {1, 2, 3, 4}, {1. / 6, 2. / 15, 3. / 30, 4. / 26});
  // An even window reaches further ahead than back.
  expect_forward(lrn({1, 3, 1, 1}, 2, 2, 0.5, 4), {1, 2, 4},
                 {1. / 3, 2 / std::sqrt(24.), 4 / std::sqrt(20.)});
}

TEST_P(LayerNumbers, LrnIsRightForOddAndEvenWindows) {
  for (const int size : {1, 2, 3, 4, 5, 8, 15, 16}) {
    for (const double alpha : {1e-4, 8.0}) {
      const Ints dims = drawn_dims(draws);
      const double beta = draws.one_of({0.5, 0.75, 0.75, 1.25});
      expect_right(lrn(dims, size, alpha, beta, draws.between(1, 2)));
    }
  }
  expect_right(lrn({3, 101, 1, 1}, 5, 8, 0.75, 1));
}

TEST_P(LayerNumbers, SoftmaxGivesWorkedValues) {
  using enum SoftmaxAlgorithm;
  const auto logs = [](Values values) {
    for (double& value : values) value = std::log(value);
    return values;
  };
  const Values x = logs({1, 2, 3, 4});
  for (const auto& [mode, y] : {std::pair{SoftmaxMode::channel, Values{.25, 1. / 3, .75, 2. / 3}},
                                std::pair{SoftmaxMode::instance, Values{.1, .2, .3, .4}}}) {
    expect_forward(softmax({1, 2, 1, 2}, accurate, mode), x, y);
    expect_forward(softmax({1, 2, 1, 2}, fast, mode), x, y);
    expect_forward(softmax({1, 2, 1, 2}, SoftmaxAlgorithm::log, mode), x, logs(y));
  }
}

TEST_P(LayerNumbers, AccurateSoftmaxDoesNotOverflow) {
  expect_forward(softmax({2, 2, 1, 1}, SoftmaxAlgorithm::accurate, SoftmaxMode::channel),
                 {1000, 1000, -1000, -3000}, {0.5, 0.5, 1, 0});
}

TEST_P(LayerNumbers, SoftmaxIsRightForOddSizes) {
  for (const auto algorithm :
       {SoftmaxAlgorithm::accurate, SoftmaxAlgorithm::fast, SoftmaxAlgorithm::log}) {
    for (const auto mode : {SoftmaxMode::channel, SoftmaxMode::instance}) {
      expect_right(softmax({5, 11, 1, 1}, algorithm, mode));
      for (int trial = 0; trial < 2; ++trial) {
        expect_right(softmax(drawn_dims(draws), algorithm, mode));
      }
    }
  }
}

TEST_P(LayerNumbers, AddTensorAccumulatesAlongAnyDims) {
  const auto sum = [&](const Ints& dims, const Values& values) {
    const Tensor a({backend(), DataType::f32}, dims, values);
    const Tensor c({backend(), DataType::f32}, {2, 2, 1, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
    dnn.add_tensor(a.desc, a.memory(), c.desc, c.memory());
    return c.read();
  };
  EXPECT_EQ(sum({1, 2, 1, 1}, {10, 20}), (Values{11, 12, 23, 24, 15, 16, 27, 28}));
  EXPECT_EQ(sum({2, 2, 1, 2}, {8, 7, 6, 5, 4, 3, 2, 1}), Values(8, 9));
  where_supported([&] {
    EXPECT_EQ(sum({1, 1, 1, 1}, {10}), (Values{11, 12, 13, 14, 15, 16, 17, 18}));
    EXPECT_EQ(sum({1, 1, 1, 2}, {10, 20}), (Values{11, 22, 13, 24, 15, 26, 17, 28}));
    EXPECT_EQ(sum({2, 1, 1, 1}, {10, 20}), (Values{11, 12, 13, 14, 25, 26, 27, 28}));
  });
}

TEST_P(LayerNumbers, BiasIsRightForOddSizes) {
  for (int trial = 0; trial < 12; ++trial) expect_right(bias(drawn_dims(draws)));
}

INSTANTIATE_FOR_EVERY_BACKEND(LayerNumbers);

}  // namespace
}  // namespace ferrule::testing
