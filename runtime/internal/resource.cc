#include "runtime/internal/resource.h"

#include <new>

#include "runtime/internal/access.h"

namespace ferrule::detail {

Resource::Resource(Backend backend, void* raw, Destroy destroy)
    : backend_(&Access::state(backend)), raw_(raw), destroy_(destroy) {}

Resource::~Resource() {
  if (raw_ == nullptr) return;
  try {
    destroy_(Access::backend(*backend_), raw_);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): only an error's text is lost.
  }
}

Resource& Resource::closed() {
  static auto* const resource = new Resource;
  return *resource;
}

void Resource::set_stream(Resource* stream) {
  stream_ = stream == nullptr ? nullptr : stream->shared_from_this();
}

}  // namespace ferrule::detail
