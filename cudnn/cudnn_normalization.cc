// cuDNN has two families of calls for batch normalisation, which differ only in their spelling.

#include <ferrule/cudnn/cudnn.h>

#include <algorithm>

#include "cudnn/internal/blend.h"
#include "cudnn/internal/building.h"
#include "cudnn/internal/method.h"

namespace ferrule {
namespace {

using detail::Blend;
using detail::CudnnMethod;
using detail::CudnnOperand;
using detail::or_null;
using detail::text;
using Tensor = Handle<cudnnTensorDescriptor_t>;

constexpr detail::Twins<BatchNormalizationMode, cudnnNormMode_t, 2> kModes{{
    {BatchNormalizationMode::per_channel, CUDNN_NORM_PER_CHANNEL, "per_channel"},
    {BatchNormalizationMode::per_activation, CUDNN_NORM_PER_ACTIVATION, "per_activation"},
}};

// cuDNN has no other.
constexpr int kOneGroup = 1;

enum class Family : std::uint8_t { batch, general };

// What the options come to, with the descriptors that follow from them, and the checks of each
// pass.
class Layer {
 public:
  Layer(const char* name, Family family, const Cudnn& dnn, const TensorDescriptor& x_desc,
        const TensorDescriptor& y_desc, const NormalizationOptions& options, bool adds,
        CallSite site)
      : method(name, dnn, site),
        blend(options, x_desc),
        mode(method.theirs("options.mode", kModes, options.mode)),
        algorithm(options.persistent ? CUDNN_NORM_ALGO_PERSIST : CUDNN_NORM_ALGO_STANDARD),
        scale(method.state().tensors[0].get(dnn.backend(), site)),
        mean(scale),
        family_(family),
        dnn_(dnn),
        x_(x_desc),
        y_(y_desc),
        options_(options),
        site_(site) {
    const Backend backend = dnn.backend();
    if (mode == CUDNN_NORM_PER_CHANNEL) {
      batch_mode =
          options.persistent ? CUDNN_BATCHNORM_SPATIAL_PERSISTENT : CUDNN_BATCHNORM_SPATIAL;
    }
    if (family == Family::batch) {
      cudnn::derive_bn_tensor_descriptor(backend, scale, x_desc, batch_mode, site);
    } else {
      mean = method.state().tensors[1].get(backend, site);
      cudnn::derive_norm_tensor_descriptor(backend, scale, mean, x_desc, mode, kOneGroup, site);
    }
    if (options.activation == ActivationMode::identity) {
      if (adds) method.refuse({"options.activation", "is identity", "an activation, to follow z"});
      return;
    }
    activation = method.state().activation.get(backend, site);
    cudnn::set_activation_descriptor(
        backend, activation,
        method.theirs("options.activation", detail::kActivationModes, options.activation),
        CUDNN_PROPAGATE_NAN, detail::default_coefficient(options.activation), site);
    ops = adds ? CUDNN_NORM_OPS_NORM_ADD_ACTIVATION : CUDNN_NORM_OPS_NORM_ACTIVATION;
    batch_ops = adds ? CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION : CUDNN_BATCHNORM_OPS_BN_ACTIVATION;
    fused_y = y_desc;
    if (adds) z = y_desc;
  }

  [[nodiscard]] bool is_fused() const { return ops != CUDNN_NORM_OPS_NORM; }

  [[nodiscard]] std::size_t forward_bytes() const {
    if (family_ == Family::batch) {
      return cudnn::get_batch_normalization_forward_training_ex_workspace_size(
          dnn_.backend(), dnn_, batch_mode, batch_ops, x_, z, y_, scale, activation, site_);
    }
    return cudnn::get_normalization_forward_training_workspace_size(
        dnn_.backend(), dnn_, mode, ops, algorithm, x_, z, y_, scale, activation, mean, kOneGroup,
        site_);
  }

  [[nodiscard]] std::size_t backward_bytes() const {
    if (family_ == Family::batch) {
      return cudnn::get_batch_normalization_backward_ex_workspace_size(
          dnn_.backend(), dnn_, batch_mode, batch_ops, x_, fused_y, y_, z, x_, scale, activation,
          site_);
    }
    return cudnn::get_normalization_backward_workspace_size(
        dnn_.backend(), dnn_, mode, ops, algorithm, x_, fused_y, y_, z, x_, scale, activation, mean,
        kOneGroup, site_);
  }

