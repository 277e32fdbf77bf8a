#pragma once

#include <cstdint>
#include <span>

namespace io {

inline constexpr std::size_t kBmpBitsOffset = 28;

struct BmpLayout {
  std::size_t colours;  // That the palette really holds.
  bool is_rgb444;
};

// SDL allocates whatever a header claims, takes an unknown compression for none, and lets a run
// spill into another row. This throws ImageError for such files before SDL sees them.
BmpLayout check_bmp(std::span<const std::uint8_t> bytes);

}  // namespace io
