#include "samples/mnist/lenet.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace mnist {

using namespace ferrule;

namespace {

constexpr double kMomentum = 0.9;

std::vector<float> intensities(std::span<const Digit> digits) {
  std::vector<float> values(digits.size() * kPixels);
  auto next = values.begin();
  for (const Digit& digit : digits) {
    next = std::ranges::transform(digit, next, [](float pixel) { return pixel / 255; }).out;
  }
  return values;
}

}  // namespace

LeNet::Parameter::Parameter(Backend backend, const std::vector<float>& initial)
    : value(Floats::copy_of(backend, initial)), velocity(Floats::zeros(backend, initial.size())) {}

LeNet::Layer::Layer(Backend backend, const LayerWeights& initial, List<int> dims)
    : outputs(dims[0]),
      inputs(dims[1]),
      filter_desc(FilterDescriptor::builder(backend).dims(dims).build()),
      bias_desc(TensorDescriptor::builder(backend).dims({1, outputs, 1, 1}).build()),
      weights(backend, initial.weights),
      bias(backend, initial.bias) {}

LeNet::Tensor::Tensor(Backend backend, List<int> dims)
    : desc(TensorDescriptor::builder(backend).dims(dims).build()),
      value(Floats::allocate(backend, desc.element_count())),
      gradient(Floats::allocate(backend, desc.element_count())) {}

LeNet::LeNet(Backend backend, const Weights& weights)
    : backend_(backend),
      dnn_(backend),
      blas_(backend),
      convolution_(ConvolutionDescriptor::builder(backend).build()),
      pooling_(PoolingDescriptor::builder(backend)
                   .mode(PoolingMode::max_deterministic)
                   .window({2, 2})
                   .build()),
      relu_(ActivationDescriptor::builder(backend).mode(ActivationMode::relu).build()),
      lrn_(LrnDescriptor::builder(backend).size(5).alpha(1e-4).beta(0.75).k(1).build()),
      conv1_(backend, weights.conv1, {20, 1, 5, 5}),
      conv2_(backend, weights.conv2, {50, 20, 5, 5}),
      ip1_(backend, weights.ip1, {500, 800, 1, 1}),
      ip2_(backend, weights.ip2, {10, 500, 1, 1}),
      batch_{backend, 1} {}

Weights LeNet::weights() const {
  const auto download = [](const Layer& layer) {
    return LayerWeights{layer.weights.value.to_host(), layer.bias.value.to_host()};
  };
  return {download(conv1_), download(conv2_), download(ip1_), download(ip2_)};
}

// Inference

std::vector<float> LeNet::predict(std::span<const Digit> digits) {
  const int size = static_cast<int>(digits.size());
  if (batch_.size != size) batch_ = Batch{backend_, size};
  batch_.pixels.value.copy_from_host(intensities(digits));
  forward(batch_);
  std::vector<float> probabilities = batch_.softmax.value.to_host();
  if (std::ranges::any_of(probabilities, [](float p) { return std::isnan(p); })) {
    throw std::runtime_error("the weights are so large that the network's sums overflow");
  }
  return probabilities;
}

void LeNet::forward(Batch& t) {
  convolve(conv1_, t.pixels, t.conv1);
  dnn_.pooling_forward(pooling_, t.conv1.desc, t.conv1.value, t.pool1.desc, t.pool1.value);
  convolve(conv2_, t.pool1, t.conv2);
  dnn_.pooling_forward(pooling_, t.conv2.desc, t.conv2.value, t.pool2.desc, t.pool2.value);
  connect(ip1_, t.pool2, t.ip1);
  dnn_.activation_forward(relu_, t.ip1.desc, t.ip1.value, t.relu.desc, t.relu.value);
  dnn_.lrn_forward(lrn_, t.relu.desc, t.relu.value, t.lrn.desc, t.lrn.value);
  connect(ip2_, t.lrn, t.ip2);
  dnn_.softmax_forward(t.ip2.desc, t.ip2.value, t.softmax.desc, t.softmax.value);
}

void LeNet::convolve(const Layer& layer, const Tensor& x, Tensor& y) {
  dnn_.convolution_forward(convolution_, x.desc, x.value, layer.filter_desc, layer.weights.value,
                           y.desc, y.value, {.deterministic = true});
  dnn_.add_tensor(layer.bias_desc, layer.bias.value, y.desc, y.value);
}

