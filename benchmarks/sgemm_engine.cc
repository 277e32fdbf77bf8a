// Usage: sgemm_engine SIZE [OPENBLAS_LIBRARY]
// Times a square SGEMM in Ferrule or in OpenBLAS, checks it, and prints the best GFLOP/s.
#include <cublas_v2.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iostream>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "cpu/entry_points.h"

namespace {

// c = a * b, all column-major and n by n.
using Multiply = std::function<void(int n, const float* a, const float* b, float* c)>;

template <class Function>
Function* entry_point(const char* name) {
  return reinterpret_cast<Function*>(
      ferrule::cpu::find_entry_point(ferrule::cpu::Engine::tuned, name));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(ferrule::cpu::take_last_reason());
}

Multiply in_ferrule() {
  cublasHandle_t handle = nullptr;
  check(entry_point<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle));
  auto* const sgemm = entry_point<decltype(cublasSgemm_v2)>("cublasSgemm_v2");
  return [=](int n, const float* a, const float* b, float* c) {
    const float one = 1;
    const float zero = 0;
    check(sgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n));
  };
}

Multiply in_openblas(const char* path) {
  using Sgemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int,
                     float, float*, int);
  constexpr int kColumnMajor = 102;
  constexpr int kNoTranspose = 111;
  void* library = dlopen(path, RTLD_NOW);
  auto* const sgemm = reinterpret_cast<Sgemm*>(library ? dlsym(library, "cblas_sgemm") : nullptr);
  if (sgemm == nullptr) throw std::runtime_error(dlerror());
  return [=](int n, const float* a, const float* b, float* c) {
    sgemm(kColumnMajor, kNoTranspose, kNoTranspose, n, n, n, 1, a, n, b, n, 0, c, n);
  };
}

std::vector<double> times(const std::vector<float>& matrix, const std::vector<double>& x) {
  std::vector<double> y(x.size());
  for (std::size_t i = 0; i < matrix.size(); ++i) y[i % x.size()] += matrix[i] * x[i / x.size()];
  return y;
}

double best_gflops(const Multiply& multiply, int n) {
  std::mt19937 random(n);
  const auto draw = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
  std::vector<float> a(std::size_t{1} * n * n);
  std::vector<float> b(a.size());
  std::vector<float> c(a.size());
  std::ranges::generate(a, draw);
  std::ranges::generate(b, draw);

  using Clock = std::chrono::steady_clock;
  auto best = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::milliseconds(500); Clock::now() < end;) {
    const auto start = Clock::now();
    multiply(n, a.data(), b.data(), c.data());
    best = std::min(best, Clock::now() - start);
  }

  // Comparing c x with a (b x) for a random x checks every element in quadratic time.
  std::vector<double> x(n);
  std::ranges::generate(x, draw);
  const double tolerance = 4 * std::pow(n, 1.5) * std::numeric_limits<float>::epsilon();
  const auto close = [&](double p, double q) { return std::abs(p - q) <= tolerance; };
  if (!std::ranges::equal(times(c, x), times(a, times(b, x)), close)) {
    throw std::runtime_error("the product is wrong");
  }
  return 2e-9 * n * n * n / std::chrono::duration<double>(best).count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("expected SIZE [OPENBLAS_LIBRARY]");
  std::cout << best_gflops(argc > 2 ? in_openblas(argv[2]) : in_ferrule(), std::stoi(argv[1]))
            << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sgemm_engine: " << error.what() << '\n';
  return 1;
}
