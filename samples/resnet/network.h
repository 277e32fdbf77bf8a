#pragma once

#include <ferrule/ferrule.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "samples/resnet/safetensors.h"

namespace resnet {

// ResNet-18 or -34, from weights with timm's and torchvision's names. It is planned once, for
// square images of one size.
class Network {
 public:
  Network(ferrule::Backend backend, const Arrays& weights, int side);

  // One score for each class, from the red, green and blue planes of an image.
  std::vector<float> logits(std::span<const float> image);

 private:
  struct Tensor {
    std::shared_ptr<const ferrule::TensorDescriptor> desc;
    ferrule::View<float> values;
  };
  struct Convolution {
    std::string filter;
    std::string normalization;
    int stride = 1;
    const Tensor* residual = nullptr;
    bool has_relu = true;
  };

  // Each adds its steps, and gives the tensor that they will fill.
  Tensor block(const Arrays& weights, const std::string& name, const Tensor& x, int stride);
  Tensor convolve(const Arrays& weights, const Tensor& x, const Convolution& layer);
  Tensor pool(const Tensor& x, ferrule::PoolingDescriptor pooling);
  Tensor connect(const Arrays& weights, const Tensor& x);
  Tensor allocate(ferrule::TensorDescriptor desc);

  ferrule::Backend backend_;
  ferrule::Cudnn dnn_;
  ferrule::Cublas blas_;
  std::vector<std::function<void(Network&)>> steps_;
  Tensor input_;
  Tensor output_;
};

}  // namespace resnet
