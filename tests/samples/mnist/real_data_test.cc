// The program on all of MNIST.

#include <gmock/gmock.h>

#include "samples/mnist/files/data_set.h"
#include "tests/samples/mnist/program.h"

namespace ferrule::testing {
namespace {

namespace fs = std::filesystem;

std::string predictions(const fs::path& data, const char* backend) {
  const fs::path file = scratch_folder() / "predictions";
  const Outcome outcome = run_mnist({"eval", "--data", data, "--weights", data_set("lenet"),
                                     "--backend", backend, "--predictions", file});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return read_file(file);
}

std::string expected_predictions() { return read_file(data_set("lenet") / "t10k-predictions.txt"); }

int correct_answers(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"eval", "--data", data_set("mnist"), "--json"});
  const std::string json = run_mnist(arguments).out;
  const std::string key = "\"correct\":";
  return std::stoi(json.substr(json.find(key) + key.size()));
}

class RealData : public ::testing::Test {
  void SetUp() override {
    SKIP_WITHOUT_DATA_SET("mnist");
    SKIP_WITHOUT_DATA_SET("lenet");
  }
};

TEST_F(RealData, CpuAndCudaGiveEveryExpectedPrediction) {
  ASSERT_EQ(lines_of(expected_predictions()).size(), 10000);
  EXPECT_TRUE(predictions(data_set("mnist"), "cpu") == expected_predictions());
  EXPECT_TRUE(predictions(data_set("mnist"), "cuda") == expected_predictions());
}

TEST_F(RealData, TheReferenceGivesTheFirst500) {
  constexpr std::size_t kCount = 500;
  const mnist::DataSet test = mnist::read_test_set(data_set("mnist"));
  std::string pixels;
  for (std::size_t i = 0; i < kCount; ++i)
    pixels.append(test.images[i].begin(), test.images[i].end());
  const fs::path folder = scratch_folder();
  write_idx(folder, "t10k", pixels, {test.labels.begin(), test.labels.begin() + kCount});
  EXPECT_EQ(predictions(folder, "reference"), expected_predictions().substr(0, 2 * kCount));
}

TEST_F(RealData, OneEpochReaches98Percent) {
  const fs::path out = scratch_folder();
  ASSERT_EQ(run_mnist({"train", "--data", data_set("mnist"), "--out", out}).status, 0);
  EXPECT_GE(correct_answers({"--weights", out}), 9800);
}

TEST_F(RealData, TheBundledWeightsReach99Percent) { EXPECT_GE(correct_answers({}), 9900); }

}  // namespace
}  // namespace ferrule::testing
