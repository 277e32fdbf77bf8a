#include <ferrule/cudnn/lrn.h>

#include "cudnn/internal/building.h"

namespace ferrule {

using detail::contents;

LrnDescriptor LrnDescriptor::Builder::build(CallSite site) const {
  LrnDescriptor lrn(backend_, site);
  cudnn::set_lrn_descriptor(backend_, lrn, static_cast<unsigned>(size_), alpha_, beta_, k_, site);
  return lrn;
}

int LrnDescriptor::size(CallSite site) const { return contents(*this, site).size; }

double LrnDescriptor::alpha(CallSite site) const { return contents(*this, site).alpha; }

double LrnDescriptor::beta(CallSite site) const { return contents(*this, site).beta; }

double LrnDescriptor::k(CallSite site) const { return contents(*this, site).k; }

std::string LrnDescriptor::to_string() const { return detail::printed("LRN", *this); }

}  // namespace ferrule
