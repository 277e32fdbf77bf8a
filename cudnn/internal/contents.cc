#include "cudnn/internal/contents.h"

#include <algorithm>
#include <utility>

#include "cudnn/internal/enums.h"
#include "runtime/internal/extent.h"
#include "runtime/internal/text.h"

namespace ferrule::detail {
namespace {

// cuDNN refuses to be asked for more spatial dims than it can hold.
constexpr int kMaxSpatialDims = CUDNN_DIM_MAX - 2;

bool is_packed(const TensorContents& tensor) {
  std::int64_t stride = 1;
  for (int axis = tensor.dims.count - 1; axis >= 0; --axis) {
    if (tensor.strides.values[axis] != stride) return false;
    stride *= tensor.dims.values[axis];
  }
  return true;
}

}  // namespace

std::size_t Dims::product() const {
  std::uint64_t product = 1;
  for (const int dim : list()) product = saturating_product(product, magnitude(dim));
  return product;
}

Result<TensorContents> read(Backend backend, Handle<cudnnTensorDescriptor_t> descriptor,
                            CallSite site) {
  TensorContents tensor;
  auto got = cudnn::try_get_tensor_nd_descriptor(backend, descriptor, CUDNN_DIM_MAX,
                                                 tensor.dims.values, tensor.strides.values, site);
  if (!got.ok()) return Status(std::move(got));
  tensor.type = got.value().data_type;
  tensor.dims.count = tensor.strides.count = got.value().nb_dims;
  return tensor;
}

Result<FilterContents> read(Backend backend, Handle<cudnnFilterDescriptor_t> descriptor,
                            CallSite site) {
  FilterContents filter;
  auto got = cudnn::try_get_filter_nd_descriptor(backend, descriptor, CUDNN_DIM_MAX,
                                                 filter.dims.values, site);
  if (!got.ok()) return Status(std::move(got));
  filter.type = got.value().data_type;
  filter.format = got.value().format;
  filter.dims.count = got.value().nb_dims;
  return filter;
}

Result<ConvolutionContents> read(Backend backend, Handle<cudnnConvolutionDescriptor_t> descriptor,
                                 CallSite site) {
  ConvolutionContents conv;
  auto got = cudnn::try_get_convolution_nd_descriptor(backend, descriptor, kMaxSpatialDims,
                                                      conv.padding.values, conv.stride.values,
                                                      conv.dilation.values, site);
  if (!got.ok()) return Status(std::move(got));
  auto groups = cudnn::try_get_convolution_group_count(backend, descriptor, site);
  if (!groups.ok()) return Status(std::move(groups));
  auto math = cudnn::try_get_convolution_math_type(backend, descriptor, site);
  if (!math.ok()) return Status(std::move(math));
  conv.padding.count = conv.stride.count = conv.dilation.count = got.value().array_length;
  conv.mode = got.value().mode;
  conv.compute_type = got.value().compute_type;
  conv.groups = groups.value();
  conv.math = math.value();
  return conv;
}

Result<PoolingContents> read(Backend backend, Handle<cudnnPoolingDescriptor_t> descriptor,
                             CallSite site) {
  PoolingContents pooling;
  auto got = cudnn::try_get_pooling_nd_descriptor(backend, descriptor, kMaxSpatialDims,
                                                  pooling.window.values, pooling.padding.values,
                                                  pooling.stride.values, site);
  if (!got.ok()) return Status(std::move(got));
  pooling.mode = got.value().mode;
  pooling.nan = got.value().maxpooling_nan_opt;
  pooling.window.count = pooling.padding.count = pooling.stride.count = got.value().nb_dims;
  return pooling;
}

Result<ActivationContents> read(Backend backend, Handle<cudnnActivationDescriptor_t> descriptor,
                                CallSite site) {
  auto got = cudnn::try_get_activation_descriptor(backend, descriptor, site);
  if (!got.ok()) return Status(std::move(got));
  ActivationContents activation{got.value().mode, got.value().relu_nan_opt, got.value().coef};
  if (activation.mode != CUDNN_ACTIVATION_SWISH) return activation;
  auto beta = cudnn::try_get_activation_descriptor_swish_beta(backend, descriptor, site);
  if (!beta.ok()) return Status(std::move(beta));
  activation.coefficient = beta.value();
  return activation;
}

Result<LrnContents> read(Backend backend, Handle<cudnnLRNDescriptor_t> descriptor, CallSite site) {
  auto got = cudnn::try_get_lrn_descriptor(backend, descriptor, site);
  if (!got.ok()) return Status(std::move(got));
  const auto [size, alpha, beta, k] = got.value();
  return LrnContents{static_cast<int>(size), alpha, beta, k};
}

void write(Backend backend, Handle<cudnnConvolutionDescriptor_t> descriptor,
           const ConvolutionContents& contents, CallSite site) {
  cudnn::set_convolution_nd_descriptor(
      backend, descriptor, contents.padding.count, contents.padding.list(), contents.stride.list(),
      contents.dilation.list(), contents.mode, contents.compute_type, site);
  cudnn::set_convolution_group_count(backend, descriptor, contents.groups, site);
  cudnn::set_convolution_math_type(backend, descriptor, contents.math, site);
}

std::string show(const TensorContents& tensor) {
  return text(name_in(kDataTypes, tensor.type), " ", tensor.dims.list(),
              is_packed(tensor) ? "" : text(" with strides ", tensor.strides.list()));
}

std::string show(const FilterContents& filter) {
  return text(name_in(kDataTypes, filter.type), " ", filter.dims.list(),
              filter.format == CUDNN_TENSOR_NCHW ? "" : " " + name_in(kLayouts, filter.format));
}

std::string show(const ConvolutionContents& convolution) {
  std::string shown =
      text("padding ", convolution.padding.list(), ", stride ", convolution.stride.list());
  if (convolution.dilation.product() != 1)
    shown += text(", dilation ", convolution.dilation.list());
  if (convolution.groups != 1) shown += text(", groups ", convolution.groups);
  if (convolution.mode == CUDNN_CONVOLUTION) shown += ", mirrored filter";
  if (convolution.compute_type != CUDNN_DATA_FLOAT) {
    shown += ", sums in " + name_in(kDataTypes, convolution.compute_type);
  }
  return shown;
}

std::string show(const PoolingContents& pooling) {
  return text(name_in(kPoolingModes, pooling.mode), ", window ", pooling.window.list(),
              ", padding ", pooling.padding.list(), ", stride ", pooling.stride.list());
}

std::string show(const ActivationContents& activation) {
  const cudnnActivationMode_t mode = activation.mode;
  const bool has_coefficient = mode == CUDNN_ACTIVATION_CLIPPED_RELU ||
                               mode == CUDNN_ACTIVATION_ELU || mode == CUDNN_ACTIVATION_SWISH;
  return text(name_in(kActivationModes, mode),
              has_coefficient ? text(", coefficient ", activation.coefficient) : "");
}

std::string show(const LrnContents& lrn) {
  return text("size ", lrn.size, ", alpha ", lrn.alpha, ", beta ", lrn.beta, ", k ", lrn.k);
}

}  // namespace ferrule::detail
