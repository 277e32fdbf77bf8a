#include <ferrule/cudnn/pooling.h>

#include "cudnn/internal/building.h"

namespace ferrule {

using detail::contents;
using detail::Translator;

PoolingDescriptor PoolingDescriptor::Builder::build(CallSite site) const {
  const Translator method("PoolingDescriptor::Builder::build", backend_, site);
  require_given(method, "window", window_);
  const int spatial_dims = detail::length(window_);
  PoolingDescriptor pooling(backend_, site);
  cudnn::set_pooling_nd_descriptor(
      backend_, pooling, method.theirs("mode", detail::kPoolingModes, mode_),
      detail::nan_propagation(propagate_nan_), spatial_dims, window_,
      one_for_each(method, "padding", padding_, spatial_dims, 0).list(),
      one_for_each(method, "stride", stride_.empty() ? window_ : stride_, spatial_dims, 1).list(),
      site);
  return pooling;
}

PoolingMode PoolingDescriptor::mode(CallSite site) const {
  return Translator("PoolingDescriptor::mode", backend(), site)
      .ours("the mode", detail::kPoolingModes, contents(*this, site).mode);
}

std::vector<int> PoolingDescriptor::window(CallSite site) const {
  return contents(*this, site).window.to_vector();
}

std::vector<int> PoolingDescriptor::padding(CallSite site) const {
  return contents(*this, site).padding.to_vector();
}

std::vector<int> PoolingDescriptor::stride(CallSite site) const {
  return contents(*this, site).stride.to_vector();
}

bool PoolingDescriptor::propagates_nan(CallSite site) const {
  return contents(*this, site).nan == CUDNN_PROPAGATE_NAN;
}

std::string PoolingDescriptor::to_string() const { return detail::printed("pooling", *this); }

TensorDescriptor PoolingDescriptor::output_descriptor(const TensorDescriptor& x_desc,
                                                      CallSite site) const {
  detail::Dims dims{.count = contents(*this, site).window.count + 2};
  cudnn::get_pooling_nd_forward_output_dim(backend(), *this, x_desc, dims.count, dims.values, site);
  return like(x_desc, dims, site);
}

}  // namespace ferrule
