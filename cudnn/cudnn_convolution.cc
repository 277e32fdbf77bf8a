// Cudnn's convolutions, which unlike its other methods need an algorithm and a workspace.

#include <ferrule/cudnn/cudnn.h>

#include "cudnn/internal/blend.h"
#include "cudnn/internal/building.h"
#include "cudnn/internal/method.h"
#include "runtime/internal/extent.h"

namespace ferrule {
namespace {

using detail::Blend;
using detail::ConvolutionPlan;
using detail::ConvolutionProblem;
using detail::CudnnMethod;
using detail::CudnnOperand;
using detail::or_null;
using detail::Pass;
using detail::text;
using Descriptor = Handle<cudnnConvolutionDescriptor_t>;

ConvolutionChoice choose(const Cudnn& dnn, const ConvolutionProblem& problem,
                         const ConvolutionOptions& options, CallSite site) {
  return CudnnMethod(problem.method, dnn, site)
      .state()
      .planner.plan(dnn, problem, options, site)
      .choice;
}

template <class Launch>
void run(const Cudnn& dnn, const ConvolutionProblem& problem, const CudnnOperand& output,
         CudnnMethod::Operands inputs, const ConvolutionOptions& options, CallSite site,
         Launch launch) {
  const CudnnMethod method(problem.method, dnn, site);
  detail::ConvolutionPlanner& planner = method.state().planner;
  const ConvolutionPlan* plan = nullptr;
  try {
    plan = &planner.plan(dnn, problem, options, site);
  } catch (const Error& error) {
    // What a query refuses, the convolution refuses too, and that is the call the user asked for.
    if (error.status() != 0 && detail::blames_arguments(error.kind())) {
      method.require_apart(output, inputs);
      launch(problem.conv, plain_algorithm(problem, options, site), AnyView(), 0);
    }
    throw;
  }
  method.require_apart(output, inputs);
  const std::size_t bytes = plan->choice.workspace_bytes;
  if (options.workspace) {
    const CudnnOperand given("options.workspace", *options.workspace, bytes);
    method.require_apart(given, {output});
    method.require_apart(given, inputs);
  }
  launch(plan->descriptor(problem.conv), plan->algorithm,
         options.workspace ? *options.workspace : method.own_workspace(bytes), bytes);
}

// 0 for descriptors that the call itself will refuse.
std::size_t column_bytes(const ConvolutionDescriptor& conv, const TensorDescriptor& x_desc,
                         const FilterDescriptor& w_desc) {
  const Backend backend = conv.backend();
  const detail::Dims filter = detail::read(backend, w_desc).value_or({}).dims;
  detail::Dims y{.count = filter.count};
  if (!cudnn::try_get_convolution_nd_forward_output_dim(backend, conv, x_desc, w_desc, y.count,
                                                        y.values, {})
           .ok() ||
      y.count == 0) {
    return 0;
  }
  const auto outputs = static_cast<std::size_t>(filter.values[0]);
  return detail::saturating_product(w_desc.size_in_bytes({}) / outputs, y.product() / outputs);
}

// One value for each of y's channels.
Handle<cudnnTensorDescriptor_t> bias_descriptor(const CudnnMethod& method, Backend backend,
                                                const TensorDescriptor& x_desc,
                                                const TensorDescriptor& y_desc, CallSite site) {
  const detail::TensorContents y = detail::read(backend, y_desc, site).value();
  const DataType x_type = x_desc.type(site);
  detail::Dims dims{.count = y.dims.count};
  dims.values.fill(1);
  dims.values[1] = y.dims.values[1];
  const auto bias = method.state().tensors[0].get(backend, site);
  cudnn::set_tensor_nd_descriptor_ex(
      backend, bias,
      detail::layout_of(y) == TensorLayout::nhwc ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW,
      x_type == DataType::i8 || x_type == DataType::u8 ? CUDNN_DATA_FLOAT : y.type, dims.count,
      dims.list(), site);
  return bias;
}

}  // namespace

void Cudnn::convolution_forward(const ConvolutionDescriptor& conv, const TensorDescriptor& x_desc,
                                const AnyView& x, const FilterDescriptor& w_desc, const AnyView& w,
                                const TensorDescriptor& y_desc, const AnyView& y,
                                const ConvolutionOptions& options, CallSite site) {
  const Blend blend(options, y_desc);
  run(*this, {Pass::forward, "Cudnn::convolution_forward", conv, x_desc, w_desc, y_desc},
      {"y", y, y_desc}, {{"x", x, x_desc}, {"w", w, w_desc}}, options, site,
      [&](Descriptor planned, int algorithm, const AnyView& workspace, std::size_t bytes) {
        cudnn::convolution_forward(backend(), *this, blend.alpha(), x_desc, x, w_desc, w, planned,
                                   static_cast<cudnnConvolutionFwdAlgo_t>(algorithm), workspace,
                                   bytes, blend.beta(), y_desc, y, site);
      });
}

void Cudnn::convolution_backward_data(const ConvolutionDescriptor& conv,
                                      const FilterDescriptor& w_desc, const AnyView& w,
                                      const TensorDescriptor& dy_desc, const AnyView& dy,
                                      const TensorDescriptor& dx_desc, const AnyView& dx,
                                      const ConvolutionOptions& options, CallSite site) {
  const Blend blend(options, dx_desc);
  run(*this,
      {Pass::backward_data, "Cudnn::convolution_backward_data", conv, dx_desc, w_desc, dy_desc},
      {"dx", dx, dx_desc}, {{"w", w, w_desc}, {"dy", dy, dy_desc}}, options, site,
      [&](Descriptor planned, int algorithm, const AnyView& workspace, std::size_t bytes) {
        cudnn::convolution_backward_data(backend(), *this, blend.alpha(), w_desc, w, dy_desc, dy,
                                         planned,
                                         static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm),
                                         workspace, bytes, blend.beta(), dx_desc, dx, site);
      });
}