  [[nodiscard]] std::size_t reserve_bytes() const {
    if (family_ == Family::batch) {
      return cudnn::get_batch_normalization_training_ex_reserve_space_size(
          dnn_.backend(), dnn_, batch_mode, batch_ops, activation, x_, site_);
    }
    return cudnn::get_normalization_training_reserve_space_size(
        dnn_.backend(), dnn_, mode, ops, algorithm, activation, x_, kOneGroup, site_);
  }

  [[nodiscard]] SpaceSizes space_sizes() const {
    return {std::max(forward_bytes(), backward_bytes()), reserve_bytes()};
  }

  // The size of the reserve space, once it is known to be there.
  [[nodiscard]] std::size_t checked_reserve(const NormalizationSaved& saved) const {
    const std::size_t bytes = reserve_bytes();
    if (bytes > 0)
      method.require_given("saved.reserve_space", saved.reserve_space, "as the size query asks");
    if (saved.reserve_space)
      method.require_room("saved.reserve_space", *saved.reserve_space, DataType::untyped, bytes);
    return bytes;
  }

  void check_inference(const AnyView& x, const NormalizationParameters& parameters,
                       const AnyView& y) const {
    method.require_given("parameters.running_mean", parameters.running_mean, "for inference");
    method.require_given("parameters.running_variance", parameters.running_variance,
                         "for inference");
    check_forward(x, parameters, y);
  }

  void check_training(const AnyView& x, const NormalizationParameters& parameters, const AnyView& y,
                      const NormalizationSaved& saved) const {
    require_pair("parameters.running_mean", parameters.running_mean, "parameters.running_variance",
                 parameters.running_variance);
    require_pair("saved.mean", saved.mean, "saved.inverse_deviation", saved.inverse_deviation);
    check_forward(x, parameters, y);
    require_each_apart({{"parameters.running_mean", or_null(parameters.running_mean), mean},
                        {"parameters.running_variance", or_null(parameters.running_variance), mean},
                        {"saved.mean", or_null(saved.mean), mean},
                        {"saved.inverse_deviation", or_null(saved.inverse_deviation), mean}},
                       {{"x", x, x_},
                        {"y", y, y_},
                        {"parameters.scale", parameters.scale, scale},
                        {"parameters.bias", parameters.bias, scale}});
  }

  void check_backward(const AnyView& x, const NormalizationParameters& parameters,
                      const AnyView& dy, const NormalizationGradients& gradients,
                      const NormalizationSaved& saved) const {
    require_pair("saved.mean", saved.mean, "saved.inverse_deviation", saved.inverse_deviation);
    if (is_fused()) method.require_given("saved.y", saved.y, "for the fused activation");
    if (options_.z) method.require_given("gradients.dz", gradients.dz, "since options.z is given");
    const CudnnOperand dx("gradients.dx", gradients.dx, x_);
    const CudnnOperand dz("gradients.dz", or_null(gradients.dz), y_);
    const CudnnMethod::Operands inputs{
        {"x", x, x_}, {"dy", dy, y_}, {"parameters.scale", parameters.scale, scale}};
    method.require_same_or_apart(dx, inputs);
    method.require_same_or_apart(dz, inputs);
    method.require_apart(dz, {dx});
    require_each_apart({{"gradients.dscale", gradients.dscale, scale},
                        {"gradients.dbias", gradients.dbias, scale}},
                       inputs);
  }

  const CudnnMethod method;
  const Blend blend;
  const cudnnNormMode_t mode;
  const cudnnNormAlgo_t algorithm;
  cudnnNormOps_t ops = CUDNN_NORM_OPS_NORM;
  cudnnBatchNormMode_t batch_mode = CUDNN_BATCHNORM_PER_ACTIVATION;
  cudnnBatchNormOps_t batch_ops = CUDNN_BATCHNORM_OPS_BN;
  Tensor scale;
  Tensor mean;
  // These are null where the fusion has no use for them.
  Tensor z = nullptr;
  Tensor fused_y = nullptr;
  Handle<cudnnActivationDescriptor_t> activation = nullptr;

 private:
  void require_pair(const char* name, const std::optional<AnyView>& view, const char* other_name,
                    const std::optional<AnyView>& other) const {
    if (view.has_value() == other.has_value()) return;
    method.refuse({view ? other_name : name, "is not given",
                   text("a view, like ", view ? name : other_name)});
  }

