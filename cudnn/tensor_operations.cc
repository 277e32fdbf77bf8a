#include <ferrule/cudnn/cudnn.h>
#include <ferrule/cudnn/tensor_operations.h>

#include <algorithm>
#include <array>

#include "cudnn/internal/blend.h"
#include "cudnn/internal/building.h"
#include "cudnn/internal/element_bytes.h"
#include "cudnn/internal/method.h"

namespace ferrule {
namespace {

using detail::Blend;
using detail::CudnnMethod;
using detail::Dims;
using detail::kDataTypes;
using detail::name_in;
using detail::text;
using detail::Translator;

constexpr detail::Twins<OpTensorOp, cudnnOpTensorOp_t, 6> kOps{{
    {OpTensorOp::add, CUDNN_OP_TENSOR_ADD, "add"},
    {OpTensorOp::multiply, CUDNN_OP_TENSOR_MUL, "multiply"},
    {OpTensorOp::min, CUDNN_OP_TENSOR_MIN, "min"},
    {OpTensorOp::max, CUDNN_OP_TENSOR_MAX, "max"},
    {OpTensorOp::sqrt, CUDNN_OP_TENSOR_SQRT, "sqrt"},
    {OpTensorOp::one_minus, CUDNN_OP_TENSOR_NOT, "one_minus"},
}};

constexpr detail::Twins<ReduceTensorOp, cudnnReduceTensorOp_t, 9> kReductions{{
    {ReduceTensorOp::sum, CUDNN_REDUCE_TENSOR_ADD, "sum"},
    {ReduceTensorOp::product, CUDNN_REDUCE_TENSOR_MUL, "product"},
    {ReduceTensorOp::min, CUDNN_REDUCE_TENSOR_MIN, "min"},
    {ReduceTensorOp::max, CUDNN_REDUCE_TENSOR_MAX, "max"},
    {ReduceTensorOp::abs_max, CUDNN_REDUCE_TENSOR_AMAX, "abs_max"},
    {ReduceTensorOp::mean, CUDNN_REDUCE_TENSOR_AVG, "mean"},
    {ReduceTensorOp::norm1, CUDNN_REDUCE_TENSOR_NORM1, "norm1"},
    {ReduceTensorOp::norm2, CUDNN_REDUCE_TENSOR_NORM2, "norm2"},
    {ReduceTensorOp::product_without_zeros, CUDNN_REDUCE_TENSOR_MUL_NO_ZEROS,
     "product_without_zeros"},
}};

constexpr detail::Twins<FoldDirection, cudnnFoldingDirection_t, 2> kDirections{{
    {FoldDirection::fold, CUDNN_TRANSFORM_FOLD, "fold"},
    {FoldDirection::unfold, CUDNN_TRANSFORM_UNFOLD, "unfold"},
}};

struct Op {
  cudnnOpTensorOp_t op;
  cudnnDataType_t type;
  cudnnNanPropagation_t nan;

