#include "runtime/internal/allocation.h"

#include <ferrule/runtime/event.h>
#include <ferrule/runtime/stream.h>

#include <algorithm>
#include <exception>
#include <map>
#include <utility>

#include "runtime/internal/access.h"
#include "runtime/internal/resource.h"

namespace ferrule::detail {
namespace {

cudaStream_t raw_stream(const std::shared_ptr<Resource>& stream) {
  return stream == nullptr ? nullptr : static_cast<cudaStream_t>(stream->raw());
}

// A stream that only ever allocates, so that waiting for it is waiting for nothing else.
// Null on a device without stream-ordered memory.
cudaStream_t allocating_stream(Backend backend, int device, CallSite site) {
  struct Registry {
    std::mutex mutex;
    std::map<std::pair<const BackendState*, int>, cudaStream_t> streams;
  };
  static auto& registry = *new Registry;

  const std::scoped_lock lock(registry.mutex);
  const std::pair key(&Access::state(backend), device);
  if (!registry.streams.contains(key)) {
    const bool has_pools =
        cudart::device_get_attribute(backend, cudaDevAttrMemoryPoolsSupported, device, site) != 0;
    registry.streams[key] =
        has_pools ? cudart::stream_create_with_flags(backend, cudaStreamNonBlocking, site)
                  : nullptr;
  }
  return registry.streams[key];
}

}  // namespace

Allocation::Allocation(Backend backend, std::size_t bytes, CallSite site)
    : backend_(backend), device_(cudart::get_device(backend, site)) {
  if (bytes == 0) return;
  cudaStream_t stream = allocating_stream(backend, device_, site);
  is_stream_ordered_ = stream != nullptr;
  if (!is_stream_ordered_) {
    address_ = cudart::malloc(backend, bytes, site);
    return;
  }
  address_ = cudart::malloc_async(backend, bytes, stream, site);
  // From here on, any stream may use the memory.
  if (const Status ready = cudart::try_stream_synchronize(backend, stream, site); !ready.ok()) {
    static_cast<void>(cudart::try_free_async(backend, address_, stream));
    ready.check();
  }
}

Allocation::~Allocation() {
  if (address_ == nullptr) return;
  try {
    if (is_stream_ordered_) {
      free_behind_work();
    } else {
      cudart::free(backend_, address_);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The runtime has been unloaded or the device is lost, and the memory has gone with it.
  }
}

void Allocation::free_behind_work() {
  if (streams_.size() <= 1) {
    cudart::free_async(backend_, address_, streams_.empty() ? nullptr : raw_stream(streams_[0]));
    return;
  }
  // A stream of its own waits for the others, so that none of them has to wait for another.
  try {
    const Stream joined(backend_, {.non_blocking = true});
    const Event done(backend_, {.timing = false});
    for (const auto& stream : streams_) {
      cudart::event_record(backend_, done, raw_stream(stream));
      joined.wait(done);
    }
    cudart::free_async(backend_, address_, joined);
  } catch (const std::exception&) {
    cudart::device_synchronize(backend_);
    cudart::free_async(backend_, address_, nullptr);
  }
}

void Allocation::remember(Resource* stream) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(streams_, [&](const auto& known) { return known.get() == stream; })) {
    // Otherwise a long-lived buffer would keep every stream that it ever met.
    std::erase_if(streams_, [&](const auto& known) {
      return known != nullptr && !known->has_owner() &&
             cudart::try_stream_query(backend_, raw_stream(known)).value_or(false);
    });
    streams_.push_back(stream == nullptr ? nullptr : stream->shared_from_this());
  }
  last_stream_.store(stream, std::memory_order_relaxed);
}

void Allocation::synchronize(CallSite site) {
  const Streams streams = [&] {
    const std::scoped_lock lock(mutex_);
    return streams_;
  }();
  for (const auto& stream : streams) cudart::stream_synchronize(backend_, raw_stream(stream), site);
}

}  // namespace ferrule::detail
