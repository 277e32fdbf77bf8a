#pragma once

#include <array>
#include <cstdint>

namespace mnist {

inline constexpr int kSide = 28;
inline constexpr int kPixels = kSide * kSide;
inline constexpr int kClasses = 10;

// Row by row from the top left, light on dark: 0 is the background and 255 full ink.
using Digit = std::array<std::uint8_t, kPixels>;

}  // namespace mnist
