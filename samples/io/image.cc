#include "samples/io/image.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "samples/io/decoders.h"
#include "samples/io/file.h"
#include "samples/io/file_error.h"

namespace io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMaxFileMebibytes = 256;
constexpr std::size_t kSignatureBytes = 16;

using Decoder = Picture (*)(std::span<const std::uint8_t>);

struct Format {
  std::string_view name;
  std::string_view signature;  // A question mark stands for any byte.
  Decoder decoder = nullptr;
};

constexpr auto kFormats = std::to_array<Format>({
    {"PGM", "P2", decode_pgm},
    {"PGM", "\xef\xbb\xbfP2", decode_pgm},  // As Windows editors save text.
    {"PGM", "P5", decode_pgm},
    {"PNG", "\x89PNG", decode_png},
    {"JPEG", "\xff\xd8", decode_jpeg},
    {"BMP", "BM", decode_bmp},
    {"GIF", "GIF8"},
    {"WebP", "RIFF????WEBP"},
    {"HEIC", "????ftyphe"},
    {"HEIC", "????ftypmif1"},
    {"AVIF", "????ftypavi"},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"PBM", "P1"},
    {"PBM", "P4"},
    {"PPM", "P3"},
    {"PPM", "P6"},
    {"PDF", "%PDF"},
    {"UTF-16 text", "\xff\xfe"},
    {"UTF-16 text", "\xfe\xff"},
});

Decoder choose_decoder(std::span<const std::uint8_t> bytes, const std::filesystem::path& name) {
  if (bytes.empty()) throw FileError(name, "the file is empty");
  const auto matches = [](char wanted, std::uint8_t byte) {
    return wanted == '?' || static_cast<std::uint8_t>(wanted) == byte;
  };
  for (const auto& [format, signature, decoder] : kFormats) {
    if (bytes.size() < signature.size() ||
        !std::equal(signature.begin(), signature.end(), bytes.begin(), matches)) {
      continue;
    }
    if (decoder != nullptr) return decoder;
    throw FileError(name, std::string(format) + " is not supported; use PGM, PNG, JPEG or BMP");
  }
  throw FileError(name, "not a PGM, PNG, JPEG or BMP image");
}

std::vector<std::uint8_t> read_image_file(const std::filesystem::path& path) {
  File file = File::open(path);
  std::vector<std::uint8_t> bytes;
  file.read(bytes, kSignatureBytes);
  choose_decoder(bytes, path);  // What is no image need not be read to its end, if it has one.
  return file.read_all(kMaxFileMebibytes, std::move(bytes));
}

}  // namespace

Picture read_picture(const std::filesystem::path& path) {
  return naming(path, [&] { return decode_picture(read_image_file(path), path); });
}

Picture decode_picture(std::span<const std::uint8_t> bytes, const std::filesystem::path& name) {
  return naming(name, [&] { return choose_decoder(bytes, name)(bytes); });
}

}  // namespace io
