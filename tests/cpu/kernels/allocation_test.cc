#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>
#include <vector>

#include "cpu/kernels/kernels.h"
#include "cpu/kernels/settings.h"

namespace {

std::atomic<bool> out_of_memory = false;

void* allocate(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (out_of_memory || posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc();
  return memory;
}

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
void* operator new(std::size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)

namespace ferrule::cpu::kernels {
namespace {

bool multiplies_without_memory(const Gemm<float>& problem) {
  out_of_memory = true;
  bool done = true;
  try {
    run(problem);
  } catch (const std::bad_alloc&) {
    done = false;
  }
  out_of_memory = false;
  return done;
}

TEST(Allocation, NoneForSmallProductsOrInTheSteadyState) {
  constexpr Index kSide = 200;
  const std::vector<float> ones(kSide * kSide, 1);
  std::vector<float> c(kSide * kSide);
  const auto square = [&](Index n) {
    return Gemm<float>{n, n, n, {ones.data(), n, 1}, {ones.data(), 1, n}, {c.data(), n, 1}, {}};
  };
  set_threads(3);
  EXPECT_FALSE(multiplies_without_memory(square(kSide)));
  EXPECT_EQ(std::ranges::count(c, 0), kSide * kSide);
  EXPECT_TRUE(multiplies_without_memory(square(17)));
  EXPECT_EQ(std::ranges::count(c, 17), 17 * 17);

  ASSERT_TRUE(run(square(kSide / 2)));
  EXPECT_TRUE(multiplies_without_memory(square(kSide)));
  EXPECT_EQ(std::ranges::count(c, kSide), kSide * kSide);
}

}  // namespace
}  // namespace ferrule::cpu::kernels