  [[nodiscard]] bool is_unary() const {
    return op == CUDNN_OP_TENSOR_SQRT || op == CUDNN_OP_TENSOR_NOT;
  }
};

Op held_by(const OpTensorDescriptor& descriptor, CallSite site) {
  const auto [op, type, nan] =
      cudnn::get_op_tensor_descriptor(descriptor.backend(), descriptor, site);
  return {op, type, nan};
}

struct Reduction {
  cudnnReduceTensorOp_t op;
  cudnnDataType_t type;
  cudnnNanPropagation_t nan;
  cudnnReduceTensorIndices_t indices;
  cudnnIndicesType_t index_type;
};

Reduction held_by(const ReduceTensorDescriptor& descriptor, CallSite site) {
  const auto [op, type, nan, indices, index_type] =
      cudnn::get_reduce_tensor_descriptor(descriptor.backend(), descriptor, site);
  return {op, type, nan, indices, index_type};
}

Handle<cudnnReduceTensorDescriptor_t> in_double(const CudnnMethod& method,
                                                const ReduceTensorDescriptor& reduce,
                                                Backend backend, CallSite site) {
  const Reduction held = held_by(reduce, site);
  const auto wide = method.state().reduce.get(backend, site);
  cudnn::set_reduce_tensor_descriptor(backend, wide, held.op, CUDNN_DATA_DOUBLE, held.nan,
                                      held.indices, held.index_type, site);
  return wide;
}

struct Transform {
  cudnnTensorFormat_t format{};
  cudnnFoldingDirection_t direction{};
  Dims before;
  Dims after;
  Dims fold;
};

Transform held_by(const TensorTransformDescriptor& descriptor, int rank, CallSite site) {
  Transform held;
  std::array<std::uint32_t, CUDNN_DIM_MAX> folds{};
  const auto [format, direction] =
      cudnn::get_tensor_transform_descriptor(descriptor.backend(), descriptor, CUDNN_DIM_MAX,
                                             held.before.values, held.after.values, folds, site);
  held.format = format;
  held.direction = direction;
  for (int axis = 0; axis < CUDNN_DIM_MAX; ++axis) {
    // cuDNN takes 0 for no folding too.
    held.fold.values[axis] = std::max(static_cast<int>(folds[axis]), 1);
    const bool is_folded = axis >= 2 && held.fold.values[axis - 2] > 1;
    if (is_folded || held.before.values[axis] != 0 || held.after.values[axis] != 0) {
      rank = std::max(rank, axis + 1);
    }
  }
  held.before.count = held.after.count = rank;
  held.fold.count = rank - 2;
  return held;
}

std::string in_type(cudnnDataType_t type) {
  return type == CUDNN_DATA_FLOAT ? "" : ", in " + name_in(kDataTypes, type);
}

}  // namespace

OpTensorDescriptor OpTensorDescriptor::Builder::build(CallSite site) const {
  const Translator method("OpTensorDescriptor::Builder::build", backend_, site);
  OpTensorDescriptor op(backend_, site);
  op.compute_type_follows_data_ = !compute_type_.has_value();
  cudnn::set_op_tensor_descriptor(
      backend_, op, method.theirs("op", kOps, op_),
      method.theirs("compute_type", kDataTypes, compute_type_.value_or(DataType::f32)),
      detail::nan_propagation(propagate_nan_), site);
  return op;
}

OpTensorOp OpTensorDescriptor::op(CallSite site) const {
  return Translator("OpTensorDescriptor::op", backend(), site)
      .ours("the op", kOps, held_by(*this, site).op);
}

DataType OpTensorDescriptor::compute_type(CallSite site) const {
  return Translator("OpTensorDescriptor::compute_type", backend(), site)
      .ours("the type", kDataTypes, held_by(*this, site).type);
}

bool OpTensorDescriptor::propagates_nan(CallSite site) const {
  return held_by(*this, site).nan == CUDNN_PROPAGATE_NAN;
}

std::string OpTensorDescriptor::to_string() const {
  if (!is_open()) return "closed op-tensor";
  const Op held = held_by(*this, {});
  return text("op-tensor ", name_in(kOps, held.op), in_type(held.type));
}

ReduceTensorDescriptor ReduceTensorDescriptor::Builder::build(CallSite site) const {
  const Translator method("ReduceTensorDescriptor::Builder::build", backend_, site);
  const cudnnReduceTensorOp_t op = method.theirs("op", kReductions, op_);
  const bool has_winner =
      op_ == ReduceTensorOp::min || op_ == ReduceTensorOp::max || op_ == ReduceTensorOp::abs_max;
  if (indices_ && !has_winner) {
    method.refuse(
        {"op", text("is ", name_in(kReductions, op)), "min, max or abs_max, for indices"});
  }
  ReduceTensorDescriptor reduce(backend_, site);
  reduce.compute_type_follows_data_ = !compute_type_.has_value();
  cudnn::set_reduce_tensor_descriptor(
      backend_, reduce, op,
      method.theirs("compute_type", kDataTypes, compute_type_.value_or(DataType::f32)),
      detail::nan_propagation(propagate_nan_),
      indices_ ? CUDNN_REDUCE_TENSOR_FLATTENED_INDICES : CUDNN_REDUCE_TENSOR_NO_INDICES,
      CUDNN_32BIT_INDICES, site);
  return reduce;
}

ReduceTensorOp ReduceTensorDescriptor::op(CallSite site) const {
  return Translator("ReduceTensorDescriptor::op", backend(), site)
      .ours("the op", kReductions, held_by(*this, site).op);
}

DataType ReduceTensorDescriptor::compute_type(CallSite site) const {
  return Translator("ReduceTensorDescriptor::compute_type", backend(), site)
      .ours("the type", kDataTypes, held_by(*this, site).type);
}

bool ReduceTensorDescriptor::propagates_nan(CallSite site) const {
  return held_by(*this, site).nan == CUDNN_PROPAGATE_NAN;
}

bool ReduceTensorDescriptor::has_indices(CallSite site) const {
  return held_by(*this, site).indices == CUDNN_REDUCE_TENSOR_FLATTENED_INDICES;
}

std::string ReduceTensorDescriptor::to_string() const {
  if (!is_open()) return "closed reduction";
  const Reduction held = held_by(*this, {});
  return text("reduction ", name_in(kReductions, held.op), has_indices({}) ? ", with indices" : "",
              in_type(held.type));
}

TensorTransformDescriptor TensorTransformDescriptor::Builder::build(CallSite site) const {
  const Translator method("TensorTransformDescriptor::Builder::build", backend_, site);
  int rank = fold_.empty() ? 4 : detail::length(fold_) + 2;
  for (const auto* given : {&padding_after_, &padding_before_}) {
    if (!given->empty()) rank = detail::length(*given);
  }
  if (rank < 3) method.refuse({"the padding", text("is for ", rank, " dims"), "at least 3"});
  const Dims before = one_for_each(method, "padding_before", padding_before_, rank, 0);
  const Dims after = one_for_each(method, "padding_after", padding_after_, rank, 0);
  const Dims fold = one_for_each(method, "fold", fold_, rank - 2, 1);
  std::array<std::uint32_t, CUDNN_DIM_MAX> folds{};
  for (int axis = 0; axis < detail::length(fold_); ++axis) {
    detail::require_positive(method, "fold", fold.values[axis]);
    folds[axis] = static_cast<std::uint32_t>(fold.values[axis]);
  }
  TensorTransformDescriptor transform(backend_, site);
  transform.rank_ = rank;
  const bool is_vectorised = detail::is_vectorised(layout_);
  if (is_vectorised) transform.vectorised_as_ = layout_;
  cudnn::set_tensor_transform_descriptor(
      backend_, transform, rank,
      is_vectorised ? CUDNN_TENSOR_NCHW_VECT_C : method.theirs("layout", detail::kLayouts, layout_),
      before.list(), after.list(), folds, method.theirs("direction", kDirections, direction_),
      site);
  return transform;
}

TensorLayout TensorTransformDescriptor::layout(CallSite site) const {
  const cudnnTensorFormat_t format = held_by(*this, rank_, site).format;
  if (format == CUDNN_TENSOR_NCHW_VECT_C) return vectorised_as_;
  return Translator("TensorTransformDescriptor::layout", backend(), site)
      .ours("the layout", detail::kLayouts, format);
}

std::vector<int> TensorTransformDescriptor::padding_before(CallSite site) const {
  return held_by(*this, rank_, site).before.to_vector();
}

std::vector<int> TensorTransformDescriptor::padding_after(CallSite site) const {
  return held_by(*this, rank_, site).after.to_vector();
}

std::vector<int> TensorTransformDescriptor::fold(CallSite site) const {
  return held_by(*this, rank_, site).fold.to_vector();
}

FoldDirection TensorTransformDescriptor::direction(CallSite site) const {
  return Translator("TensorTransformDescriptor::direction", backend(), site)
      .ours("the direction", kDirections, held_by(*this, rank_, site).direction);
}

std::string TensorTransformDescriptor::to_string() const {
  if (!is_open()) return "closed transform";
  const Transform held = held_by(*this, rank_, {});
  std::string shown = "transform to " + name_in(detail::kLayouts, held.format);
  if (held.format == CUDNN_TENSOR_NCHW_VECT_C) {
    shown =
        vectorised_as_ == TensorLayout::nchw_x4 ? "transform to nchw_x4" : "transform to nchw_x32";
  }
  const Dims none{.count = held.before.count};
  if (held.before != none || held.after != none) {
    shown += text(", padding ", held.before.list(), " before and ", held.after.list(), " after");
  }
  if (held.fold.product() != 1)
    shown += text(", ", name_in(kDirections, held.direction), " ", held.fold.list());
  return shown;
}

TensorDescriptor TensorTransformDescriptor::output_descriptor(const TensorDescriptor& x_desc,
                                                              CallSite site) const {
  TensorDescriptor y_desc = detail::blank_tensor(backend(), site);
  static_cast<void>(cudnn::init_transform_dest(backend(), *this, x_desc, y_desc, site));
  return y_desc;
}

void Cudnn::set_tensor(const TensorDescriptor& y_desc, const AnyView& y, double value,
                       CallSite site) {
  const CudnnMethod method("Cudnn::set_tensor", *this, site);
  detail::ElementBytes element(method, "value", y_desc.type(site), value);
  cudnn::set_tensor(backend(), *this, y_desc, y, element.region(), site);
}

void Cudnn::scale_tensor(const TensorDescriptor& y_desc, const AnyView& y, double factor,
                         CallSite site) {
  cudnn::scale_tensor(backend(), *this, y_desc, y, Blend(Scaling{factor}, y_desc).alpha(), site);
}

void Cudnn::transform_tensor(const TensorDescriptor& x_desc, const AnyView& x,
                             const TensorDescriptor& y_desc, const AnyView& y,
                             const Scaling& scaling, CallSite site) {
  CudnnMethod("Cudnn::transform_tensor", *this, site)
      .require_apart({"y", y, y_desc}, {{"x", x, x_desc}});
  const Blend blend(scaling, y_desc);
  cudnn::transform_tensor(backend(), *this, blend.alpha(), x_desc, x, blend.beta(), y_desc, y,
                          site);
}

void Cudnn::transform_tensor(const TensorTransformDescriptor& transform,
                             const TensorDescriptor& x_desc, const AnyView& x,
                             const TensorDescriptor& y_desc, const AnyView& y,
                             const Scaling& scaling, CallSite site) {
  CudnnMethod("Cudnn::transform_tensor", *this, site)
      .require_apart({"y", y, y_desc}, {{"x", x, x_desc}});
  const Blend blend(scaling, y_desc);
  cudnn::transform_tensor_ex(backend(), *this, transform, blend.alpha(), x_desc, x, blend.beta(),
                             y_desc, y, site);
}

void Cudnn::transform_filter(const TensorTransformDescriptor& transform,
                             const FilterDescriptor& x_desc, const AnyView& x,
                             const FilterDescriptor& y_desc, const AnyView& y,
                             const Scaling& scaling, CallSite site) {
  CudnnMethod("Cudnn::transform_filter", *this, site)
      .require_apart({"y", y, y_desc}, {{"x", x, x_desc}});
  const Blend blend(scaling,
                    detail::read(backend(), y_desc).value_or({}).type == CUDNN_DATA_DOUBLE);
  cudnn::transform_filter(backend(), *this, transform, blend.alpha(), x_desc, x, blend.beta(),
                          y_desc, y, site);
}

void Cudnn::op_tensor(const OpTensorDescriptor& op, const TensorDescriptor& a_desc,
                      const AnyView& a, const TensorDescriptor& b_desc, const AnyView& b,
                      const TensorDescriptor& c_desc, const AnyView& c,
                      const OpTensorOptions& options, CallSite site) {
  const CudnnMethod method("Cudnn::op_tensor", *this, site);
  const Op held = held_by(op, site);
  method.require_same_or_apart({"c", c, c_desc}, {{"a", a, a_desc}});
  if (a.region().address == c.region().address) {
    method.require_same_or_apart({"c", c, c_desc}, {{"b", b, b_desc}});
  } else {
    method.require_apart({"c", c, c_desc}, {{"b", b, b_desc}});
  }
  const Blend blend(Scaling{options.alpha1, options.beta}, c_desc);
  Handle<cudnnOpTensorDescriptor_t> used = op;
  if (op.compute_type_follows_data_ && blend.is_double() && op.backend() == backend()) {
    used = method.state().op.get(backend(), site);
    cudnn::set_op_tensor_descriptor(backend(), used, held.op, CUDNN_DATA_DOUBLE, held.nan, site);
  }
  cudnn::op_tensor(backend(), *this, used, blend.alpha(), a_desc, a,
                   Blend(Scaling{options.alpha2}, blend.is_double()).alpha(), b_desc, b,
                   blend.beta(), c_desc, c, site);
}

void Cudnn::op_tensor(const OpTensorDescriptor& op, const TensorDescriptor& a_desc,
                      const AnyView& a, const TensorDescriptor& c_desc, const AnyView& c,
                      const OpTensorOptions& options, CallSite site) {
  if (const Op held = held_by(op, site); !held.is_unary()) {
    CudnnMethod("Cudnn::op_tensor", *this, site)
        .refuse(
            {"op", text("is ", name_in(kOps, held.op)), "sqrt or one_minus, or else a tensor b"});
  }
  op_tensor(op, a_desc, a, a_desc, a, c_desc, c, options, site);
}

void Cudnn::reduce_tensor(const ReduceTensorDescriptor& reduce, const TensorDescriptor& a_desc,
                          const AnyView& a, const TensorDescriptor& c_desc, const AnyView& c,
                          const ReduceTensorOptions& options, CallSite site) {
  const CudnnMethod method("Cudnn::reduce_tensor", *this, site);
  const Blend blend(options, c_desc);
  const bool is_widened =
      reduce.compute_type_follows_data_ && blend.is_double() && reduce.backend() == backend();
  const auto used = is_widened ? in_double(method, reduce, backend(), site) : reduce;
  std::size_t index_bytes = 0;
  if (reduce.has_indices(site)) {
    method.require_given("options.indices", options.indices, "since the descriptor has indices");
    index_bytes = cudnn::get_reduction_indices_size(backend(), *this, used, a_desc, c_desc, site);
  } else if (options.indices) {
    method.refuse({"options.indices", "is given", "a descriptor built with indices(true)"});
  }
  if (options.indices && held_by(reduce, site).index_type == CUDNN_32BIT_INDICES) {
    const DataType type = options.indices->type() == DataType::i32 ? DataType::i32 : DataType::u32;
    method.require_room("options.indices", *options.indices, type, index_bytes / size_of(type));
  }
  // Bytes serve as any type, so the checked call takes both signs.
  Region indices = detail::or_null(options.indices);
  indices.type = DataType::untyped;
  const detail::CudnnOperand input("a", a, a_desc);
  const detail::CudnnOperand output("c", c, c_desc);
  const detail::CudnnOperand places("options.indices", indices, index_bytes);
  method.require_same_or_apart(output, {input});
  method.require_apart(places, {input, output});
  const std::size_t bytes =
      cudnn::get_reduction_workspace_size(backend(), *this, used, a_desc, c_desc, site);
  cudnn::reduce_tensor(backend(), *this, used, indices, index_bytes,
                       method.workspace(options.workspace, bytes, {input, output, places}), bytes,
                       blend.alpha(), a_desc, a, blend.beta(), c_desc, c, site);
}

std::size_t Cudnn::reduce_tensor_workspace_bytes(const ReduceTensorDescriptor& reduce,
                                                 const TensorDescriptor& a_desc,
                                                 const TensorDescriptor& c_desc, CallSite site) {
  const CudnnMethod method("Cudnn::reduce_tensor_workspace_bytes", *this, site);
  const bool is_widened = reduce.compute_type_follows_data_ && c_desc.type(site) == DataType::f64;
  return cudnn::get_reduction_workspace_size(
      backend(), *this, is_widened ? in_double(method, reduce, backend(), site) : reduce, a_desc,
      c_desc, site);
}

}  // namespace ferrule
