#include <ferrule/runtime/vector_view.h>

#include <utility>

#include "runtime/internal/extent.h"
#include "runtime/internal/view_checks.h"

namespace ferrule {

VectorView::VectorView(const AnyView& memory)
    : memory_(memory), size_(static_cast<std::int64_t>(memory.size())) {}

VectorView::VectorView(AnyView memory, std::int64_t size, std::int64_t increment, CallSite site)
    : memory_(std::move(memory)), size_(size), increment_(increment) {
  const detail::ViewChecks checks("View::strided", memory_, site);
  checks.require_usable("the view", memory_);
  checks.require_at_least("size", size, 0);
  if (increment == 0) checks.refuse({"increment", "is 0", "any other number"});
  checks.require_room(memory_, detail::span_of_runs(size, 1, increment), *this);
}

std::string VectorView::to_string() const {
  return detail::text(size_, " ", name_of(memory_.type()), ", increment ", increment_);
}

VectorView AnyView::strided(std::int64_t size, std::int64_t increment, CallSite site) const {
  return {*this, size, increment, site};
}

}  // namespace ferrule