  void require_each_apart(CudnnMethod::Operands outputs, CudnnMethod::Operands others) const {
    for (const auto* output = outputs.begin(); output != outputs.end(); ++output) {
      method.require_apart(*output, others);
      for (const auto* earlier = outputs.begin(); earlier != output; ++earlier) {
        method.require_apart(*output, {*earlier});
      }
    }
  }

  void check_forward(const AnyView& x, const NormalizationParameters& parameters,
                     const AnyView& y) const {
    method.require_same_or_apart({"y", y, y_},
                                 {{"x", x, x_}, {"options.z", or_null(options_.z), y_}});
    method.require_apart(
        {"y", y, y_},
        {{"parameters.scale", parameters.scale, scale},
         {"parameters.bias", parameters.bias, scale},
         {"parameters.running_mean", or_null(parameters.running_mean), mean},
         {"parameters.running_variance", or_null(parameters.running_variance), mean}});
  }

  Family family_;
  const Cudnn& dnn_;
  const TensorDescriptor& x_;
  const TensorDescriptor& y_;
  const NormalizationOptions& options_;
  CallSite site_;
};

Blend parameter_blend(const Layer& layer, const NormalizationOptions& options) {
  return {Scaling{options.parameter_alpha, options.parameter_beta}, layer.blend.is_double()};
}

// Each of divisive normalisation's two temporaries is as large as x, and starts aligned.
std::size_t temporary_bytes(const TensorDescriptor& x_desc, CallSite site) {
  constexpr std::size_t kAlignment = 256;
  return (x_desc.size_in_bytes(site) + kAlignment - 1) / kAlignment * kAlignment;
}

Region part_of(const AnyView& workspace, std::size_t index, std::size_t bytes) {
  Region part = workspace.region();
  part.address = static_cast<std::byte*>(part.address) + index * bytes;
  part.bytes = bytes;
  part.type = DataType::untyped;
  return part;
}

}  // namespace

void Cudnn::batch_normalization_inference(const TensorDescriptor& x_desc, const AnyView& x,
                                          const NormalizationParameters& parameters,
                                          const TensorDescriptor& y_desc, const AnyView& y,
                                          const NormalizationOptions& options, CallSite site) {
  const Layer layer("Cudnn::batch_normalization_inference", Family::batch, *this, x_desc, y_desc,
                    options, options.z.has_value(), site);
  if (layer.is_fused()) {
    layer.method.refuse(
        {"options.activation", "is set", "identity; normalization_inference can fuse one"});
  }
  layer.check_inference(x, parameters, y);
  cudnn::batch_normalization_forward_inference(
      backend(), *this, layer.batch_mode, layer.blend.alpha(), layer.blend.beta(), x_desc, x,
      y_desc, y, layer.scale, parameters.scale, parameters.bias, or_null(parameters.running_mean),
      or_null(parameters.running_variance), options.epsilon, site);
}

void Cudnn::batch_normalization_training(const TensorDescriptor& x_desc, const AnyView& x,
                                         const NormalizationParameters& parameters,
                                         const TensorDescriptor& y_desc, const AnyView& y,
                                         const NormalizationSaved& saved,
                                         const NormalizationOptions& options, CallSite site) {
  const Layer layer("Cudnn::batch_normalization_training", Family::batch, *this, x_desc, y_desc,
                    options, options.z.has_value(), site);
  layer.check_training(x, parameters, y, saved);
  const std::size_t reserve = layer.checked_reserve(saved);
  const std::size_t bytes = layer.forward_bytes();
  cudnn::batch_normalization_forward_training_ex(
      backend(), *this, layer.batch_mode, layer.batch_ops, layer.blend.alpha(), layer.blend.beta(),
      x_desc, x, layer.z, or_null(options.z), y_desc, y, layer.scale, parameters.scale,
      parameters.bias, options.average_factor, or_null(parameters.running_mean),
      or_null(parameters.running_variance), options.epsilon, or_null(saved.mean),
      or_null(saved.inverse_deviation), layer.activation,
      layer.method.workspace(options.workspace, bytes, {{"x", x, x_desc}, {"y", y, y_desc}}), bytes,
      or_null(saved.reserve_space), reserve, site);
}

void Cudnn::batch_normalization_backward(const TensorDescriptor& x_desc, const AnyView& x,
                                         const NormalizationParameters& parameters,
                                         const TensorDescriptor& dy_desc, const AnyView& dy,
                                         const NormalizationGradients& gradients,
                                         const NormalizationSaved& saved,
                                         const NormalizationOptions& options, CallSite site) {
  const Layer layer("Cudnn::batch_normalization_backward", Family::batch, *this, x_desc, dy_desc,
                    options, options.z || gradients.dz, site);
  layer.check_backward(x, parameters, dy, gradients, saved);
  const std::size_t reserve = layer.checked_reserve(saved);
  const std::size_t bytes = layer.backward_bytes();
  const Blend weights = parameter_blend(layer, options);
  cudnn::batch_normalization_backward_ex(
      backend(), *this, layer.batch_mode, layer.batch_ops, layer.blend.alpha(), layer.blend.beta(),
      weights.alpha(), weights.beta(), x_desc, x, layer.fused_y, or_null(saved.y), dy_desc, dy,
      layer.z, or_null(gradients.dz), x_desc, gradients.dx, layer.scale, parameters.scale,
      parameters.bias, gradients.dscale, gradients.dbias, options.epsilon, or_null(saved.mean),
      or_null(saved.inverse_deviation), layer.activation,
      layer.method.workspace(
          options.workspace, bytes,
          {{"x", x, x_desc}, {"dy", dy, dy_desc}, {"gradients.dx", gradients.dx, x_desc}}),
      bytes, or_null(saved.reserve_space), reserve, site);
}

SpaceSizes Cudnn::batch_normalization_space_sizes(const TensorDescriptor& x_desc,
                                                  const TensorDescriptor& y_desc,
                                                  const NormalizationOptions& options,
                                                  CallSite site) {
  return Layer("Cudnn::batch_normalization_space_sizes", Family::batch, *this, x_desc, y_desc,
               options, options.z.has_value(), site)
      .space_sizes();
}

void Cudnn::normalization_inference(const TensorDescriptor& x_desc, const AnyView& x,
                                    const NormalizationParameters& parameters,
                                    const TensorDescriptor& y_desc, const AnyView& y,
                                    const NormalizationOptions& options, CallSite site) {
  const Layer layer("Cudnn::normalization_inference", Family::general, *this, x_desc, y_desc,
                    options, options.z.has_value(), site);
  layer.check_inference(x, parameters, y);
  cudnn::normalization_forward_inference(
      backend(), *this, layer.mode, layer.ops, layer.algorithm, layer.blend.alpha(),
      layer.blend.beta(), x_desc, x, layer.scale, parameters.scale, parameters.bias, layer.mean,
      or_null(parameters.running_mean), or_null(parameters.running_variance), layer.z,
      or_null(options.z), layer.activation, y_desc, y, options.epsilon, kOneGroup, site);
}

void Cudnn::normalization_training(const TensorDescriptor& x_desc, const AnyView& x,
                                   const NormalizationParameters& parameters,
                                   const TensorDescriptor& y_desc, const AnyView& y,
                                   const NormalizationSaved& saved,
                                   const NormalizationOptions& options, CallSite site) {
  const Layer layer("Cudnn::normalization_training", Family::general, *this, x_desc, y_desc,
                    options, options.z.has_value(), site);
  layer.check_training(x, parameters, y, saved);
  const std::size_t reserve = layer.checked_reserve(saved);
  const std::size_t bytes = layer.forward_bytes();
  cudnn::normalization_forward_training(
      backend(), *this, layer.mode, layer.ops, layer.algorithm, layer.blend.alpha(),
      layer.blend.beta(), x_desc, x, layer.scale, parameters.scale, parameters.bias,
      options.average_factor, layer.mean, or_null(parameters.running_mean),
      or_null(parameters.running_variance), options.epsilon, or_null(saved.mean),
      or_null(saved.inverse_deviation), layer.activation, layer.z, or_null(options.z), y_desc, y,
      layer.method.workspace(options.workspace, bytes, {{"x", x, x_desc}, {"y", y, y_desc}}), bytes,
      or_null(saved.reserve_space), reserve, kOneGroup, site);
}

void Cudnn::normalization_backward(const TensorDescriptor& x_desc, const AnyView& x,
                                   const NormalizationParameters& parameters,
                                   const TensorDescriptor& dy_desc, const AnyView& dy,
                                   const NormalizationGradients& gradients,
                                   const NormalizationSaved& saved,
                                   const NormalizationOptions& options, CallSite site) {
  const Layer layer("Cudnn::normalization_backward", Family::general, *this, x_desc, dy_desc,
                    options, options.z || gradients.dz, site);
  layer.check_backward(x, parameters, dy, gradients, saved);
  const std::size_t reserve = layer.checked_reserve(saved);
  const std::size_t bytes = layer.backward_bytes();
  const Blend weights = parameter_blend(layer, options);
  cudnn::normalization_backward(
      backend(), *this, layer.mode, layer.ops, layer.algorithm, layer.blend.alpha(),
      layer.blend.beta(), weights.alpha(), weights.beta(), x_desc, x, layer.fused_y,
      or_null(saved.y), dy_desc, dy, layer.z, or_null(gradients.dz), x_desc, gradients.dx,
      layer.scale, parameters.scale, parameters.bias, gradients.dscale, gradients.dbias,
      options.epsilon, layer.mean, or_null(saved.mean), or_null(saved.inverse_deviation),
      layer.activation,
      layer.method.workspace(
          options.workspace, bytes,
          {{"x", x, x_desc}, {"dy", dy, dy_desc}, {"gradients.dx", gradients.dx, x_desc}}),
      bytes, or_null(saved.reserve_space), reserve, kOneGroup, site);
}

SpaceSizes Cudnn::normalization_space_sizes(const TensorDescriptor& x_desc,
                                            const TensorDescriptor& y_desc,
                                            const NormalizationOptions& options, CallSite site) {
  return Layer("Cudnn::normalization_space_sizes", Family::general, *this, x_desc, y_desc, options,
               options.z.has_value(), site)
      .space_sizes();
}

void Cudnn::divisive_normalization_forward(const LrnDescriptor& lrn, const TensorDescriptor& x_desc,
                                           const AnyView& x, const TensorDescriptor& y_desc,
                                           const AnyView& y,
                                           const DivisiveNormalizationOptions& options,
                                           CallSite site) {
  const CudnnMethod method("Cudnn::divisive_normalization_forward", *this, site);
  const CudnnOperand input("x", x, x_desc);
  const CudnnOperand means("options.means", or_null(options.means), x_desc);
  const CudnnOperand output("y", y, y_desc);
  method.require_apart(output, {input, means});
  const std::size_t bytes = temporary_bytes(x_desc, site);
  const AnyView& workspace = method.workspace(options.workspace, 2 * bytes, {input, means, output});
  const Blend blend(options, y_desc);
  cudnn::divisive_normalization_forward(backend(), *this, lrn, CUDNN_DIVNORM_PRECOMPUTED_MEANS,
                                        blend.alpha(), x_desc, x, means.region,
                                        part_of(workspace, 0, bytes), part_of(workspace, 1, bytes),
                                        blend.beta(), y_desc, y, site);
}

void Cudnn::divisive_normalization_backward(const LrnDescriptor& lrn,
                                            const TensorDescriptor& x_desc, const AnyView& x,
                                            const AnyView& dy, const TensorDescriptor& dx_desc,
                                            const AnyView& dx,
                                            const DivisiveNormalizationOptions& options,
                                            CallSite site) {
  const CudnnMethod method("Cudnn::divisive_normalization_backward", *this, site);
  const CudnnOperand input("x", x, x_desc);
  const CudnnOperand means("options.means", or_null(options.means), x_desc);
  const CudnnOperand gradient("dy", dy, x_desc);
  const CudnnOperand output("dx", dx, dx_desc);
  const CudnnOperand dmeans("options.dmeans", or_null(options.dmeans), dx_desc);
  method.require_apart(output, {input, means, gradient});
  method.require_apart(dmeans, {input, means, gradient, output});
  const std::size_t bytes = temporary_bytes(x_desc, site);
  const AnyView& workspace =
      method.workspace(options.workspace, 2 * bytes, {input, means, gradient, output, dmeans});
  const Blend blend(options, dx_desc);
  cudnn::divisive_normalization_backward(backend(), *this, lrn, CUDNN_DIVNORM_PRECOMPUTED_MEANS,
                                         blend.alpha(), x_desc, x, means.region, dy,
                                         part_of(workspace, 0, bytes), part_of(workspace, 1, bytes),
                                         blend.beta(), dx_desc, dx, dmeans.region, site);
}

std::size_t Cudnn::divisive_normalization_workspace_bytes(const TensorDescriptor& x_desc,
                                                          CallSite site) {
  return 2 * temporary_bytes(x_desc, site);
}

}  // namespace ferrule
