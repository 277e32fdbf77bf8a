#pragma once

#include <cstdint>
#include <span>

#include "samples/io/picture.h"

namespace io {

// Turns a picture as the orientation tag says. `exif` begins at its TIFF header. As in image
// viewers, a tag that is absent or damaged turns nothing.
Picture turn_upright(Picture picture, std::span<const std::uint8_t> exif);

}  // namespace io
