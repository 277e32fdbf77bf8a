// A builder's operations that go element by element.

#include <algorithm>
#include <array>

#include "cudnn/attributes/pointwise.h"
#include "cudnn/internal/enums.h"
#include "cudnn/internal/graph_model.h"

namespace ferrule {
namespace detail {
namespace {

using Role = ModelTensor::Role;

#define FERRULE_MODE(ours, theirs) {PointwiseMode::ours, CUDNN_POINTWISE_##theirs, #ours}
constexpr Twins<PointwiseMode, cudnnPointwiseMode_t, 51> kPointwiseModes{{
    FERRULE_MODE(add, ADD),
    FERRULE_MODE(add_square, ADD_SQUARE),
    FERRULE_MODE(subtract, SUB),
    FERRULE_MODE(multiply, MUL),
    FERRULE_MODE(divide, DIV),
    FERRULE_MODE(remainder, MOD),
    FERRULE_MODE(power, POW),
    FERRULE_MODE(min, MIN),
    FERRULE_MODE(max, MAX),
    FERRULE_MODE(atan2, ATAN2),
    FERRULE_MODE(equal, CMP_EQ),
    FERRULE_MODE(not_equal, CMP_NEQ),
    FERRULE_MODE(greater, CMP_GT),
    FERRULE_MODE(greater_equal, CMP_GE),
    FERRULE_MODE(less, CMP_LT),
    FERRULE_MODE(less_equal, CMP_LE),
    FERRULE_MODE(logical_and, LOGICAL_AND),
    FERRULE_MODE(logical_or, LOGICAL_OR),
    FERRULE_MODE(logical_not, LOGICAL_NOT),
    FERRULE_MODE(identity, IDENTITY),
    FERRULE_MODE(abs, ABS),
    FERRULE_MODE(negate, NEG),
    FERRULE_MODE(reciprocal, RECIPROCAL),
    FERRULE_MODE(ceil, CEIL),
    FERRULE_MODE(floor, FLOOR),
    FERRULE_MODE(sqrt, SQRT),
    FERRULE_MODE(rsqrt, RSQRT),
    FERRULE_MODE(exp, EXP),
    FERRULE_MODE(log, LOG),
    FERRULE_MODE(sin, SIN),
    FERRULE_MODE(cos, COS),
    FERRULE_MODE(tan, TAN),
    FERRULE_MODE(erf, ERF),
    FERRULE_MODE(relu, RELU_FWD),
    FERRULE_MODE(tanh, TANH_FWD),
    FERRULE_MODE(sigmoid, SIGMOID_FWD),
    FERRULE_MODE(elu, ELU_FWD),
    FERRULE_MODE(gelu, GELU_FWD),
    FERRULE_MODE(gelu_tanh, GELU_APPROX_TANH_FWD),
    FERRULE_MODE(softplus, SOFTPLUS_FWD),
    FERRULE_MODE(swish, SWISH_FWD),
    FERRULE_MODE(index, GEN_INDEX),
    FERRULE_MODE(relu_backward, RELU_BWD),
    FERRULE_MODE(tanh_backward, TANH_BWD),
    FERRULE_MODE(sigmoid_backward, SIGMOID_BWD),
    FERRULE_MODE(elu_backward, ELU_BWD),
    FERRULE_MODE(gelu_backward, GELU_BWD),
    FERRULE_MODE(gelu_tanh_backward, GELU_APPROX_TANH_BWD),
    FERRULE_MODE(softplus_backward, SOFTPLUS_BWD),
    FERRULE_MODE(swish_backward, SWISH_BWD),
    FERRULE_MODE(select, BINARY_SELECT),
}};
#undef FERRULE_MODE

// NVIDIA's graphs have no others, so the builder makes the rest out of these.
constexpr Twins<ReduceTensorOp, cudnnReduceTensorOp_t, 5> kGraphReductions{{
    {ReduceTensorOp::sum, CUDNN_REDUCE_TENSOR_ADD, "sum"},
    {ReduceTensorOp::product, CUDNN_REDUCE_TENSOR_MUL, "product"},
    {ReduceTensorOp::min, CUDNN_REDUCE_TENSOR_MIN, "min"},
    {ReduceTensorOp::max, CUDNN_REDUCE_TENSOR_MAX, "max"},
    {ReduceTensorOp::abs_max, CUDNN_REDUCE_TENSOR_AMAX, "abs_max"},
}};

// Only what differs from cuDNN's defaults, since some engines take a plain ReLU alone.
void set_parameters(BackendDescriptor& settings, cudnnPointwiseMode_t mode,
                    const PointwiseOptions& options, CallSite site) {
  const auto set = [&](cudnnBackendAttributeName_t attribute, double value, double plain) {
    if (value != plain) settings.set(attribute, value, site);
  };
  if (mode == CUDNN_POINTWISE_RELU_FWD || mode == CUDNN_POINTWISE_RELU_BWD) {
    set(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, options.relu_slope, 0);
    set(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, options.relu_lower_clip, 0);
    if (options.relu_upper_clip) {
      settings.set(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, *options.relu_upper_clip, site);
    }
  } else if (mode == CUDNN_POINTWISE_ELU_FWD || mode == CUDNN_POINTWISE_ELU_BWD) {
    set(CUDNN_ATTR_POINTWISE_ELU_ALPHA, options.elu_alpha, 1);
  } else if (mode == CUDNN_POINTWISE_SOFTPLUS_FWD || mode == CUDNN_POINTWISE_SOFTPLUS_BWD) {
    set(CUDNN_ATTR_POINTWISE_SOFTPLUS_BETA, options.softplus_beta, 1);
  } else if (mode == CUDNN_POINTWISE_SWISH_FWD || mode == CUDNN_POINTWISE_SWISH_BWD) {
    set(CUDNN_ATTR_POINTWISE_SWISH_BETA, options.swish_beta, 1);
  } else if (mode == CUDNN_POINTWISE_GEN_INDEX) {
    settings.set(CUDNN_ATTR_POINTWISE_AXIS, options.axis, site);
  }
}

// The operand whose type and layout the result takes, with the dims that all repeat to.
ModelTensor broadcast(const GraphStep& step, const std::vector<GraphStep::Operand>& operands) {
  ModelTensor common;
  for (const GraphStep::Operand& operand : operands) {
    if (operand.dims.empty()) continue;
    if (common.dims.empty()) common = static_cast<const ModelTensor&>(operand);
    const auto agree = [](std::int64_t a, std::int64_t b) { return a == b || a == 1 || b == 1; };
    if (!std::ranges::equal(operand.dims, common.dims, agree)) {
      step.refuse_dims(operand, text(common.dims, ", or 1 in place of any of them"));
    }
    Sizes dims = common.dims;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      dims[axis] = std::max(dims[axis], operand.dims[axis]);
    }
    if (dims != common.dims && dims == operand.dims)
      common = static_cast<const ModelTensor&>(operand);
    common.dims = dims;
  }
  if (common.dims.empty()) step.refuse({"operands", "are all scalars", "at least one tensor"});
  return common;
}

}  // namespace

GraphTensor GraphStep::pointwise(PointwiseMode mode, List<GraphTensor> operands,
                                 const PointwiseOptions& options,
                                 std::optional<cudnnDataType_t> math) const {
  const cudnnPointwiseMode_t their_mode = theirs("mode", kPointwiseModes, mode);
  const std::string name = name_in(kPointwiseModes, their_mode);
  const int count = attributes::operand_count(their_mode);
  if (std::ssize(operands) != count) {
    refuse({"operands", text("has ", operands.size(), " tensors"), text(count, ", for ", name)});
  }
  constexpr std::array kArguments{"operands[0]", "operands[1]", "operands[2]"};
  std::vector<Operand> given;
  for (const GraphTensor token : operands)
    given.push_back(operand(kArguments[given.size()], token));
  const ModelTensor common = broadcast(*this, given);
  const std::size_t rank = common.dims.size();
  if (mode == PointwiseMode::index &&
      (options.axis < 0 || std::cmp_greater_equal(options.axis, rank))) {
    refuse({"options.axis", text("is ", options.axis), text("from 0 to ", rank - 1)});
  }

  constexpr std::array kForward{CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                                CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                                CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  constexpr std::array kBackward{CUDNN_ATTR_OPERATION_POINTWISE_DYDESC,
                                 CUDNN_ATTR_OPERATION_POINTWISE_XDESC};
  const bool is_backward = attributes::is_backward(their_mode);
  ModelOperation::Tensors reads;
  for (const Operand& one : given) {
    reads.emplace_back(is_backward ? kBackward[reads.size()] : kForward[reads.size()],
                       one.dims.empty() ? scalar(one.value, rank) : one.index);
  }
  const TensorIndex y = result(common, common.dims);
  if (attributes::is_logical(their_mode)) math = CUDNN_DATA_INT32;
  if (attributes::is_logical(their_mode) || attributes::is_comparison(their_mode)) {
    model_.tensors[y].virtual_type = CUDNN_DATA_BOOLEAN;
  } else if (math) {
    model_.tensors[y].virtual_type = math;
  }
  return add(
      {name,
       CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
       std::move(reads),
       {{is_backward ? CUDNN_ATTR_OPERATION_POINTWISE_DXDESC : CUDNN_ATTR_OPERATION_POINTWISE_YDESC,
         y}},
       [=](BackendDescriptor& operation, const Lowering& to) {
         BackendDescriptor settings(to.backend, CUDNN_BACKEND_POINTWISE_DESCRIPTOR, to.site);
         settings.set(CUDNN_ATTR_POINTWISE_MODE, their_mode, to.site);
         settings.set(CUDNN_ATTR_POINTWISE_MATH_PREC, math.value_or(to.math), to.site);
         set_parameters(settings, their_mode, options, to.site);
         settings.finalize(to.site);
         operation.set_descriptor(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, settings, to.site);
       }});
}

Sizes GraphStep::reduced_dims(GraphTensor x, List<int> axes) const {
  Sizes dims = operand("x", x, 2, CUDNN_DIM_MAX).dims;
  if (axes.empty() || std::ranges::min(axes) < 0 || std::ranges::max(axes) >= std::ssize(dims)) {
    refuse(
        {"axes", text("is ", axes), text("at least one axis, each from 0 to ", dims.size() - 1)});
  }
  for (const int axis : axes) dims[axis] = 1;
  return dims;
}

GraphTensor GraphStep::reduce(ReduceTensorOp op, GraphTensor x, List<int> axes) const {
  const cudnnReduceTensorOp_t their_op = theirs("op", kGraphReductions, op);
  const Sizes dims = reduced_dims(x, axes);
  const Operand input = operand("x", x);
  return add({text("reduce_", name_in(kGraphReductions, their_op)),
              CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
              {{CUDNN_ATTR_OPERATION_REDUCTION_XDESC, input.index}},
              {{CUDNN_ATTR_OPERATION_REDUCTION_YDESC, statistic(input, dims)}},
              [=](BackendDescriptor& operation, const Lowering& to) {
                BackendDescriptor settings(to.backend, CUDNN_BACKEND_REDUCTION_DESCRIPTOR, to.site);
                settings.set(CUDNN_ATTR_REDUCTION_OPERATOR, their_op, to.site);
                settings.set(CUDNN_ATTR_REDUCTION_COMP_TYPE, to.math, to.site);
                settings.finalize(to.site);
                operation.set_descriptor(CUDNN_ATTR_OPERATION_REDUCTION_DESC, settings, to.site);
              }});
}

}  // namespace detail

using detail::GraphStep;
using detail::ModelTensor;

GraphTensor Graph::Builder::pointwise(PointwiseMode mode, List<GraphTensor> operands,
                                      const PointwiseOptions& options, CallSite site) {
  return GraphStep(*model_, "Graph::Builder::pointwise", site).pointwise(mode, operands, options);
}

GraphTensor Graph::Builder::cast(GraphTensor x, DataType type, CallSite site) {
  const GraphStep step(*model_, "Graph::Builder::cast", site);
  const cudnnDataType_t their_type = step.theirs("type", detail::kDataTypes, type);
  static_cast<void>(step.operand("x", x, 2, CUDNN_DIM_MAX));
  const GraphTensor y = step.pointwise(PointwiseMode::identity, {x});
  ModelTensor& tensor = model_->tensors[step.operand("y", y).index];
  tensor.type = type;
  tensor.virtual_type = their_type;
  return y;
}

GraphTensor Graph::Builder::reduce(ReduceTensorOp op, GraphTensor x, List<int> axes,
                                   CallSite site) {
  const GraphStep step(*model_, "Graph::Builder::reduce", site);
  const detail::Sizes kept = step.reduced_dims(x, axes);
  const auto sum_of = [&](GraphTensor terms) {
    return step.reduce(ReduceTensorOp::sum, terms, axes);
  };
  switch (op) {
    case ReduceTensorOp::mean: {
      const detail::Sizes all = dims(x, site);
      double count = 1;
      for (std::size_t axis = 0; axis < all.size(); ++axis) {
        if (kept[axis] == 1) count *= static_cast<double>(all[axis]);
      }
      return step.pointwise(PointwiseMode::divide, {sum_of(x), scalar(count)});
    }
    case ReduceTensorOp::norm1:
      return sum_of(step.pointwise(PointwiseMode::abs, {x}));
    case ReduceTensorOp::norm2:
      return step.pointwise(PointwiseMode::sqrt,
                            {sum_of(step.pointwise(PointwiseMode::multiply, {x, x}))});
    case ReduceTensorOp::product_without_zeros: {
      const GraphTensor counts = step.pointwise(PointwiseMode::not_equal, {x, scalar(0)});
      return step.reduce(ReduceTensorOp::product,
                         step.pointwise(PointwiseMode::select, {x, scalar(1), counts}), axes);
    }
    default:
      return step.reduce(op, x, axes);
  }
}

}  // namespace ferrule
