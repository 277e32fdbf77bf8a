// Each allocation and each library call of LeNet's life fails in turn: building the network, a step
// of inference, a step of training, and releasing it.

#include <ferrule/ferrule.h>
#include <gmock/gmock.h>

#include <exception>
#include <functional>
#include <iostream>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "samples/mnist/bundled/bundled.h"
#include "samples/mnist/lenet.h"
#include "tests/hardening/failing_calls.h"
#include "tests/support/heap/heap.h"

namespace ferrule::testing {
namespace {

using ::testing::IsSupersetOf;
using ::testing::StartsWith;

struct Results {
  std::vector<float> probabilities;
  double loss = 0;

  bool operator==(const Results&) const = default;
};

using Judge = std::function<void(const std::exception_ptr&)>;

// What the process sets up on first use stays, and is no leak. So only a second pass counts blocks.
enum class Pass { first, counted };

class Life {
 public:
  Life(Backend backend, Fuse& fuse, bool stays_blown)
      : backend_(backend), fuse_(fuse), stays_blown_(stays_blown) {
    mnist::LeNet network(backend_, weights_);
    expected_ = steps(network);
  }

  // Returns how many attempts there are. `judge` gets the error of each, if there is one.
  int fail_each_attempt(Pass pass, const Judge& judge) {
    for (attempt_ = 0; !::testing::Test::HasFailure(); ++attempt_) {
      const std::int64_t blocks = live_heap_blocks();
      if (!live(judge)) break;
      backend_.synchronize();
      EXPECT_EQ(backend_.live_device_bytes(), 0) << "after attempt " << attempt_;
      if (pass == Pass::counted) {
        EXPECT_LE(live_heap_blocks(), blocks) << "after attempt " << attempt_;
      }
    }
    return attempt_;
  }

 private:
  // With a rate of 0, a step that stops half-way leaves the same weights as a whole one.
  Results steps(mnist::LeNet& network) const {
    constexpr std::uint8_t kLabels[] = {1, 2};
    return {network.predict(digits_), network.learn(digits_, kLabels, 0)};
  }

  // Returns whether the fuse blew.
  bool live(const Judge& judge) {
    std::optional<mnist::LeNet> network;
    std::optional<Results> results;
    std::exception_ptr error;
    fuse_.arm(attempt_, stays_blown_);
    try {
      results = steps(network.emplace(backend_, weights_));
      network.reset();
    } catch (...) {
      error = std::current_exception();
    }
    const bool has_blown = fuse_.disarm();
    SCOPED_TRACE(attempt_);
    try {
      backend_.synchronize();
    } catch (const Error&) {
      // Queued work has failed, which is reported once.
      if (!error) error = std::current_exception();
    }
    judge(error);
    if (network) results = steps(*network);
    EXPECT_TRUE(!results || *results == expected_);
    return has_blown;
  }

  Backend backend_;
  Fuse& fuse_;
  bool stays_blown_;
  mnist::Weights weights_ = mnist::bundled_weights();
  std::vector<mnist::Digit> digits_{mnist::bundled_digits()[0].digit,
                                    mnist::bundled_digits()[1].digit};
  Results expected_;
  int attempt_ = 0;
};

// The parameter is whether all later attempts fail too, as when memory is gone or the device is
// lost.
using LeNetFailure = ::testing::TestWithParam<bool>;

// Device memory comes from operator new too. In strict mode it does not, but releases are queued.
TEST_P(LeNetFailure, OfEachHostAllocation) {
  Life life(Backend::cpu(), heap_fuse(), GetParam());
  for (const Pass pass : {Pass::first, Pass::counted}) {
    int errors = 0;
    const int attempts = life.fail_each_attempt(pass, [&](const std::exception_ptr& thrown) {
      try {
        if (thrown) std::rethrow_exception(thrown);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::out_of_memory) << error.what();
        ++errors;
      } catch (const std::bad_alloc&) {
        ++errors;
      }
    });
    std::cout << attempts << " allocations, " << errors << " errors\n";
    EXPECT_GT(errors, 100);
  }
}

// A destructor cannot throw, and a check can do without what it asks the library for.
bool may_go_unreported(const std::string& symbol) {
  return ::testing::Value(symbol, ::testing::ContainsRegex("Destroy|Free|Get"));
}

void judge_call(const std::string& symbol, const std::exception_ptr& thrown, bool lasts) {
  const int status = take_failed_status();
  try {
    if (thrown) std::rethrow_exception(thrown);
    EXPECT_TRUE(status == 0 || may_go_unreported(symbol));
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), StartsWith(error.details().function + " failed: "));
    if (lasts && may_go_unreported(symbol)) return;
    EXPECT_THAT(symbol, StartsWith(error.details().function)) << error.what();
    EXPECT_EQ(error.status(), status);
    EXPECT_EQ(error.kind() == ErrorKind::out_of_memory, symbol.starts_with("cudaMalloc"));
  }
}

TEST_P(LeNetFailure, OfEachCallAndDeviceAllocation) {
  static const Backend backend = backend_with_failing_calls();
  Life life(backend, call_fuse(), GetParam());
  const std::vector<std::string> symbols = fallible_symbols();
  ASSERT_THAT(symbols, IsSupersetOf({"cudaMallocAsync", "cudnnConvolutionBackwardFilter",
                                     "cublasSgemm_v2"}));
  for (const Pass pass : {Pass::first, Pass::counted}) {
    int attempts = 0;
    for (const std::string& symbol : symbols) {
      SCOPED_TRACE(symbol);
      choose_symbol(symbol);
      attempts += life.fail_each_attempt(
          pass, [&](const auto& thrown) { judge_call(symbol, thrown, GetParam()); });
    }
    choose_symbol("");
    std::cout << attempts << " calls of " << symbols.size() << " functions\n";
    EXPECT_GT(attempts, 100);
  }
}

INSTANTIATE_TEST_SUITE_P(, LeNetFailure, ::testing::Bool(),
                         [](const auto& lasts) { return lasts.param ? "lasting" : "once"; });

}  // namespace
}  // namespace ferrule::testing
