#include <ferrule/cudnn/activation.h>

#include "cudnn/internal/enums.h"

namespace ferrule {

using detail::Translator;

ActivationDescriptor ActivationDescriptor::Builder::build(CallSite site) const {
  const Translator method("ActivationDescriptor::Builder::build", backend_, site);
  const double value = coefficient_.value_or(mode_ == ActivationMode::clipped_relu ? 6 : 1);
  ActivationDescriptor activation(backend_, site);
  cudnn::set_activation_descriptor(backend_, activation,
                                   method.theirs("mode", detail::kActivationModes, mode_),
                                   detail::nan_propagation(propagate_nan_), value, site);
  if (mode_ == ActivationMode::swish) {
    cudnn::set_activation_descriptor_swish_beta(backend_, activation, value, site);
  }
  return activation;
}

ActivationMode ActivationDescriptor::mode(CallSite site) const {
  return Translator("ActivationDescriptor::mode", backend(), site)
      .ours("the mode", detail::kActivationModes,
            cudnn::get_activation_descriptor(backend(), *this, site).mode);
}

double ActivationDescriptor::coefficient(CallSite site) const {
  const auto held = cudnn::get_activation_descriptor(backend(), *this, site);
  if (held.mode != CUDNN_ACTIVATION_SWISH) return held.coef;
  return cudnn::get_activation_descriptor_swish_beta(backend(), *this, site);
}

bool ActivationDescriptor::propagates_nan(CallSite site) const {
  return cudnn::get_activation_descriptor(backend(), *this, site).relu_nan_opt ==
         CUDNN_PROPAGATE_NAN;
}

std::string ActivationDescriptor::to_string() const {
  if (!is_open()) return "closed activation";
  const cudnnActivationMode_t held = cudnn::get_activation_descriptor(backend(), *this).mode;
  const bool has_coefficient = held == CUDNN_ACTIVATION_CLIPPED_RELU ||
                               held == CUDNN_ACTIVATION_ELU || held == CUDNN_ACTIVATION_SWISH;
  return detail::text("activation ", name_in(detail::kActivationModes, held),
                      has_coefficient ? detail::text(", coefficient ", coefficient()) : "");
}

}  // namespace ferrule
