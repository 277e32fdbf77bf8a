#include "samples/io/bmp_checks.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "samples/io/picture.h"

namespace io {
namespace {

// Values of the header's compression field.
constexpr std::uint32_t kPlain = 0;
constexpr std::uint32_t kRle8 = 1;
constexpr std::uint32_t kRle4 = 2;
constexpr std::uint32_t kMasks = 3;

struct Bytes {
  std::span<const std::uint8_t> all;

  void require(std::size_t count) const {
    if (count <= all.size()) return;
    throw ImageError("truncated BMP: " + std::to_string(all.size()) + " bytes, expected at least " +
                     std::to_string(count));
  }

  [[nodiscard]] std::uint32_t number(std::size_t offset, std::size_t size) const {
    require(offset + size);
    std::uint32_t value = 0;
    for (std::size_t i = size; i > 0; --i) value = value << 8 | all[offset + i - 1];
    return value;
  }
};

void check_runs(Bytes file, std::size_t at, std::int64_t width, std::int64_t height, int bits) {
  enum Escape : std::uint8_t { end_of_row, end_of_image, jump };
  // Some programs encode a row's padding too. SDL has room for up to three pixels of it.
  const std::int64_t room = (width + 3) / 4 * 4;
  for (std::int64_t x = 0, row = 0;;) {
    const std::uint32_t count = file.number(at, 1);
    const std::uint32_t code = file.number(at + 1, 1);
    at += 2;
    if (count > 0 || code > jump) {
      x += count > 0 ? count : code;
      if (count == 0) at += (std::size_t{code} * bits + 15) / 16 * 2;
      if (x > room || row >= height) throw ImageError("corrupt BMP: a run leaves the image");
    } else if (code == end_of_image) {
      return;
    } else if (code == end_of_row) {
      x = 0;
      ++row;
    } else {
      x += file.number(at, 1);
      row += file.number(at + 1, 1);
      at += 2;
    }
  }
}

}  // namespace

BmpLayout check_bmp(std::span<const std::uint8_t> bytes) {
  const Bytes file{bytes};
  const std::size_t raster = file.number(10, 4);
  const std::size_t header_size = file.number(14, 4);
  const std::size_t palette = 14 + header_size;
  const bool os2 = header_size == 12;
  if (!os2 && header_size < 40) throw ImageError("corrupt BMP: the header has an unknown size");
  if (raster < palette) throw ImageError("corrupt BMP: the pixels begin inside the header");

  const std::int64_t width = static_cast<std::int32_t>(file.number(18, os2 ? 2 : 4));
  const std::int64_t height =
      static_cast<std::int32_t>(os2 ? file.number(20, 2) : file.number(22, 4));
  Canvas::require_size(width, std::abs(height));

  const auto bits = static_cast<int>(file.number(os2 ? 24 : kBmpBitsOffset, 2));
  const std::uint32_t method = os2 ? kPlain : file.number(30, 4);
  const bool whole_words = bits == 16 || bits == 32;
  const bool plain_depth = whole_words || bits == 24 || (bits > 0 && 8 % bits == 0);
  if (height > 0 && ((method == kRle8 && bits == 8) || (method == kRle4 && bits == 4))) {
    check_runs(file, raster, width, height, bits);
  } else if ((method == kPlain && plain_depth) || (method == kMasks && whole_words)) {
    file.require(raster + (width * bits + 31) / 32 * 4 * std::abs(height));
  } else {
    throw ImageError("unsupported BMP: " + std::to_string(bits) +
                     " bits a pixel with compression method " + std::to_string(method) +
                     (height < 0 ? ", top row first" : ""));
  }

  const std::size_t stored = (raster - palette) / (os2 ? 3 : 4);
  const std::size_t claimed = os2 ? 0 : file.number(46, 4);
  return {.colours = claimed == 0 ? stored : std::min(claimed, stored),
          .is_rgb444 = method == kMasks && bits == 16 && file.number(58, 4) == 0xf0 &&
                       (header_size < 56 || file.number(66, 4) == 0)};
}

}  // namespace io
