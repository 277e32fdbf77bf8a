#include "samples/resnet/photo.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "samples/io/image.h"

namespace resnet {
namespace {

constexpr double kCrop = 0.95;
constexpr std::array kMeans{0.485, 0.456, 0.406};
constexpr std::array kDeviations{0.229, 0.224, 0.225};

struct Tap {
  int place;
  double weight;
};

// Keys's cubic, with a = -1/2.
double cubic(double distance) {
  const double x = std::abs(distance);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

// For each of the middle `side` pixels of an axis, once `size` pixels have become `resized`.
std::vector<std::vector<Tap>> taps_of(int size, std::int64_t resized, int side) {
  const double step = static_cast<double>(size) / static_cast<double>(resized);
  // A wider cubic averages what shrinking would otherwise skip.
  const double width = std::max(step, 1.0);
  const double first = std::nearbyint(static_cast<double>(resized - side) / 2);
  std::vector<std::vector<Tap>> all(side);
  for (int pixel = 0; pixel < side; ++pixel) {
    const double centre = (first + pixel + 0.5) * step;
    double sum = 0;
    for (int place = std::max(0, static_cast<int>(centre - 2 * width));
         place < std::min<double>(size, centre + 2 * width); ++place) {
      sum += all[pixel].emplace_back(Tap{place, cubic((place + 0.5 - centre) / width)}).weight;
    }
    for (Tap& tap : all[pixel]) tap.weight /= sum;
  }
  return all;
}

}  // namespace

std::vector<float> read_photo(const std::filesystem::path& path, int side) {
  const io::Picture picture = io::read_picture(path);
  const auto shorter = static_cast<std::int64_t>(side / kCrop);
  const auto taps = [&](int size) {
    return taps_of(size, shorter * size / std::min(picture.width, picture.height), side);
  };
  const auto rows = taps(picture.height);
  const auto columns = taps(picture.width);

  std::vector<float> planes;
  for (int channel = 0;
       const auto part : {&io::Colour::red, &io::Colour::green, &io::Colour::blue}) {
    for (const std::vector<Tap>& row : rows) {
      for (const std::vector<Tap>& column : columns) {
        double value = 0;
        for (const Tap& y : row) {
          for (const Tap& x : column) {
            // What is transparent is seen on white.
            const io::Colour& colour = picture.at(x.place, y.place);
            value += y.weight * x.weight * (colour.*part + 255 - colour.alpha);
          }
        }
        const double intensity = std::clamp(value / 255, 0.0, 1.0);
        planes.push_back(static_cast<float>((intensity - kMeans[channel]) / kDeviations[channel]));
      }
    }
    ++channel;
  }
  return planes;
}

}  // namespace resnet
