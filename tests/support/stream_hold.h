#pragma once

#include <ferrule/runtime/stream.h>

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

namespace ferrule::testing {

// Keeps a stream from starting its later work. It gives up after a while, so that a call that
// wrongly waits for the stream fails its test instead of hanging it.
class StreamHold {
 public:
  explicit StreamHold(const Stream& stream) {
    stream.enqueue([state = state_] {
      std::unique_lock lock(state->mutex);
      state->changed.wait_for(lock, std::chrono::seconds(10), [&] { return !state->is_held; });
      state->is_held = false;
    });
  }
  StreamHold(const StreamHold&) = delete;
  StreamHold& operator=(const StreamHold&) = delete;
  ~StreamHold() { static_cast<void>(release()); }

  // Whether it was still holding, which shows that nothing has waited for the stream.
  [[nodiscard]] bool release() {
    const std::scoped_lock lock(state_->mutex);
    state_->changed.notify_all();
    return std::exchange(state_->is_held, false);
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    bool is_held = true;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace ferrule::testing
