// A graph's tensors, and what an operation notes about them.

#include <algorithm>
#include <limits>
#include <optional>

#include "cpu/entry/arguments.h"
#include "cpu/entry/cudnn_backend_operation.h"
#include "cpu/entry/cudnn_wide_call.h"
#include "cudnn/attributes/table.h"

namespace ferrule::cpu::entry::backend {
namespace {

constexpr Index kTooLarge = std::numeric_limits<Index>::max() / 2;

std::optional<ElementType> element_type_of(Index type, bool is_virtual) {
  // In memory, booleans are packed into bits.
  return type == CUDNN_DATA_BOOLEAN && is_virtual ? ElementType::u8 : scalar_type_of(type);
}

GraphTensor note(Operation& operation, std::vector<GraphTensor>& uses, const Descriptor& descriptor,
                 Name name, bool required) {
  if (required) operation.needs(descriptor, name);
  if (!descriptor.has(name)) return {};
  const GraphTensor& tensor = uses.emplace_back(read_tensor(descriptor.nested(name)));
  operation.lacks(!tensor.is_finalized, "tensors that are not finalized");
  operation.lacks(!tensor.unsupported.empty(), tensor.unsupported);
  return tensor;
}

}  // namespace

GraphTensor read_tensor(const Descriptor& descriptor) {
  const auto dims = descriptor.list<Index>(CUDNN_ATTR_TENSOR_DIMENSIONS);
  const auto strides = descriptor.list<Index>(CUDNN_ATTR_TENSOR_STRIDES);
  require(dims.size() <= kMaxRank && strides.size() == dims.size(), "a tensor has ", dims.size(),
          " dims and ", strides.size(), " strides, but needs 1 to ", kMaxRank, " of each");
  require(std::ranges::min(dims) >= 0 && std::ranges::min(strides) >= 0, "a tensor has dims ",
          std::span(dims), " and strides ", std::span(strides), ", which must not be negative");
  const Index their_type = descriptor.integer_or(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_DATA_FLOAT);
  if (their_type == CUDNN_DATA_INT8x4 || their_type == CUDNN_DATA_UINT8x4 ||
      their_type == CUDNN_DATA_INT8x32) {
    refuse(Fault::not_supported, "CUDNN_ATTR_TENSOR_DATA_TYPE is ", their_type,
           ", a vector type, which only the legacy API has");
  }
  GraphTensor tensor{.uid = descriptor.integer_or(CUDNN_ATTR_TENSOR_UNIQUE_ID, -1),
                     .layout = {.rank = static_cast<int>(dims.size())},
                     .alignment = descriptor.integer_or(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 1),
                     .is_virtual = descriptor.integer_or(CUDNN_ATTR_TENSOR_IS_VIRTUAL, 0) != 0,
                     .is_by_value = descriptor.integer_or(CUDNN_ATTR_TENSOR_IS_BY_VALUE, 0) != 0,
                     .is_boolean = their_type == CUDNN_DATA_BOOLEAN,
                     .is_finalized = descriptor.is_finalized};
  std::ranges::copy(dims, tensor.layout.dims.begin());
  std::ranges::copy(strides, tensor.layout.strides.begin());
  const std::optional<ElementType> type = element_type_of(their_type, tensor.is_virtual);
  tensor.type = type.value_or(ElementType::u8);
  require(tensor.alignment > 0 && tensor.alignment % size_of(tensor.type) == 0,
          "CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT is ", tensor.alignment,
          ", which is no multiple of the element's size");

  if (!type) {
    tensor.unsupported = "tensors of data type " + std::to_string(their_type);
  } else if (std::ranges::min(dims) == 0) {
    tensor.unsupported = "tensors with no elements";
  } else if (tensor.is_by_value && std::ranges::max(dims) > 1) {
    tensor.unsupported = "tensors of several elements that are passed by value";
  } else if (std::max(elements_spanned(tensor.layout), element_count(tensor.layout)) >=
             kTooLarge / Index{sizeof(double)}) {
    tensor.unsupported = "tensors that are larger than any memory";
  } else if (descriptor.integer_or(CUDNN_ATTR_TENSOR_VECTOR_COUNT, 1) != 1 ||
             descriptor.integer_or(CUDNN_ATTR_TENSOR_REORDERING_MODE, 0) != 0 ||
             descriptor.has(CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC)) {
    tensor.unsupported = "vectorized, reordered or ragged tensors";
  }
  return tensor;
}

bool repeats_to(const GraphTensor& part, const GraphTensor& whole) {
  return !part || std::ranges::equal(part.dims(), whole.dims(),
                                     [](Index dim, Index full) { return dim == full || dim == 1; });
}

bool folds(const GraphTensor& part, const GraphTensor& whole) {
  return !part || std::ranges::equal(part.dims(), whole.dims(), divides);
}

bool has_distinct_elements(const Layout& layout) {
  std::multimap<Index, Index> dims_by_stride;
  for (int axis = 0; axis < layout.rank; ++axis) {
    if (layout.dims[axis] > 1) dims_by_stride.emplace(layout.strides[axis], layout.dims[axis]);
  }
  Index reach = 0;
  for (const auto& [stride, dim] : dims_by_stride) {
    if (stride <= reach) return false;
    reach = saturating_multiply_add(dim - 1, stride, reach);
  }
  return true;
}

Index element_count(const Layout& layout) {
  return saturating_multiply_add(packed(layout).strides[0], layout.dims[0]);
}

Index elements_spanned(const Layout& layout) {
  Index span = 1;
  for (int axis = 0; axis < layout.rank; ++axis) {
    span = saturating_multiply_add(layout.dims[axis] - 1, layout.strides[axis], span);
  }
  return span;
}

Index room_for(const Layout& layout, ElementType type) {
  return saturating_multiply_add(element_count(layout), size_of(type), kWorkspaceAlignment - 1) /
         kWorkspaceAlignment * kWorkspaceAlignment;
}

graph::Operand Execution::operator()(const GraphTensor& tensor, double otherwise) const {
  return tensor ? tensors.at(tensor.uid) : graph::Operand{.constant = otherwise};
}

GraphTensor Operation::input(const Descriptor& descriptor, Name name, bool required) {
  return note(*this, inputs, descriptor, name, required);
}

GraphTensor Operation::output(const Descriptor& descriptor, Name name, bool required) {
  GraphTensor tensor = note(*this, outputs, descriptor, name, required);
  lacks(tensor.is_by_value, "outputs that are passed by value");
  lacks(!tensor.is_virtual && !has_distinct_elements(tensor.layout),
        "outputs whose strides overlap or interleave");
  return tensor;
}

const Descriptor& Operation::settings(const Descriptor& descriptor, Name name) {
  // Never destroyed, because callers finalize descriptors while the process exits.
  static const auto* const empty = new Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  needs(descriptor, name);
  if (!descriptor.has(name)) return *empty;
  lacks(!descriptor.nested(name).is_finalized, "settings that are not finalized");
  return descriptor.nested(name);
}

void Operation::lacks(bool is_lacking, std::string_view what) {
  if (is_lacking && unsupported.empty()) unsupported = what;
}

void Operation::needs(const Descriptor& descriptor, Name name) {
  if (!descriptor.has(name))
    lacks(true, joined("an operation without ", attributes::name_of(name)));
}

}  // namespace ferrule::cpu::entry::backend
