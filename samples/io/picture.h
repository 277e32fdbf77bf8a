#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace io {

// What is wrong with an image, from code that does not know the file's name.
class ImageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class Value>
struct Grid {
  Grid(int columns, int rows, Value fill = {})
      : width(columns), height(rows), values(static_cast<std::size_t>(columns) * rows, fill) {}

  Value& at(int x, int y) { return values[static_cast<std::size_t>(y) * width + x]; }
  [[nodiscard]] const Value& at(int x, int y) const {
    return values[static_cast<std::size_t>(y) * width + x];
  }

  int width;
  int height;
  std::vector<Value> values;
};

// From 0 to 255. The colour is as seen on black, that is, already multiplied by alpha.
struct Colour {
  float red = 0;
  float green = 0;
  float blue = 0;
  float alpha = 0;

  [[nodiscard]] float luma() const { return 0.299F * red + 0.587F * green + 0.114F * blue; }
};

using Picture = Grid<Colour>;

// Gathers a decoder's pixels, in any order. A large image is averaged down as it arrives, so memory
// stays small whatever its size.
class Canvas {
 public:
  static constexpr std::int64_t kMaxSide = 65'535;
  static constexpr std::int64_t kMaxPixels = 200'000'000;
  static constexpr std::int64_t kKeptPixels = 1 << 21;

  struct Pixel {
    std::uint8_t red;
    std::uint8_t green;
    std::uint8_t blue;
    std::uint8_t alpha = 255;
  };

  // Both throw ImageError for a size beyond the limits.
  static void require_size(std::int64_t width, std::int64_t height);
  Canvas(std::int64_t width, std::int64_t height);

  // To be called once for each pixel.
  void put(int x, int y, Pixel pixel) {
    Colour& sum = sums_.at(x >> shift_, y >> shift_);
    const float opacity = static_cast<float>(pixel.alpha) / 255;
    sum.red += opacity * static_cast<float>(pixel.red);
    sum.green += opacity * static_cast<float>(pixel.green);
    sum.blue += opacity * static_cast<float>(pixel.blue);
    sum.alpha += static_cast<float>(pixel.alpha);
  }

  Picture finish() &&;

 private:
  int shift_;
  int width_;
  int height_;
  Picture sums_;
};

// A sample from 0..maximum, as the nearest of 0..255.
inline std::uint8_t to_byte(std::uint64_t sample, std::uint64_t maximum) {
  return static_cast<std::uint8_t>((sample * 255 + maximum / 2) / maximum);
}

}  // namespace io
