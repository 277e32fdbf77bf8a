#include "cpu/entry/cudnn_wide_call.h"

#include <bit>
#include <new>

#include "cpu/entry/cudnn_operands.h"

namespace ferrule::cpu::entry {
namespace {

using reference::Slice;
using reference::solve_in_slices;
using enum reference::Belongs;

// The same elements in the same order, with as few axes as can be.
Layout merged(const Layout& layout) {
  Layout result{.rank = 1, .dims = {1}};
  for (int axis = 0; axis < layout.rank; ++axis) {
    const Index dim = layout.dims[axis];
    if (dim == 1) continue;
    const int last = result.rank - 1;
    if (result.dims[last] == 1 || result.strides[last] == dim * layout.strides[axis]) {
      result.dims[last] *= dim;
    } else {
      result.dims[result.rank++] = dim;
    }
    result.strides[result.rank - 1] = layout.strides[axis];
  }
  return result;
}

}  // namespace

Layout stored_layout(const Shape& shape) {
  const Index lanes = lanes_of(shape.type);
  if (lanes == 1) return shape.layout;
  if (!shape.is_vectorized || shape.dims()[1] % lanes != 0 || shape.rank() == kMaxRank) {
    refuse(Fault::not_supported, shape.name, " is of ", name_of(shape.type),
           ", which needs CUDNN_TENSOR_NCHW_VECT_C, whole vectors and fewer than 8 dims");
  }
  Layout layout{.rank = shape.rank() + 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int to = axis < 2 ? axis : axis + 1;
    layout.dims[to] = shape.dims()[axis] / (axis == 1 ? lanes : 1);
    layout.strides[to] = saturating_multiply_add(shape.strides()[axis], lanes);
  }
  layout.dims[2] = lanes;
  layout.strides[2] = 1;
  return layout;
}

std::optional<ElementType> scalar_type_of(Index type) {
  switch (type) {
    case CUDNN_DATA_FLOAT:
      return ElementType::f32;
    case CUDNN_DATA_DOUBLE:
      return ElementType::f64;
    case CUDNN_DATA_HALF:
      return ElementType::f16;
    case CUDNN_DATA_BFLOAT16:
      return ElementType::bf16;
    case CUDNN_DATA_FP8_E4M3:
      return ElementType::f8_e4m3;
    case CUDNN_DATA_FP8_E5M2:
      return ElementType::f8_e5m2;
    case CUDNN_DATA_INT8:
      return ElementType::i8;
    case CUDNN_DATA_UINT8:
      return ElementType::u8;
    case CUDNN_DATA_INT32:
      return ElementType::i32;
    case CUDNN_DATA_INT64:
      return ElementType::i64;
    default:
      return std::nullopt;
  }
}

// Of the types that a descriptor takes, all but the scalar ones are vectors of bytes.
ElementType element_type_of(const Shape& shape) {
  return scalar_type_of(shape.type)
      .value_or(shape.type == CUDNN_DATA_UINT8x4 ? ElementType::u8 : ElementType::i8);
}

Shape packed_shape(const char* name, cudnnDataType_t type, std::initializer_list<Index> dims) {
  Layout layout{.rank = static_cast<int>(dims.size())};
  std::ranges::copy(dims, layout.dims.begin());
  return {name, type, packed(layout)};
}

Rectifier rectifier_of(cudnnActivationDescriptor_t descriptor) {
  const ActivationDescriptor& given = ActivationDescriptors::get(descriptor, "activationDesc");
  if (given.mode != CUDNN_ACTIVATION_RELU && given.mode != CUDNN_ACTIVATION_IDENTITY) {
    refuse(Fault::not_supported, "activationDesc must be ReLU or the identity in a fused call");
  }
  return {given.mode == CUDNN_ACTIVATION_RELU, given.nan == CUDNN_PROPAGATE_NAN};
}

WideInput Operands<AnyElement>::input(const Shape& shape, const void* data,
                                      const char* name) const {
  require(data != nullptr, name, " is null");
  const Layout stored = stored_layout(shape);
  const ElementType type = element_type_of(shape);
  const auto size = static_cast<Index>(size_of(type));
  require(std::bit_cast<std::uintptr_t>(data) % size == 0, name, " is not aligned to ", size,
          " bytes");
  if (device_ != nullptr) {
    const Index before = -lowest_offset(stored) * size;
    const std::byte* storage =
        device_->resolve(static_cast<const std::byte*>(data) - before,
                         saturating_multiply_add(span_of(stored), size), name);
    device_->require_room_before(data, before, name);
    data = storage + before;
    // Strides that overlap can describe more elements than any memory holds.
    if (static_cast<std::size_t>(element_count(shape)) > device_->capacity())
      throw std::bad_alloc();
  }
  return {data, packed(shape.layout), type, merged(stored)};
}

WideOutput Operands<AnyElement>::output(const Shape& shape, void* data, const char* name) const {
  const WideInput tensor = input(shape, data, name);
  require_distinct_elements(shape);
  return {tensor};
}

WideInput Operands<AnyElement>::absent(const Shape& shape) {
  return {.layout = packed(shape.layout)};
}

double Operands<AnyElement>::scalar(const void* value, const char* name) const {
  return has_double_scalars_ ? non_null(static_cast<const double*>(value), name)
                             : non_null(static_cast<const float*>(value), name);
}

Blend<AnyElement> Operands<AnyElement>::blend(const void* alpha, const void* beta) const {
  return {{scalar(alpha, "alpha"), scalar(beta, "beta")}};
}

void solve(const Device& device, const ConvolutionForward<AnyElement>& p) {
  if (device.runs_kernel(p)) return;
  solve_in_slices({{p.x}, {p.w, to_the_batch}}, p.y, to_each_image, p.blend, [&](const Slice& s) {
    device.solve(
        ConvolutionForward<double>{p.geometry, s.inputs[0], s.inputs[1], s.output, s.blend});
  });
}

void solve(const Device& device, const ConvolutionBackwardData<AnyElement>& p) {
  if (device.runs_kernel(p)) return;
  solve_in_slices({{p.w, to_the_batch}, {p.dy}}, p.dx, to_each_image, p.blend, [&](const Slice& s) {
    device.solve(
        ConvolutionBackwardData<double>{p.geometry, s.inputs[0], s.inputs[1], s.output, s.blend});
  });
}

void solve(const Device& device, const ConvolutionBackwardFilter<AnyElement>& p) {
  if (device.runs_kernel(p)) return;
  solve_in_slices({{p.x}, {p.dy}}, p.dw, to_the_batch, p.blend, [&](const Slice& s) {
    device.solve(
        ConvolutionBackwardFilter<double>{p.geometry, s.inputs[0], s.inputs[1], s.output, s.blend});
  });
}

void solve(const Device& device, const ConvolutionBackwardBias<AnyElement>& p) {
  solve_in_slices({{p.dy}}, p.db, to_the_batch, p.blend, [&](const Slice& s) {
    device.solve(ConvolutionBackwardBias<double>{s.inputs[0], s.output, s.blend});
  });
}

void solve(const Device& device, const AddTensor<AnyElement>& p) {
  const auto a_belongs = p.a.layout.dims[0] == 1 ? to_the_batch : to_each_image;
  solve_in_slices({{p.a, a_belongs}}, p.c, to_each_image, p.blend, [&](const Slice& s) {
    device.solve(AddTensor<double>{s.inputs[0], s.output, s.blend});
  });
}

void solve(const Device& device, const FusedConvolution& p) {
  if (device.runs_kernel(p)) return;
  solve_in_slices(
      {{p.x}, {p.w, to_the_batch}, {p.z}, {p.bias, to_the_batch}}, p.y, to_each_image, {},
      [&](const Slice& s) {
        device.solve(
            ConvolutionForward<double>{p.geometry, s.inputs[0], s.inputs[1], s.output, {p.scale}});
        reference::run(BiasActivation{p.rectifier, p.z_scale, s.inputs[2], s.inputs[3], s.output});
      });
}

}  // namespace ferrule::cpu::entry
