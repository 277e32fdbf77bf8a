#pragma once

#include <ferrule/ferrule.h>

#include <cstdint>
#include <span>
#include <vector>

#include "samples/mnist/files/digit.h"
#include "samples/mnist/files/weights.h"

namespace mnist {

// pixels -> conv1 -> pool -> conv2 -> pool -> ip1 -> ReLU -> LRN -> ip2 -> softmax
class LeNet {
 public:
  LeNet(ferrule::Backend backend, const Weights& weights);

  // Ten probabilities for each digit.
  std::vector<float> predict(std::span<const Digit> digits);

  // One step of gradient descent with momentum. Returns the mean loss before the step.
  double learn(std::span<const Digit> digits, std::span<const std::uint8_t> labels, double rate);

  [[nodiscard]] Weights weights() const;

 private:
  using Floats = ferrule::Buffer<float>;

  struct Parameter {
    Parameter(ferrule::Backend backend, const std::vector<float>& initial);
    Floats value;
    // A running sum of gradients, in which the older ones fade.
    Floats velocity;
  };

  // The dims are outputs, inputs, height, width. A fully connected layer is 1 x 1.
  struct Layer {
    Layer(ferrule::Backend backend, const LayerWeights& initial, ferrule::List<int> dims);
    int outputs;
    int inputs;
    ferrule::FilterDescriptor filter_desc;
    ferrule::TensorDescriptor bias_desc;
    Parameter weights;
    Parameter bias;
  };

  // What flows between two layers: values forward, and their gradients back.
  struct Tensor {
    Tensor(ferrule::Backend backend, ferrule::List<int> dims);
    ferrule::TensorDescriptor desc;
    Floats value;
    Floats gradient;
  };

  // The output of every layer, for `size` images.
  struct Batch {
    ferrule::Backend backend;
    int size;
    Tensor pixels{backend, {size, 1, 28, 28}};
    Tensor conv1{backend, {size, 20, 24, 24}};
    Tensor pool1{backend, {size, 20, 12, 12}};
    Tensor conv2{backend, {size, 50, 8, 8}};
    Tensor pool2{backend, {size, 50, 4, 4}};
    Tensor ip1{backend, {size, 500, 1, 1}};
    Tensor relu{backend, {size, 500, 1, 1}};
    Tensor lrn{backend, {size, 500, 1, 1}};
    Tensor ip2{backend, {size, 10, 1, 1}};
    Tensor softmax{backend, {size, 10, 1, 1}};
  };

  void forward();
  void convolve(const Layer& layer, const Tensor& x, Tensor& y);
  void pool(const Tensor& x, Tensor& y);
  void connect(const Layer& layer, const Tensor& x, Tensor& y);
  void relu(const Tensor& x, Tensor& y);
  void lrn(const Tensor& x, Tensor& y);
  void softmax(const Tensor& x, Tensor& y);

  // Each step back takes the gradient of y, and gives that of x and of the layer's parameters.
  void backward();
  void convolve_backward(Layer& layer, const Tensor& y, Tensor& x);
  void pool_backward(const Tensor& y, Tensor& x);
  void connect_backward(Layer& layer, const Tensor& y, Tensor& x);
  void relu_backward(const Tensor& y, Tensor& x);
  void lrn_backward(const Tensor& y, Tensor& x);

  ferrule::Backend backend_;
  ferrule::Cudnn dnn_;
  ferrule::Cublas blas_;
  ferrule::ConvolutionDescriptor convolution_;
  ferrule::PoolingDescriptor pooling_;
  ferrule::ActivationDescriptor relu_;
  ferrule::LrnDescriptor lrn_;
  Layer conv1_, conv2_, ip1_, ip2_;
  Batch batch_;
};

}  // namespace mnist
