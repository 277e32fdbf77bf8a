// Eight threads infer, train, and multiply on streams of their own, for FERRULE_SOAK_SECONDS.

#include <ferrule/ferrule.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <span>
#include <thread>
#include <vector>

#include "samples/mnist/bundled/bundled.h"
#include "samples/mnist/lenet.h"
#include "tests/support/heap/heap.h"

namespace ferrule::testing {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kThreads = 8;
constexpr int kLaps = 10;
constexpr int kWarmUpLaps = 5;  // malloc takes that long to settle.
constexpr int kLargestBatch = 4;
constexpr int kSide = 96;

class Work {
 public:
  explicit Work(Backend backend) : backend_(backend) {
    for (const auto& [name, digit] : mnist::bundled_digits()) digits_.push_back(digit);
    shared_ = Buffer<float>::copy_of(backend, std::span(weights_.ip1.weights).first(kSide * kSide));
    backend.synchronize();
  }

  // All that a round computes. It makes and releases all that it needs, but for one shared matrix.
  std::vector<float> round(int batch) const {
    constexpr std::uint8_t kLabels[kLargestBatch] = {3, 1, 4, 1};
    const auto digits = std::span(digits_).first(batch);
    mnist::LeNet network(backend_, weights_);
    network.learn(digits, std::span(kLabels).first(batch), 0.001);
    std::vector<float> results = network.predict(digits);
    for (float& probability : results) probability = std::log(probability);

    const Stream stream(backend_, {.non_blocking = true});
    Cublas blas(backend_);
    blas.set_stream(stream);
    auto product = Buffer<float>::allocate(backend_, kSide * kSide);
    const MatrixView square = shared_.row_major(kSide, kSide);
    EXPECT_THROW(blas.gemm(square, square, product.row_major(kSide, 1)), Error);
    blas.gemm(square, square, product.row_major(kSide, kSide), {.alpha = 100.0 * batch});
    stream.synchronize();
    for (const float value : product.to_host()) results.push_back(value);
    return results;
  }

 private:
  Backend backend_;
  mnist::Weights weights_ = mnist::bundled_weights();
  std::vector<mnist::Digit> digits_;
  Buffer<float> shared_;
};

struct Memory {
  std::size_t device_bytes;
  std::int64_t heap_blocks;
  std::int64_t resident_kib;
};

Memory memory_of(Backend backend) {
  backend.synchronize();
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return {backend.live_device_bytes(), live_heap_blocks(), pages * getpagesize() / 1024};
}

Clock::duration lap_time() {
  const char* seconds = std::getenv("FERRULE_SOAK_SECONDS");
  return std::chrono::milliseconds(1000 * (seconds == nullptr ? 2 : std::stoi(seconds))) / kLaps;
}

TEST(Soak, EightThreadsKeepFlatMemoryAndAgreeWithTheReference) {
  std::vector<std::vector<float>> expected;
  for (int batch = 1; batch <= kLargestBatch; ++batch)
    expected.push_back(Work(Backend::reference()).round(batch));
  // Strict mode remembers what has been freed, and so grows for a while.
  const Backend backend = Backend::cpu({.strict = false});
  const Work work(backend);
  const auto is_right = [&](int batch) {
    return std::ranges::equal(work.round(batch), expected[batch - 1],
                              [](float a, float b) { return std::abs(a - b) < 1e-3; });
  };

  // Between laps, all threads are at rest and hold nothing.
  std::vector<Memory> laps;
  laps.reserve(kLaps);
  std::barrier rest(kThreads, [&]() noexcept { laps.push_back(memory_of(backend)); });
  std::atomic<std::int64_t> rounds = 0;
  std::atomic<std::int64_t> wrong = 0;
  const auto run = [&](int thread) {
    for (int lap = 0; lap < kLaps; ++lap) {
      const Clock::time_point end = Clock::now() + lap_time();
      for (int round = 0; round < kLargestBatch || Clock::now() < end; ++round, ++rounds) {
        if (!is_right((thread + round) % kLargestBatch + 1)) ++wrong;
      }
      rest.arrive_and_wait();
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(run, thread);
  threads.clear();

  std::cout << rounds << " rounds, " << wrong << " wrong\n";
  for (const Memory& lap : laps) {
    std::cout << lap.device_bytes << " device bytes, " << lap.heap_blocks << " heap blocks, "
              << lap.resident_kib << " KiB resident\n";
  }
  EXPECT_EQ(wrong, 0);
  const Memory& warm = laps[kWarmUpLaps - 1];
  EXPECT_EQ(laps.back().device_bytes, warm.device_bytes);
  // Even the shortest run has 160 rounds after the warm-up.
  EXPECT_LE(laps.back().heap_blocks, warm.heap_blocks + 32);
  EXPECT_LE(laps.back().resident_kib, warm.resident_kib + 64 * 1024);
}

}  // namespace
}  // namespace ferrule::testing
