#include "samples/resnet/network.h"

#include <cmath>
#include <memory>
#include <stdexcept>

namespace resnet {
namespace {

using namespace ferrule;
using Dims = std::vector<std::int64_t>;

constexpr double kEpsilon = 1e-5;

// A dim of 0 stands for any.
const Array& find(const Arrays& weights, const std::string& name, const Dims& dims) {
  const auto found = weights.find(name);
  if (found == weights.end()) throw std::runtime_error("the weights have no tensor " + name);
  const Array& array = found->second;
  const auto fits = [](auto dim, auto wanted) { return wanted == 0 ? dim > 0 : dim == wanted; };
  if (!std::ranges::equal(array.dims, dims, fits)) {
    throw std::runtime_error("the shape of " + name + " does not fit the layer before it");
  }
  return array;
}

// At inference a batch normalisation only scales and shifts, so it folds into the filter and a
// bias.
std::vector<float> fold(const Arrays& weights, const std::string& name, Array& filter) {
  const auto part = [&](const char* suffix) -> const std::vector<float>& {
    return find(weights, name + suffix, {filter.dims[0]}).values;
  };
  std::vector<float> bias = part(".bias");
  const std::vector<float>& gains = part(".weight");
  const std::vector<float>& variances = part(".running_var");
  const std::vector<float>& means = part(".running_mean");
  const std::size_t taps = filter.values.size() / bias.size();
  for (std::size_t k = 0; k < bias.size(); ++k) {
    const double scale = gains[k] / std::sqrt(variances[k] + kEpsilon);
    for (float& tap : std::span(filter.values).subspan(k * taps, taps)) {
      tap = static_cast<float>(tap * scale);
    }
    bias[k] = static_cast<float>(bias[k] - scale * means[k]);
  }
  return bias;
}

}  // namespace

Network::Network(Backend backend, const Arrays& weights, int side)
    : backend_(backend),
      dnn_(backend),
      blas_(backend),
      input_(allocate(TensorDescriptor::builder(backend).dims({1, 3, side, side}).build())) {
  if (weights.contains("layer1.0.conv3.weight")) {
    throw std::runtime_error("the weights have bottleneck blocks; use ResNet-18 or ResNet-34");
  }
  Tensor x = convolve(weights, input_, {"conv1", "bn1", 2});
  x = pool(
      x, PoolingDescriptor::builder(backend).window({3, 3}).stride({2, 2}).padding({1, 1}).build());
  for (int layer = 1; layer <= 4; ++layer) {
    const auto name = [&](int i) {
      return "layer" + std::to_string(layer) + "." + std::to_string(i);
    };
    x = block(weights, name(0), x, layer == 1 ? 1 : 2);
    for (int i = 1; weights.contains(name(i) + ".conv1.weight"); ++i)
      x = block(weights, name(i), x, 1);
  }
  const int size = x.desc->dims()[2];
  x = pool(x, PoolingDescriptor::builder(backend)
                  .mode(PoolingMode::average_excluding_padding)
                  .window({size, size})
                  .build());
  output_ = connect(weights, x);
}

Network::Tensor Network::block(const Arrays& weights, const std::string& name, const Tensor& x,
                               int stride) {
  const Tensor shortcut =
      stride == 1
          ? x
          : convolve(weights, x,
                     {name + ".downsample.0", name + ".downsample.1", stride, nullptr, false});
  const Tensor inner = convolve(weights, x, {name + ".conv1", name + ".bn1", stride});
  return convolve(weights, inner, {name + ".conv2", name + ".bn2", 1, &shortcut});
}

// relu(convolution + residual + bias) is one graph, and so one kernel.
Network::Tensor Network::convolve(const Arrays& weights, const Tensor& x,
                                  const Convolution& layer) {
  Array filter = find(weights, layer.filter + ".weight", {0, x.desc->dims()[1], 0, 0});
  const std::vector<float> bias = fold(weights, layer.normalization, filter);
  std::vector<AnyView> buffers{x.values, Buffer<float>::copy_of(backend_, filter.values)};

  auto builder = Graph::builder(backend_);
  const GraphTensor image = builder.input_like("x", *x.desc);
  GraphTensor y = builder.convolution_forward(image, builder.input(layer.filter, filter.dims),
                                              GraphSweep()
                                                  .padding({filter.dims[2] / 2, filter.dims[3] / 2})
                                                  .stride({layer.stride, layer.stride}));
  if (layer.residual != nullptr) {
    y = builder.pointwise(PointwiseMode::add,
                          {y, builder.input_like("residual", *layer.residual->desc)});
    buffers.push_back(layer.residual->values);
  }
  y = builder.pointwise(PointwiseMode::add, {y, builder.input("bias", {1, filter.dims[0], 1, 1})});
  buffers.push_back(Buffer<float>::copy_of(backend_, bias));
  if (layer.has_relu) y = builder.pointwise(PointwiseMode::relu, {y});
  builder.output("y", y);

  Tensor result = allocate(builder.descriptor(y));
  buffers.push_back(result.values);
  steps_.emplace_back([graph = std::make_shared<Graph>(builder.build(dnn_)), buffers](Network& on) {
    graph->execute(on.dnn_, buffers);
  });
  return result;
}

Network::Tensor Network::pool(const Tensor& x, PoolingDescriptor pooling) {
  Tensor y = allocate(pooling.output_descriptor(*x.desc));
  steps_.emplace_back(
      [x, y, window = std::make_shared<PoolingDescriptor>(std::move(pooling))](Network& on) {
        on.dnn_.pooling_forward(*window, *x.desc, x.values, *y.desc, y.values);
      });
  return y;
}

Network::Tensor Network::connect(const Arrays& weights, const Tensor& x) {
  const Array& matrix = find(weights, "fc.weight", {0, x.desc->dims()[1]});
  const auto classes = static_cast<int>(matrix.dims[0]);
  const MatrixView w =
      Buffer<float>::copy_of(backend_, matrix.values).row_major(classes, matrix.dims[1]);
  const View<float> bias =
      Buffer<float>::copy_of(backend_, find(weights, "fc.bias", {classes}).values);
  Tensor y = allocate(TensorDescriptor::builder(backend_).dims({1, classes, 1, 1}).build());
  steps_.emplace_back([=](Network& on) {
    y.values.copy_from(bias);
    on.blas_.gemv(w, x.values, y.values, {.beta = 1});
  });
  return y;
}

Network::Tensor Network::allocate(TensorDescriptor desc) {
  const std::size_t count = desc.element_count();
  return {std::make_shared<TensorDescriptor>(std::move(desc)),
          Buffer<float>::allocate(backend_, count)};
}

std::vector<float> Network::logits(std::span<const float> image) {
  input_.values.copy_from_host(image);
  for (const auto& step : steps_) step(*this);
  return output_.values.to_host();
}

}  // namespace resnet
