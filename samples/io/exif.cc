#include "samples/io/exif.h"

namespace io {
namespace {

std::size_t read_orientation(std::span<const std::uint8_t> exif) {
  constexpr std::size_t kOrientationTag = 0x0112;
  constexpr std::size_t kLongType = 4;
  constexpr std::size_t kEntryBytes = 12;
  const auto number = [&](std::size_t offset, std::size_t size) {
    std::size_t value = 0;
    if (offset + size > exif.size()) return value;
    const bool big_endian = exif[0] == 'M';
    for (std::size_t i = 0; i < size; ++i) {
      value = value << 8 | exif[offset + (big_endian ? i : size - 1 - i)];
    }
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) != kOrientationTag) continue;
    return number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2);
  }
  return 1;
}

}  // namespace

Picture turn_upright(Picture picture, std::span<const std::uint8_t> exif) {
  const std::size_t orientation = read_orientation(exif);
  if (orientation < 2 || orientation > 8) return picture;
  const bool transpose = orientation >= 5;
  const bool mirror = orientation % 4 >= 2;
  const bool flip = (orientation - 1) % 4 >= 2;
  Picture upright(transpose ? picture.height : picture.width,
                  transpose ? picture.width : picture.height);
  for (int y = 0; y < upright.height; ++y) {
    for (int x = 0; x < upright.width; ++x) {
      upright.at(mirror ? upright.width - 1 - x : x, flip ? upright.height - 1 - y : y) =
          transpose ? picture.at(y, x) : picture.at(x, y);
    }
  }
  return upright;
}

}  // namespace io
