#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/call_site.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace ferrule::detail {

// The device memory behind a buffer and its views. It knows the streams that have used it, so that
// it can be freed behind their work and never has to wait for them.
class Allocation {
 public:
  Allocation(Backend backend, std::size_t bytes, CallSite site);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] void* address() const { return address_; }
  [[nodiscard]] int device() const { return device_; }

  // Null is the default stream.
  void mark_used_on(Resource* stream) {
    if (last_stream_.load(std::memory_order_relaxed) != stream) remember(stream);
  }
  // Waits for every stream that has used it.
  void synchronize(CallSite site);

 private:
  using Streams = std::vector<std::shared_ptr<Resource>>;

  void remember(Resource* stream);
  void free_behind_work();

  Backend backend_;
  int device_;
  bool is_stream_ordered_ = false;
  void* address_ = nullptr;

  // Spares the lock while one stream does all the work. It starts as what no stream can be.
  std::atomic<const void*> last_stream_ = this;
  std::mutex mutex_;
  Streams streams_;
};

}  // namespace ferrule::detail
