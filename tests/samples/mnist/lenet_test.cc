#include "samples/mnist/lenet.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "samples/mnist/bundled/bundled.h"
#include "samples/mnist/files/digit_image.h"
#include "samples/mnist/random.h"
#include "tests/support/backends.h"
#include "tests/support/data.h"

namespace mnist {
namespace {

using ferrule::Backend;
using ferrule::testing::data_set;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

class LeNetTest : public ferrule::testing::BackendTest {
 protected:
  LeNetTest() {
    for (const auto& named : bundled_digits()) digits.push_back(named.digit);
  }

  std::vector<Digit> digits;
  // All wrong, so that every weight has something to learn.
  std::vector<std::uint8_t> labels = {3, 6, 1, 9, 4};
};

std::vector<int> answers(const std::vector<float>& probabilities) {
  std::vector<int> digits;
  for (auto first = probabilities.begin(); first != probabilities.end(); first += kClasses) {
    digits.push_back(static_cast<int>(std::max_element(first, first + kClasses) - first));
  }
  return digits;
}

std::vector<std::vector<float>*> parameters(Weights& all) {
  std::vector<std::vector<float>*> each;
  for (LayerWeights* layer : {&all.conv1, &all.conv2, &all.ip1, &all.ip2}) {
    each.insert(each.end(), {&layer->weights, &layer->bias});
  }
  return each;
}

TEST_P(LeNetTest, ReadsTheBundledDigitsAsTheReferenceDoes) {
  const auto probabilities = LeNet(backend(), bundled_weights()).predict(digits);
  EXPECT_THAT(answers(probabilities), ElementsAre(2, 0, 7, 5, 8));
  EXPECT_THAT(
      probabilities,
      Pointwise(FloatNear(1e-5F), LeNet(Backend::reference(), bundled_weights()).predict(digits)));
}

TEST_P(LeNetTest, LearnsAsTheReferenceDoesAndRepeatably) {
  const auto trained = [&](Backend on) {
    LeNet network(on, bundled_weights());
    network.learn(digits, labels, 1e-3);
    network.learn(std::span(digits).first(3), std::span(labels).first(3), 1e-3);
    return network.weights();
  };
  Weights actual = trained(backend());
  EXPECT_TRUE(actual == trained(backend()));
  Weights expected = trained(Backend::reference());
  for (std::size_t index = 0; index < parameters(actual).size(); ++index) {
    EXPECT_THAT(*parameters(actual)[index],
                Pointwise(FloatNear(1e-5F), *parameters(expected)[index]));
  }
}

// A first step at rate 1 moves each parameter by minus its gradient. Along that direction, the
// slope of the loss must be the gradient's length.
TEST_P(LeNetTest, StepsDownTheGradientOfTheLoss) {
  LeNet network(backend(), bundled_weights());
  network.learn(digits, labels, 1);
  Weights before = bundled_weights();
  Weights after = network.weights();

  for (std::size_t index = 0; index < parameters(before).size(); ++index) {
    std::vector<float> gradient = *parameters(before)[index];
    std::ranges::transform(gradient, *parameters(after)[index], gradient.begin(), std::minus());
    const double length =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    const auto loss_at = [&](double distance) {
      Weights moved = before;
      std::vector<float>& values = *parameters(moved)[index];
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += distance * gradient[i] / length;
      return LeNet(backend(), moved).learn(digits, labels, 0);
    };
    constexpr double kStep = 2e-3;
    EXPECT_NEAR((loss_at(kStep) - loss_at(-kStep)) / (2 * kStep), length, 0.02 * length) << index;
  }
}

TEST_P(LeNetTest, GivesTheProbabilitiesThatWereComputedInDouble) {
  SKIP_WITHOUT_DATA_SET("lenet");
  LeNet network(backend(), read_weights(data_set("lenet")));
  std::ifstream table(data_set("lenet") / "expected.csv");
  std::string file;
  std::getline(table, file);
  int rows = 0;
  for (; std::getline(table >> std::ws, file, ','); ++rows) {
    const Digit digit = read_digit(data_set("lenet") / file);
    for (const float probability : network.predict({&digit, 1})) {
      double expected = 0;
      (table >> expected).ignore();
      EXPECT_NEAR(probability, expected, 1e-5) << file;
    }
  }
  EXPECT_EQ(rows, 3);
}

TEST_P(LeNetTest, RefusesWeightsThatOverflow) {
  Weights huge = bundled_weights();
  std::ranges::fill(huge.conv1.weights, 1e38F);
  EXPECT_THROW(LeNet(backend(), huge).predict(digits), std::runtime_error);
}

INSTANTIATE_FOR_EVERY_BACKEND(LeNetTest);

// The expected numbers are those of java.util.SplittableRandom, which is SplitMix64 too.
TEST(Random, MatchesJava) {
  Random random(1234567);
  EXPECT_EQ(random.next(), 6457827717110365317U);
  EXPECT_EQ(random.next(), 3203168211198807973U);
  EXPECT_EQ(random.next(), 9817491932198370423U);
}

}  // namespace
}  // namespace mnist
