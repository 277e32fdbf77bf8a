#include "cpu/kernels/thread_pool.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "cpu/kernels/machine.h"

namespace ferrule::cpu::kernels {
namespace {

// Long enough to bridge the gap between two layers of a network.
constexpr auto kPatience = std::chrono::microseconds(200);

// Returns false if the condition does not come to hold soon.
template <class Condition>
bool poll(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    // Where threads outnumber cores, the one that we wait for may need this core.
    std::this_thread::yield();
  }
  return true;
}

// Costs its notifier nothing while nobody sleeps.
class Signal {
 public:
  // Returns when notified, whether or not the condition still holds.
  template <class Condition>
  void sleep_unless(const Condition& holds) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    if (!holds()) wake_.wait(lock);
    --sleepers_;
  }

  // Call after making the condition hold.
  void notify(int count) {
    if (sleepers_ == 0) return;
    // A sleeper is between its last look and its wait for as long as it has the lock.
    mutex_.lock();
    mutex_.unlock();
    while (count-- > 0) wake_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<int> sleepers_ = 0;
};

// Serves one caller at a time. It is never destroyed, so nothing races with it at exit.
class Pool {
 public:
  // Returns false if another caller has the pool.
  bool try_run(int parts, FunctionRef<int> body) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    callers_core_ = current_core();
    while (workers_ < parts - 1 && start_thread(work, this)) ++workers_;
    body_ = &body;
    std::fegetenv(&environment_);
    unfinished_ = parts - 1;
    unclaimed_ = parts - 1;
    posted_.notify(parts - 1);

    body(0);
    while (const int part = claim()) {
      body(part);
      --unfinished_;
    }
    const auto finished = [&] { return unfinished_ == 0; };
    while (!poll(finished)) finished_.sleep_unless(finished);
    taken_.store(false, std::memory_order_release);
    return true;
  }

 private:
  // A part's number, or 0 if none is left. The job stays in place until that part is finished.
  int claim() {
    int part = unclaimed_;
    while (part > 0 && !unclaimed_.compare_exchange_weak(part, part - 1)) {
    }
    return part;
  }

  // In a virtual machine, Linux takes an idle core for a busy one, wakes a thread on its waker's
  // core instead, and leaves it there for up to a second. So workers keep off the caller's core.
  void await_work() {
    const auto posted = [&] { return unclaimed_ > 0; };
    if (current_core() == callers_core_) away_from_core(callers_core_, [] {});
    if (!poll(posted)) away_from_core(callers_core_, [&] { posted_.sleep_unless(posted); });
  }

  [[noreturn]] static void* work(void* argument) {
    Pool& pool = *static_cast<Pool*>(argument);
    for (;;) {
      pool.await_work();
      while (const int part = pool.claim()) {
        // Rounding and flushing to zero must not depend on which thread took a part.
        std::fesetenv(&pool.environment_);
        (*pool.body_)(part);
        if (--pool.unfinished_ == 0) pool.finished_.notify(1);
      }
    }
  }

  std::atomic<bool> taken_ = false;
  int workers_ = 0;
  const FunctionRef<int>* body_ = nullptr;
  std::fenv_t environment_{};
  std::atomic<int> callers_core_ = -1;
  std::atomic<int> unclaimed_ = 0;
  std::atomic<int> unfinished_ = 0;
  Signal posted_;
  Signal finished_;
};

std::atomic<Pool*> current_pool = nullptr;

// A forked child has none of the workers, and their locks may be held, so it starts afresh.
const bool kSurvivesFork = call_in_forked_child([] { current_pool = nullptr; });

Pool* shared_pool() {
  Pool* pool = current_pool;
  if (pool != nullptr || !kSurvivesFork) return pool;
  std::unique_ptr<Pool> fresh(new (std::nothrow) Pool);
  return current_pool.compare_exchange_strong(pool, fresh.get()) ? fresh.release() : pool;
}

}  // namespace

void run_parts(int parts, FunctionRef<int> body) {
  Pool* pool = parts > 1 ? shared_pool() : nullptr;
  if (pool != nullptr && pool->try_run(parts, body)) return;
  for (int part = 0; part < parts; ++part) body(part);
}

}  // namespace ferrule::cpu::kernels
