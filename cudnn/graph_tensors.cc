// A builder's inputs and outputs, and what it says of its tensors.

#include <algorithm>
#include <bit>
#include <utility>

#include "cudnn/internal/enums.h"
#include "cudnn/internal/graph_model.h"

namespace ferrule {
namespace {

using detail::GraphStep;
using detail::ModelTensor;
using detail::Sizes;
using detail::text;
using Role = ModelTensor::Role;

// Gives a tensor its place among the graph's buffers.
void place_in_memory(const GraphStep& step, ModelTensor& tensor, std::string_view name,
                     List<std::int64_t> strides, const GraphTensorOptions& options) {
  tensor.name = name;
  if (options.type) {
    step.theirs("options.type", detail::kDataTypes, *options.type);
    tensor.type = options.type;
  }
  if (options.layout) {
    tensor.channels_last =
        step.theirs("options.layout", detail::kLayouts, *options.layout) == CUDNN_TENSOR_NHWC;
  }
  const auto element = static_cast<int>(size_of(tensor.type.value_or(DataType::f32)));
  if (options.alignment < element ||
      !std::has_single_bit(static_cast<unsigned>(options.alignment))) {
    step.refuse({"options.alignment", text("is ", options.alignment),
                 text("a power of 2, and at least ", element)});
  }
  tensor.alignment = options.alignment;
  if (strides.empty()) return;
  const std::int64_t least = tensor.role == Role::input ? 0 : 1;
  if (strides.size() != tensor.dims.size() || std::ranges::min(strides) < least) {
    step.refuse(
        {"strides", text("is ", strides), text(tensor.dims.size(), " values of at least ", least)});
  }
  tensor.strides.assign(strides.begin(), strides.end());
  tensor.channels_last = strides.size() > 3 && strides[1] == 1 && strides.back() > 1;
}

}  // namespace

Graph::Builder::Builder(Backend backend) : model_(std::make_shared<detail::GraphModel>(backend)) {}

GraphTensor Graph::Builder::input(std::string_view name, List<std::int64_t> dims,
                                  const GraphTensorOptions& options, CallSite site) {
  return strided_input(name, dims, {}, options, site);
}

GraphTensor Graph::Builder::strided_input(std::string_view name, List<std::int64_t> dims,
                                          List<std::int64_t> strides,
                                          const GraphTensorOptions& options, CallSite site) {
  const GraphStep step(*model_, "Graph::Builder::input", site);
  step.require_dims("dims", dims);
  ModelTensor tensor{
      .role = Role::input, .dims = Sizes(dims.begin(), dims.end()), .type = DataType::f32};
  place_in_memory(step, tensor, name, strides, options);
  return model_->token_of(model_->buffers.emplace_back(model_->add(std::move(tensor))));
}

GraphTensor Graph::Builder::input_like(std::string_view name, const TensorDescriptor& descriptor,
                                       CallSite site) {
  const GraphStep step(*model_, "Graph::Builder::input_like", site);
  if (!descriptor.is_open()) step.refuse(detail::closed_argument("descriptor"));
  if (descriptor.vector_width(site) != 1) {
    step.refuse({"descriptor", "has a vectorised layout", "one with a stride for each element"});
  }
  const auto widened = [](const std::vector<int>& values) {
    return Sizes(values.begin(), values.end());
  };
  return strided_input(name, widened(descriptor.dims(site)), widened(descriptor.strides(site)),
                       {.type = descriptor.type(site)}, site);
}

TensorDescriptor Graph::Builder::descriptor(GraphTensor tensor, CallSite site) const {
  const GraphStep step(*model_, "Graph::Builder::descriptor", site);
  const GraphStep::Operand found = step.operand("tensor", tensor);
  if (found.role != Role::input && found.role != Role::output) {
    step.refuse({"tensor", "has no buffer", "an input or an output"});
  }
  const auto narrowed = [&](const char* what, const Sizes& values) {
    if (!std::in_range<int>(std::ranges::max(values))) {
      step.refuse({"tensor", text("has ", what, " ", values), "values that fit an int"});
    }
    return std::vector<int>(values.begin(), values.end());
  };
  return TensorDescriptor::builder(model_->backend)
      .type(model_->type_in_memory(found.index))
      .dims(narrowed("dims", found.dims))
      .strides(narrowed("strides", found.strides_in_memory()))
      .build(site);
}

GraphTensor Graph::Builder::scalar(double value) {
  return model_->token_of(model_->add({.role = Role::scalar, .value = value}));
}

void Graph::Builder::output(std::string_view name, GraphTensor result,
                            const GraphTensorOptions& options, CallSite site) {
  strided_output(name, result, {}, options, site);
}

void Graph::Builder::strided_output(std::string_view name, GraphTensor result,
                                    List<std::int64_t> strides, const GraphTensorOptions& options,
                                    CallSite site) {
  const GraphStep step(*model_, "Graph::Builder::output", site);
  GraphStep::Operand tensor = step.operand("result", result);
  if (tensor.role != Role::result) {
    step.refuse({"result", tensor.role == Role::output ? "is an output already" : "is not computed",
                 "the result of an operation, such as the pointwise identity"});
  }
  tensor.role = Role::output;
  place_in_memory(step, tensor, name, strides, options);
  model_->tensors[tensor.index] = static_cast<const ModelTensor&>(tensor);
  model_->buffers.push_back(tensor.index);
}

GraphTensor Graph::Builder::side_result(GraphTensor result, SideResult which, CallSite site) const {
  const GraphStep step(*model_, "Graph::Builder::side_result", site);
  const GraphStep::Operand tensor = step.operand("result", result);
  for (const auto& [kind, index] : tensor.side_results) {
    if (kind == which) return model_->token_of(index);
  }
  step.refuse({"which", "is not a side result of that operation",
               "one that it gives in its mode, and with its options"});
}

std::vector<std::int64_t> Graph::Builder::dims(GraphTensor tensor, CallSite site) const {
  return GraphStep(*model_, "Graph::Builder::dims", site).operand("tensor", tensor).dims;
}

std::string Graph::Builder::to_string() const { return "graph builder" + model_->to_string(); }

}  // namespace ferrule