// A fully connected layer, with one image in each row: y = x W^T + bias.
void LeNet::connect(const Layer& layer, const Tensor& x, Tensor& y) {
  blas_.gemm(x.value.row_major(batch_.size, layer.inputs),
             layer.weights.value.row_major(layer.outputs, layer.inputs).transposed(),
             y.value.row_major(batch_.size, layer.outputs));
  dnn_.add_tensor(layer.bias_desc, layer.bias.value, y.desc, y.value);
}

// Training

double LeNet::learn(std::span<const Digit> digits, std::span<const std::uint8_t> labels,
                    double rate) {
  const std::vector<float> probabilities = predict(digits);
  std::vector<float> truth(probabilities.size());
  double loss = 0;
  for (std::size_t image = 0; image < labels.size(); ++image) {
    const std::size_t answer = image * kClasses + labels[image];
    truth[answer] = 1;
    loss -= std::log(std::max(probabilities[answer], 1e-30F));
  }

  // Through the softmax, the gradient of the mean loss is (probabilities - truth) / images.
  const double share = 1.0 / batch_.size;
  batch_.ip2.gradient.copy_from_host(truth);
  dnn_.add_tensor(batch_.softmax.desc, batch_.softmax.value, batch_.ip2.desc, batch_.ip2.gradient,
                  {.alpha = share, .beta = -share});
  backward(batch_);

  for (Layer* layer : {&conv1_, &conv2_, &ip1_, &ip2_}) {
    blas_.axpy(-rate, layer->weights.velocity, layer->weights.value);
    blas_.axpy(-rate, layer->bias.velocity, layer->bias.value);
  }
  return loss * share;
}

void LeNet::backward(Batch& t) {
  const auto pool_backward = [&](const Tensor& y, Tensor& x) {
    dnn_.pooling_backward(pooling_, y.desc, y.value, y.desc, y.gradient,  //
                          x.desc, x.value, x.desc, x.gradient);
  };
  connect_backward(ip2_, t.ip2, t.lrn);
  dnn_.lrn_backward(lrn_, t.lrn.desc, t.lrn.value, t.lrn.desc, t.lrn.gradient,  //
                    t.relu.desc, t.relu.value, t.relu.desc, t.relu.gradient);
  dnn_.activation_backward(relu_, t.relu.desc, t.relu.value, t.relu.desc, t.relu.gradient,  //
                           t.ip1.desc, t.ip1.value, t.ip1.desc, t.ip1.gradient);
  connect_backward(ip1_, t.ip1, t.pool2);
  pool_backward(t.pool2, t.conv2);
  convolve_backward(conv2_, t.conv2, t.pool1);
  dnn_.convolution_backward_data(convolution_, conv2_.filter_desc, conv2_.weights.value,
                                 t.conv2.desc, t.conv2.gradient, t.pool1.desc, t.pool1.gradient,
                                 {.deterministic = true});
  pool_backward(t.pool1, t.conv1);
  convolve_backward(conv1_, t.conv1, t.pixels);
}

// With beta, each call does `velocity = gradient + momentum * velocity` in one go.
void LeNet::convolve_backward(Layer& layer, const Tensor& y, const Tensor& x) {
  dnn_.convolution_backward_filter(convolution_, x.desc, x.value, y.desc, y.gradient,
                                   layer.filter_desc, layer.weights.velocity,
                                   {.beta = kMomentum, .deterministic = true});
  dnn_.convolution_backward_bias(y.desc, y.gradient, layer.bias_desc, layer.bias.velocity,
                                 {.beta = kMomentum});
}

void LeNet::connect_backward(Layer& layer, const Tensor& y, Tensor& x) {
  const MatrixView dy = y.gradient.row_major(batch_.size, layer.outputs);
  blas_.gemm(dy.transposed(), x.value.row_major(batch_.size, layer.inputs),
             layer.weights.velocity.row_major(layer.outputs, layer.inputs), {.beta = kMomentum});
  dnn_.convolution_backward_bias(y.desc, y.gradient, layer.bias_desc, layer.bias.velocity,
                                 {.beta = kMomentum});
  blas_.gemm(dy, layer.weights.value.row_major(layer.outputs, layer.inputs),
             x.gradient.row_major(batch_.size, layer.inputs));
}

}  // namespace mnist
