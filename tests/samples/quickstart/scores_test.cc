#include "samples/quickstart/scores.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/backends.h"

namespace ferrule::testing {
namespace {

// Small whole numbers, whose products and sums a float holds exactly.
std::vector<float> whole_numbers(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 5) - 2;
  return values;
}

float convolved(const float* image, const float* filter, int row, int column) {
  float sum = 0;
  for (int tap = 0; tap < 27; ++tap) {
    const int y = row + tap / 3 % 3 - 1;
    const int x = column + tap % 3 - 1;
    if (y >= 0 && y < 32 && x >= 0 && x < 32)
      sum += image[(tap / 9 * 32 + y) * 32 + x] * filter[tap];
  }
  return sum;
}

using Quickstart = BackendTest;

TEST_P(Quickstart, GivesTheScoresOfPlainLoops) {
  const auto images = whole_numbers(8 * 3 * 32 * 32, 1);
  const auto filters = whole_numbers(16 * 27, 2);
  const auto weights = whole_numbers(16384 * 10, 3);
  std::vector<float> expected(8 * 10);
  for (int image = 0; image < 8; ++image) {
    for (int feature = 0; feature < 16384; ++feature) {
      const float value = convolved(&images[image * 3072], &filters[feature / 1024 * 27],
                                    feature / 32 % 32, feature % 32);
      for (int k = 0; k < 10; ++k) expected[image * 10 + k] += value * weights[feature * 10 + k];
    }
  }
  // A GPU may choose a transform, which rounds. One wrong term would be off by a whole number.
  EXPECT_THAT(scores_of(backend(), images, filters, weights),
              ::testing::Pointwise(::testing::FloatNear(0.25F), expected));
}

INSTANTIATE_FOR_EVERY_BACKEND(Quickstart);

}  // namespace
}  // namespace ferrule::testing
