#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>
#include <vector>

#include "cpu/kernels/kernels.h"
#include "cpu/kernels/settings.h"

namespace ferrule::cpu::kernels {
namespace {

// A product of inexact values, with every operand `shift` elements into its allocation.
std::vector<float> product(Index m, Index n, Index k, Index shift) {
  std::minstd_rand random(1);  // NOLINT(cert-msc51-cpp): every call needs the same values.
  std::vector<float> values(shift + m * k + k * n);
  std::generate(values.begin() + shift, values.end(),
                [&] { return static_cast<float>(random() % 1999) / 997 - 1; });
  const float* a = values.data() + shift;
  std::vector<float> c(shift + m * n);
  EXPECT_TRUE(
      run(Gemm<float>{m, n, k, {a, k, 1}, {a + m * k, n, 1}, {c.data() + shift, n, 1}, {}}));
  return {c.begin() + shift, c.end()};
}

TEST(Repeatability, NeitherAlignmentNorABusyPoolChangesAResult) {
  set_threads(3);
  using Sizes = std::array<Index, 3>;
  for (const Sizes& size : {Sizes{90, 101, 300}, Sizes{9, 11, 9000}, Sizes{301, 1, 700}}) {
    const std::vector<float> expected = product(size[0], size[1], size[2], 0);
    std::vector<std::jthread> callers;
    for (Index shift = 1; shift <= 4; ++shift) {
      callers.emplace_back([&, shift] {
        for (int round = 0; round < 3; ++round) {
          EXPECT_TRUE(product(size[0], size[1], size[2], shift) == expected);
        }
      });
    }
  }
}

}  // namespace
}  // namespace ferrule::cpu::kernels
