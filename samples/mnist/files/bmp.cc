#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "samples/mnist/files/decoders.h"

namespace mnist {
namespace {

// Values of the header's compression field.
constexpr std::uint32_t kPlain = 0;
constexpr std::uint32_t kRle8 = 1;
constexpr std::uint32_t kRle4 = 2;
constexpr std::uint32_t kMasks = 3;
constexpr std::uint32_t kMasksWithAlpha = 6;

constexpr std::size_t kFileHeaderBytes = 14;
constexpr std::size_t kOs2HeaderBytes = 12;
constexpr std::size_t kInfoHeaderBytes = 40;

class BmpReader {
 public:
  explicit BmpReader(std::span<const std::uint8_t> bytes)
      : bytes_(bytes), raster_(number(10, 4)), header_bytes_(number(14, 4)) {
    const bool os2 = header_bytes_ == kOs2HeaderBytes;
    if (!os2 && header_bytes_ < kInfoHeaderBytes) fail("the header has an unknown size");
    if (raster_ < kFileHeaderBytes + header_bytes_) fail("the pixels begin inside the header");
    width_ = static_cast<std::int32_t>(os2 ? number(18, 2) : number(18, 4));
    const std::int64_t height = static_cast<std::int32_t>(os2 ? number(20, 2) : number(22, 4));
    Canvas::require_size(width_, std::abs(height));
    height_ = static_cast<int>(std::abs(height));
    top_down_ = height < 0;
    bits_ = number(os2 ? 24 : 28, 2);
    compression_ = os2 ? kPlain : number(30, 4);
    if (!is_supported()) {
      throw ImageError("unsupported BMP: " + std::to_string(bits_) +
                       " bits a pixel with compression method " + std::to_string(compression_));
    }
    if (bits_ <= 8) {
      read_palette(os2 ? 3 : 4);
    } else {
      read_masks();
    }
  }

  Picture read() {
    Canvas canvas(width_, height_);
    if (compression_ == kRle8 || compression_ == kRle4) {
      read_runs(canvas);
    } else {
      read_rows(canvas);
    }
    return std::move(canvas).finish();
  }

 private:
  [[noreturn]] static void fail(const std::string& cause) {
    throw ImageError("corrupt BMP: " + cause);
  }

  void require_bytes(std::size_t count) const {
    if (count <= bytes_.size()) return;
    throw ImageError("truncated BMP: " + std::to_string(bytes_.size()) +
                     " bytes, expected at least " + std::to_string(count));
  }

  [[nodiscard]] std::uint32_t number(std::size_t offset, std::size_t size) const {
    require_bytes(offset + size);
    std::uint32_t value = 0;
    for (std::size_t i = size; i > 0; --i) value = value << 8 | bytes_[offset + i - 1];
    return value;
  }

  // One of the pixel values that are packed from `offset` on.
  [[nodiscard]] std::uint32_t packed(std::size_t offset, std::size_t index) const {
    const std::size_t bit = index * bits_;
    if (bits_ >= 8) return number(offset + bit / 8, bits_ / 8);
    return number(offset + bit / 8, 1) >> (8 - bits_ - bit % 8) & ((1U << bits_) - 1);
  }

  [[nodiscard]] bool is_supported() const {
    if (compression_ == kRle8) return bits_ == 8;
    if (compression_ == kRle4) return bits_ == 4;
    if (compression_ == kMasks || compression_ == kMasksWithAlpha) {
      return bits_ == 16 || bits_ == 32;
    }
    return compression_ == kPlain && (bits_ == 24 || (std::has_single_bit(bits_) && bits_ <= 32));
  }

  void read_palette(std::size_t entry_bytes) {
    for (std::size_t entry = kFileHeaderBytes + header_bytes_;
         entry + entry_bytes <= raster_ && palette_.size() < (1U << bits_); entry += entry_bytes) {
      require_bytes(entry + entry_bytes);
      palette_.push_back({bytes_[entry + 2], bytes_[entry + 1], bytes_[entry]});
    }
  }

