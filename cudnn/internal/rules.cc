#include "cudnn/internal/rules.h"

#include "cudnn/internal/contents.h"
#include "cudnn/internal/enums.h"

namespace ferrule::detail::rules {
namespace {

// A type that Ferrule has no name for is measured in bytes.
Extent extent_of(cudnnDataType_t type, const Result<std::size_t>& bytes) {
  const auto* twin = twin_of(kDataTypes, type);
  const DataType element = twin == nullptr ? DataType::untyped : twin->ours;
  return {bytes.value_or(0) / size_of(element), element};
}

}  // namespace

Extent tensor(const Call& call, Handle<cudnnTensorDescriptor_t> descriptor) {
  const TensorContents contents = read(call.backend(), descriptor).value_or({});
  if (contents.dims.count == 0) return Extent::unknown();
  Extent extent =
      extent_of(contents.type, cudnn::try_get_tensor_size_in_bytes(call.backend(), descriptor));
  for (int axis = 0; axis < contents.dims.count; ++axis) {
    extent.reaches_back |= contents.strides.values[axis] < 0 && contents.dims.values[axis] > 1;
  }
  return extent;
}

Extent filter(const Call& call, Handle<cudnnFilterDescriptor_t> descriptor) {
  const FilterContents contents = read(call.backend(), descriptor).value_or({});
  if (contents.dims.count == 0) return Extent::unknown();
  // A filter's size has no limit, so the library's own count of its bytes may have wrapped.
  if (const auto* twin = twin_of(kDataTypes, contents.type)) {
    return {contents.dims.product(), twin->ours};
  }
  return extent_of(contents.type, cudnn::try_get_filter_size_in_bytes(call.backend(), descriptor));
}

Extent scaling(const Call& call, Handle<cudnnTensorDescriptor_t> descriptor) {
  const TensorContents contents = read(call.backend(), descriptor).value_or({});
  if (contents.dims.count == 0) return Extent::unknown();
  return {1, contents.type == CUDNN_DATA_DOUBLE ? DataType::f64 : DataType::f32};
}

}  // namespace ferrule::detail::rules
