#include <ferrule/cudnn/lrn.h>

#include "runtime/internal/text.h"

namespace ferrule {

LrnDescriptor LrnDescriptor::Builder::build(CallSite site) const {
  LrnDescriptor lrn(backend_, site);
  cudnn::set_lrn_descriptor(backend_, lrn, static_cast<unsigned>(size_), alpha_, beta_, k_, site);
  return lrn;
}

int LrnDescriptor::size(CallSite site) const {
  return static_cast<int>(cudnn::get_lrn_descriptor(backend(), *this, site).lrn_n);
}

double LrnDescriptor::alpha(CallSite site) const {
  return cudnn::get_lrn_descriptor(backend(), *this, site).lrn_alpha;
}

double LrnDescriptor::beta(CallSite site) const {
  return cudnn::get_lrn_descriptor(backend(), *this, site).lrn_beta;
}

double LrnDescriptor::k(CallSite site) const {
  return cudnn::get_lrn_descriptor(backend(), *this, site).lrn_k;
}

std::string LrnDescriptor::to_string() const {
  if (!is_open()) return "closed LRN";
  return detail::text("LRN size ", size(), ", alpha ", alpha(), ", beta ", beta(), ", k ", k());
}

}  // namespace ferrule