  void read_masks() {
    if (compression_ != kPlain) {
      const bool has_alpha = compression_ == kMasksWithAlpha || header_bytes_ >= 56;
      masks_ = {number(54, 4), number(58, 4), number(62, 4), has_alpha ? number(66, 4) : 0};
    } else if (bits_ == 16) {
      masks_ = {0x7c00, 0x03e0, 0x001f, 0};
    } else {
      masks_ = {0xff0000, 0x00ff00, 0x0000ff, bits_ == 32 ? 0xff000000 : 0};
    }
  }

  void put(Canvas& canvas, int x, int row, std::uint32_t value) const {
    const int y = top_down_ ? row : height_ - 1 - row;
    if (bits_ <= 8) {
      if (value >= palette_.size()) fail("a pixel's colour is not in the palette");
      canvas.put(x, y, palette_[value]);
      return;
    }
    const auto channel = [&](int index, std::uint8_t absent = 0) {
      return masks_[index] == 0 ? absent : to_byte(value & masks_[index], masks_[index]);
    };
    canvas.put(x, y, {channel(0), channel(1), channel(2), channel(3, 255)});
  }

  void read_rows(Canvas& canvas) {
    const std::size_t stride = (static_cast<std::size_t>(width_) * bits_ + 31) / 32 * 4;
    require_bytes(raster_ + stride * height_);
    const auto for_each_pixel = [&](auto visit) {
      for (int row = 0; row < height_; ++row) {
        for (int x = 0; x < width_; ++x) visit(x, row, packed(raster_ + stride * row, x));
      }
    };
    if (masks_[3] != 0) {
      // Many programs leave alpha at zero throughout, and mean opaque.
      std::uint32_t seen = 0;
      for_each_pixel([&](int, int, std::uint32_t value) { seen |= value; });
      if ((seen & masks_[3]) == 0) masks_[3] = 0;
    }
    for_each_pixel([&](int x, int row, std::uint32_t value) { put(canvas, x, row, value); });
  }

  void read_runs(Canvas& canvas) const {
    enum Escape : std::uint8_t { end_of_row, end_of_image, jump };
    int x = 0;
    int row = 0;
    const auto emit = [&](std::uint32_t value) {
      // Some programs encode a row's padding too.
      if (row >= height_ || x >= width_ + 8) fail("a run leaves the image");
      if (x < width_) put(canvas, x, row, value);
      ++x;
    };
    // Pixels that are passed over take the first colour.
    const auto skip_to = [&](int to_x, int to_row) {
      for (; row < std::min(to_row, height_); ++row, x = 0) {
        while (x < width_) emit(0);
      }
      while (x < to_x) emit(0);
    };
    for (std::size_t at = raster_;;) {
      const std::uint32_t count = number(at, 1);
      const std::uint32_t code = number(at + 1, 1);
      at += 2;
      if (count > 0) {
        for (std::uint32_t i = 0; i < count; ++i) emit(packed(at - 1, i % (8 / bits_)));
      } else if (code == end_of_row) {
        skip_to(0, row + 1);
      } else if (code == end_of_image) {
        skip_to(0, height_);
        return;
      } else if (code == jump) {
        skip_to(x + static_cast<int>(number(at, 1)), row + static_cast<int>(number(at + 1, 1)));
        at += 2;
      } else {
        for (std::uint32_t i = 0; i < code; ++i) emit(packed(at, i));
        at += (std::size_t{code} * bits_ + 15) / 16 * 2;
      }
    }
  }

  std::span<const std::uint8_t> bytes_;
  std::size_t raster_;
  std::size_t header_bytes_;
  int width_ = 0;
  int height_ = 0;
  bool top_down_ = false;
  std::uint32_t bits_ = 0;
  std::uint32_t compression_ = kPlain;
  std::vector<Canvas::Pixel> palette_;
  std::array<std::uint32_t, 4> masks_{};  // Red, green, blue, alpha.
};

}  // namespace

Picture decode_bmp(std::span<const std::uint8_t> bytes) { return BmpReader(bytes).read(); }

}  // namespace mnist
