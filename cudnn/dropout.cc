#include <ferrule/cudnn/cudnn.h>
#include <ferrule/cudnn/dropout.h>

#include <memory>

#include "cudnn/internal/method.h"
#include "runtime/internal/access.h"
#include "runtime/internal/resource.h"

namespace ferrule {
namespace {

using detail::Access;
using detail::CudnnMethod;
using detail::text;

// It lives as long as the descriptor does, which an RNN may prolong.
struct Attached {
  std::optional<AnyView> states;
  std::weak_ptr<detail::Resource> handle;
};

Attached& attached_to(const DropoutDescriptor& dropout, const char* method, CallSite site) {
  if (!dropout.is_open()) {
    detail::refuse(method, detail::closed_argument("dropoutDesc"), dropout.backend(), site);
  }
  return Access::resource<cudnnDropoutDescriptor_t>(dropout)->attachment<Attached>();
}

struct Settings {
  float probability;
  unsigned long long seed;
};

// cuDNN reads this descriptor back only through a handle: its maker's, if that is still open.
Settings held_by(const DropoutDescriptor& dropout, const char* method, CallSite site) {
  const Backend backend = dropout.backend();
  const auto maker = attached_to(dropout, method, site).handle.lock();
  const Cudnn dnn =
      maker != nullptr && maker->has_owner()
          ? Cudnn(backend, static_cast<cudnnHandle_t>(maker->raw()), Ownership::borrowed)
          : Cudnn(backend, site);
  const auto [probability, states, seed] =
      cudnn::get_dropout_descriptor(backend, dropout, dnn, site);
  return {probability, seed};
}

}  // namespace

DropoutDescriptor::DropoutDescriptor(Backend backend, cudnnDropoutDescriptor_t descriptor,
                                     Ownership ownership)
    : Owned(backend, descriptor, ownership) {
  // Made now, since threads may share the getters.
  resource()->attachment<Attached>();
}

DropoutDescriptor DropoutDescriptor::Builder::build(const Cudnn& dnn, CallSite site) const {
  constexpr const char* kName = "DropoutDescriptor::Builder::build";
  const CudnnMethod method(kName, dnn, site);
  const bool is_probability = probability_ >= 0 && probability_ <= 1;
  if (!is_probability) method.refuse({"probability", text("is ", probability_), "from 0 to 1"});
  const std::size_t bytes = cudnn::dropout_get_states_size(backend_, dnn, site);
  const Backend backend = dnn.backend();
  const auto probability = static_cast<float>(probability_);
  const auto seed = static_cast<unsigned long long>(seed_);
  DropoutDescriptor dropout(backend, site);
  const AnyView states =
      resume_from_ ? *resume_from_ : AnyView::allocate(backend, DataType::untyped, bytes, site);
  if (resume_from_) {
    method.require_room("resume_from", states, DataType::untyped, bytes);
    cudnn::restore_dropout_descriptor(backend, dropout, dnn, probability, states, bytes, seed,
                                      site);
  } else {
    cudnn::set_dropout_descriptor(backend, dropout, dnn, probability, states, bytes, seed, site);
    // The first use may be on another stream.
    cudart::stream_synchronize(backend, cudnn::get_stream(backend, dnn, site), site);
  }
  attached_to(dropout, kName, site) = {states,
                                       Access::resource<cudnnHandle_t>(dnn)->weak_from_this()};
  return dropout;
}

double DropoutDescriptor::probability(CallSite site) const {
  return held_by(*this, "DropoutDescriptor::probability", site).probability;
}

std::int64_t DropoutDescriptor::seed(CallSite site) const {
  return static_cast<std::int64_t>(held_by(*this, "DropoutDescriptor::seed", site).seed);
}

AnyView DropoutDescriptor::states(CallSite site) const {
  constexpr const char* kName = "DropoutDescriptor::states";
  if (const auto& states = attached_to(*this, kName, site).states) return *states;
  detail::refuse(kName, {"the descriptor", "was made elsewhere", "one from a builder"}, backend(),
                 site);
}

std::string DropoutDescriptor::to_string() const {
  if (!is_open()) return "closed dropout";
  const Settings held = held_by(*this, "DropoutDescriptor::to_string", {});
  return text("dropout probability ", held.probability, ", seed ",
              static_cast<std::int64_t>(held.seed));
}

void Cudnn::dropout_forward(const DropoutDescriptor& dropout, const TensorDescriptor& x_desc,
                            const AnyView& x, const TensorDescriptor& y_desc, const AnyView& y,
                            const AnyView& reserve_space, CallSite site) {
  const CudnnMethod method("Cudnn::dropout_forward", *this, site);
  const std::size_t bytes = dropout_reserve_space_bytes(x_desc, site);
  method.require_room("reserve_space", reserve_space, DataType::untyped, bytes);
  method.require_same_or_apart({"y", y, y_desc}, {{"x", x, x_desc}});
  method.require_apart({"reserve_space", reserve_space, bytes},
                       {{"x", x, x_desc}, {"y", y, y_desc}});
  cudnn::dropout_forward(backend(), *this, dropout, x_desc, x, y_desc, y, reserve_space, bytes,
                         site);
}

void Cudnn::dropout_backward(const DropoutDescriptor& dropout, const TensorDescriptor& dy_desc,
                             const AnyView& dy, const TensorDescriptor& dx_desc, const AnyView& dx,
                             const AnyView& reserve_space, CallSite site) {
  const CudnnMethod method("Cudnn::dropout_backward", *this, site);
  const std::size_t bytes = dropout_reserve_space_bytes(dy_desc, site);
  method.require_room("reserve_space", reserve_space, DataType::untyped, bytes);
  method.require_same_or_apart({"dx", dx, dx_desc},
                               {{"dy", dy, dy_desc}, {"reserve_space", reserve_space, bytes}});
  cudnn::dropout_backward(backend(), *this, dropout, dy_desc, dy, dx_desc, dx, reserve_space, bytes,
                          site);
}

std::size_t Cudnn::dropout_reserve_space_bytes(const TensorDescriptor& x_desc, CallSite site) {
  return cudnn::dropout_get_reserve_space_size(backend(), x_desc, site);
}

}  // namespace ferrule
