#pragma once

#include <ferrule/cudnn/tensor.h>

#include <string>
#include <vector>

#include "cudnn/internal/contents.h"
#include "cudnn/internal/enums.h"

// What the descriptor classes share.
namespace ferrule::detail {

template <class Raw>
auto contents(const Owned<Raw>& descriptor, CallSite site) {
  return read(descriptor.backend(), Handle<Raw>(descriptor), site).value();
}

template <class Raw>
std::string printed(const char* kind, const Owned<Raw>& descriptor) {
  if (!descriptor.is_open()) return text("closed ", kind);
  return text(kind, " ", show(contents(descriptor, {})));
}

inline int length(const std::vector<int>& values) { return static_cast<int>(values.size()); }

inline void require_given(const Translator& method, const char* setter,
                          const std::vector<int>& values) {
  if (values.empty()) method.refuse({setter, "is not set", text("a call of ", setter, "()")});
}

// The values that a setter was given, or else the default, for each of `count` dims.
inline Dims one_for_each(const Translator& method, const char* setter,
                         const std::vector<int>& values, int count, int fallback) {
  if (count > CUDNN_DIM_MAX) {
    method.refuse({setter, text("is for ", count, " dims"), text("at most ", CUDNN_DIM_MAX)});
  }
  if (!values.empty() && length(values) != count) {
    method.refuse({setter, text("is ", values), text(count, " values, one for each dim")});
  }
  Dims dims{.count = count};
  for (int axis = 0; axis < count; ++axis) {
    dims.values[axis] = values.empty() ? fallback : values[axis];
  }
  return dims;
}

// A packed tensor of other dims, in the model's type and with its channels first or last.
inline TensorDescriptor like(const TensorDescriptor& model, const Dims& dims, CallSite site) {
  const TensorContents tensor = contents(model, site);
  const auto& strides = tensor.strides.values;
  const bool channels_last =
      strides[1] < strides[tensor.dims.count - 1] || (strides[1] == 1 && strides[2] > 1);
  return TensorDescriptor::builder(model.backend())
      .type(model.type(site))
      .dims(dims.list())
      .layout(channels_last ? TensorLayout::nhwc : TensorLayout::nchw)
      .build(site);
}

}  // namespace ferrule::detail
