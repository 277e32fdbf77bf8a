#include "samples/mnist/bundled/bundled.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "samples/mnist/files/digit_image.h"

namespace mnist {
namespace {

TEST(Bundled, EqualsTheFilesInTheTree) {
  const std::filesystem::path folder = "samples/mnist/bundled";
  EXPECT_TRUE(bundled_weights() == read_weights(folder / "weights"));
  const std::vector<NamedDigit> digits = bundled_digits();
  ASSERT_EQ(digits.size(), 5);
  for (const auto& [name, digit] : digits) EXPECT_EQ(digit, read_digit(folder / "digits" / name));
}

}  // namespace
}  // namespace mnist