void Cudnn::convolution_backward_filter(const ConvolutionDescriptor& conv,
                                        const TensorDescriptor& x_desc, const AnyView& x,
                                        const TensorDescriptor& dy_desc, const AnyView& dy,
                                        const FilterDescriptor& dw_desc, const AnyView& dw,
                                        const ConvolutionOptions& options, CallSite site) {
  const Blend blend(options, x_desc);
  run(*this,
      {Pass::backward_filter, "Cudnn::convolution_backward_filter", conv, x_desc, dw_desc, dy_desc},
      {"dw", dw, dw_desc}, {{"x", x, x_desc}, {"dy", dy, dy_desc}}, options, site,
      [&](Descriptor planned, int algorithm, const AnyView& workspace, std::size_t bytes) {
        cudnn::convolution_backward_filter(backend(), *this, blend.alpha(), x_desc, x, dy_desc, dy,
                                           planned,
                                           static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm),
                                           workspace, bytes, blend.beta(), dw_desc, dw, site);
      });
}

void Cudnn::convolution_backward_bias(const TensorDescriptor& dy_desc, const AnyView& dy,
                                      const TensorDescriptor& db_desc, const AnyView& db,
                                      const Scaling& scaling, CallSite site) {
  CudnnMethod("Cudnn::convolution_backward_bias", *this, site)
      .require_apart({"db", db, db_desc}, {{"dy", dy, dy_desc}});
  const Blend blend(scaling, db_desc);
  cudnn::convolution_backward_bias(backend(), *this, blend.alpha(), dy_desc, dy, blend.beta(),
                                   db_desc, db, site);
}

