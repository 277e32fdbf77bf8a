#pragma once

#include <array>
#include <cstdint>

namespace ferrule::cpu {

using Index = std::int64_t;

inline constexpr int kMaxRank = 8;

// Dims are in N, C, spatial order whatever the order in memory. Strides count elements.
struct Layout {
  int rank = 0;
  std::array<Index, kMaxRank> dims{};
  std::array<Index, kMaxRank> strides{};

  friend bool operator==(const Layout&, const Layout&) = default;
};

template <class T>
struct Tensor {
  T* data = nullptr;
  Layout layout;
};

// output = alpha * result + beta * output. With beta 0 the output may hold NaNs and is not read.
template <class T>
struct Blend {
  T alpha = 1;
  T beta = 0;
};

}  // namespace ferrule::cpu
