#pragma once

#include <cstdint>
#include <span>

#include "samples/io/picture.h"

namespace io {

// Each takes a whole file with that format's signature, returns it upright, and throws ImageError.
Picture decode_bmp(std::span<const std::uint8_t> bytes);
Picture decode_jpeg(std::span<const std::uint8_t> bytes);
Picture decode_pgm(std::span<const std::uint8_t> bytes);
Picture decode_png(std::span<const std::uint8_t> bytes);

}  // namespace io
