#include "samples/mnist/bundled/bundled.h"

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "samples/io/file_error.h"
#include "samples/mnist/files/digit_image.h"

namespace mnist {
namespace {

constexpr const char* kFolder = "(bundled)";

struct EmbeddedFile {
  std::string_view name;
  std::string_view content;

  [[nodiscard]] std::vector<std::uint8_t> bytes() const { return {content.begin(), content.end()}; }
};

constexpr auto kWeightFiles = std::to_array<EmbeddedFile>({
#include "samples/mnist/bundled/weights.inc"
});

constexpr auto kDigitFiles = std::to_array<EmbeddedFile>({
#include "samples/mnist/bundled/digits.inc"
});

std::vector<std::uint8_t> weight_file(const std::string& name) {
  for (const EmbeddedFile& file : kWeightFiles) {
    if (file.name == name) return file.bytes();
  }
  throw io::FileError(std::filesystem::path(kFolder) / name, "was not compiled into the program");
}

}  // namespace

Weights bundled_weights() { return decode_weights(weight_file, kFolder); }

std::vector<NamedDigit> bundled_digits() {
  std::vector<NamedDigit> digits;
  digits.reserve(kDigitFiles.size());
  for (const EmbeddedFile& file : kDigitFiles) {
    digits.push_back({std::string(file.name),
                      decode_digit(file.bytes(), std::filesystem::path(kFolder) / file.name)});
  }
  return digits;
}

}  // namespace mnist
