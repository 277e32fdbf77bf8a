#include "samples/mnist/output.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "samples/terminal/printable.h"

namespace mnist {
namespace {

using terminal::printable;

// Keys stay in order, and numbers are floats, which print without spurious digits.
using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool,
                                  std::int64_t, std::uint64_t, float>;

void print_line(const Json& object) {
  // A file's name need not be UTF-8.
  const std::string json = object.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::puts(terminal::printable_json(json).c_str());
  std::fflush(stdout);
}

}  // namespace

int likeliest(std::span<const float> probabilities) {
  return static_cast<int>(std::ranges::max_element(probabilities) - probabilities.begin());
}

void draw(const Digit& digit) {
  constexpr std::string_view kShades = " .:-=+*#%@";
  std::puts("");
  // A character is about twice as tall as it is wide, so it stands for two pixels.
  for (int row = 0; row < kSide; row += 2) {
    std::string line;
    for (int column = 0; column < kSide; ++column) {
      const int ink = digit[row * kSide + column] + digit[(row + 1) * kSide + column];
      line += kShades[ink * kShades.size() / 512];
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) std::puts(line.c_str());
  }
}

void print_answer(const std::string& file, std::span<const float> probabilities) {
  const int digit = likeliest(probabilities);
  std::printf("%s: %d (%.2f%%)\n", printable(file).c_str(), digit, 100.0 * probabilities[digit]);
}

void print_answer_as_json(const std::string& file, std::span<const float> probabilities) {
  print_line({{"file", file},
              {"digit", likeliest(probabilities)},
              {"probabilities", std::vector(probabilities.begin(), probabilities.end())}});
}

void print_evaluation(ferrule::Backend backend, const Evaluation& result) {
  std::printf("Back end: %s\n", backend.to_string().c_str());
  std::printf("Accuracy: %.2f%% (%zu of %zu), at %.0f images a second\n\n",
              100.0 * result.correct / result.images, result.correct, result.images,
              result.images / result.seconds);
  std::printf("         predicted\nlabel");
  for (int digit = 0; digit < kClasses; ++digit) std::printf(" %5d", digit);
  for (int label = 0; label < kClasses; ++label) {
    std::printf("\n%5d", label);
    for (const int count : result.confusion[label]) std::printf(" %5d", count);
  }
  std::puts("");
}

void print_evaluation_as_json(ferrule::Backend backend, const Evaluation& result) {
  print_line({{"backend", backend.name()},
              {"images", result.images},
              {"correct", result.correct},
              {"images_per_second", result.images / result.seconds}});
}

void print_epoch(ferrule::Backend /*backend*/, const Epoch& epoch) {
  std::printf("Epoch %d: loss %.4f, %.1f s, %.0f images a second\n", epoch.number, epoch.loss,
              epoch.seconds, epoch.images / epoch.seconds);
  std::fflush(stdout);
}

void print_epoch_as_json(ferrule::Backend backend, const Epoch& epoch) {
  print_line({{"backend", backend.name()},
              {"epoch", epoch.number},
              {"images", epoch.images},
              {"loss", epoch.loss},
              {"images_per_second", epoch.images / epoch.seconds}});
}

}  // namespace mnist