void Cudnn::convolution_bias_activation_forward(const ConvolutionDescriptor& conv,
                                                const ActivationDescriptor& activation,
                                                const TensorDescriptor& x_desc, const AnyView& x,
                                                const FilterDescriptor& w_desc, const AnyView& w,
                                                const ConvolutionAddends& addends,
                                                const TensorDescriptor& y_desc, const AnyView& y,
                                                const ConvolutionOptions& options, CallSite site) {
  constexpr const char* kName = "Cudnn::convolution_bias_activation_forward";
  const CudnnMethod method(kName, *this, site);
  if (addends.z && options.beta != 0) {
    method.refuse(
        {"options.beta", text("is ", options.beta), "0, since addends.z takes its place"});
  }
  const CudnnOperand output("y", y, y_desc);
  method.require_same_or_apart(output, {{"addends.z", or_null(addends.z), y_desc}});
  ConvolutionOptions chosen = options;
  // cuDNN has no other algorithm for it.
  if (options.algorithm == ConvolutionAlgorithm::automatic &&
      activation.mode(site) == ActivationMode::identity) {
    chosen.algorithm = ConvolutionAlgorithm::implicit_precomp_gemm;
  }
  const auto bias_desc = bias_descriptor(method, backend(), x_desc, y_desc, site);
  const Blend blend(Scaling{options.alpha, addends.z ? addends.z_scale : options.beta}, y_desc);
  run(*this, {Pass::forward, kName, conv, x_desc, w_desc, y_desc}, output,
      {{"x", x, x_desc}, {"w", w, w_desc}, {"addends.bias", addends.bias, bias_desc}}, chosen, site,
      [&](Descriptor planned, int algorithm, const AnyView& workspace, std::size_t bytes) {
        cudnn::convolution_bias_activation_forward(
            backend(), *this, blend.alpha(), x_desc, x, w_desc, w, planned,
            static_cast<cudnnConvolutionFwdAlgo_t>(algorithm), workspace, bytes, blend.beta(),
            y_desc, addends.z ? *addends.z : y, bias_desc, addends.bias, activation, y_desc, y,
            site);
      });
}

void Cudnn::im2col(const ConvolutionDescriptor& conv, const TensorDescriptor& x_desc,
                   const AnyView& x, const FilterDescriptor& w_desc, const AnyView& columns,
                   CallSite site) {
  CudnnMethod("Cudnn::im2col", *this, site)
      .require_apart({"columns", columns, column_bytes(conv, x_desc, w_desc)}, {{"x", x, x_desc}});
  cudnn::im2col(backend(), *this, x_desc, x, w_desc, conv, columns, site);
}

void Cudnn::reorder_filter(const FilterDescriptor& w_desc, const FilterAndBias& source,
                           const FilterAndBias& reordered, CallSite site) {
  const CudnnMethod method("Cudnn::reorder_filter", *this, site);
  if (source.bias) method.require_given("reordered.bias", reordered.bias, "like source.bias");
  if (reordered.bias) method.require_given("source.bias", source.bias, "like reordered.bias");
  const std::size_t bias_bytes = detail::contents(w_desc, site).dims.values[0] * sizeof(float);
  method.require_apart({"reordered.filter", reordered.filter, w_desc},
                       {{"source.filter", source.filter, w_desc}});
  method.require_apart({"reordered.bias", or_null(reordered.bias), bias_bytes},
                       {{"source.bias", or_null(source.bias), bias_bytes}});
  cudnn::reorder_filter_and_bias(backend(), *this, w_desc, CUDNN_DEFAULT_REORDER, source.filter,
                                 reordered.filter, source.bias ? 1 : 0, or_null(source.bias),
                                 or_null(reordered.bias), site);
}

ConvolutionChoice Cudnn::choose_convolution_forward(const ConvolutionDescriptor& conv,
                                                    const TensorDescriptor& x_desc,
                                                    const FilterDescriptor& w_desc,
                                                    const TensorDescriptor& y_desc,
                                                    const ConvolutionOptions& options,
                                                    CallSite site) {
  return choose(*this,
                {Pass::forward, "Cudnn::choose_convolution_forward", conv, x_desc, w_desc, y_desc},
                options, site);
}

ConvolutionChoice Cudnn::choose_convolution_backward_data(const ConvolutionDescriptor& conv,
                                                          const FilterDescriptor& w_desc,
                                                          const TensorDescriptor& dy_desc,
                                                          const TensorDescriptor& dx_desc,
                                                          const ConvolutionOptions& options,
                                                          CallSite site) {
  return choose(*this,
                {Pass::backward_data, "Cudnn::choose_convolution_backward_data", conv, dx_desc,
                 w_desc, dy_desc},
                options, site);
}

ConvolutionChoice Cudnn::choose_convolution_backward_filter(const ConvolutionDescriptor& conv,
                                                            const TensorDescriptor& x_desc,
                                                            const TensorDescriptor& dy_desc,
                                                            const FilterDescriptor& dw_desc,
                                                            const ConvolutionOptions& options,
                                                            CallSite site) {
  return choose(*this,
                {Pass::backward_filter, "Cudnn::choose_convolution_backward_filter", conv, x_desc,
                 dw_desc, dy_desc},
                options, site);
}

}  // namespace ferrule
