// From an image file to a digit: PGM, the checks on BMP, EXIF, and the code around libpng and
// libjpeg.

#include "samples/mnist/files/digit_image.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "samples/io/file_error.h"
#include "tests/fuzz/choices.h"

namespace ferrule::fuzz {
namespace {

bool starts_with(Bytes file, std::string_view signature) {
  return std::string_view(reinterpret_cast<const char*>(file.data()), file.size())
      .starts_with(signature);
}

// Otherwise libpng would refuse nearly every mutation.
void mend_png_checksums(std::span<std::uint8_t> file) {
  for (std::size_t at = 8; at + 12 <= file.size();) {
    const std::size_t length = Choices(file.subspan(at)).number(4);
    if (length > file.size() - at - 12) return;
    const uLong checksum = crc32(0, &file[at + 4], length + 4);
    at += length + 12;
    for (int i = 0; i < 4; ++i) file[at - 1 - i] = static_cast<std::uint8_t>(checksum >> 8 * i);
  }
}

// A few bytes of runs can be a sound image of 200,000,000 pixels, which takes minutes here.
bool is_vast_run_length_bmp(Bytes file) {
  if (!starts_with(file, "BM") || file.size() < 34 || (file[30] != 1 && file[30] != 2))
    return false;
  std::int32_t sides[2];
  std::memcpy(sides, &file[18], sizeof sides);
  return std::int64_t{sides[0]} * sides[1] > 100'000;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<std::uint8_t> file(data, data + size);
  if (is_vast_run_length_bmp(file)) return 0;
  if (starts_with(file, "\x89PNG")) mend_png_checksums(file);
  try {
    require(std::ranges::max(mnist::decode_digit(file, "input")) > 0, "a digit has ink");
  } catch (const io::FileError& error) {
    require(std::string_view(error.what()).starts_with("input: "), "the error names the file");
  }
  return 0;
}

}  // namespace ferrule::fuzz
