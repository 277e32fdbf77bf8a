#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <utility>

#include "samples/io/decoders.h"

namespace io {
namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";

class PgmReader {
 public:
  explicit PgmReader(std::string_view file) : file_(file), rest_(file.substr(file.find('P'))) {}

  Picture read() {
    const bool binary = rest_[1] == '5';
    rest_.remove_prefix(2);
    const std::uint32_t width = read_number("width");
    const std::uint32_t height = read_number("height");
    Canvas canvas(width, height);
    const std::uint32_t maxval = read_number("maxval");
    if (maxval < 1 || maxval > 65'535) {
      fail("maxval is " + std::to_string(maxval) + ", expected 1 to 65535");
    }
    const std::size_t sample_bytes = maxval > 255 ? 2 : 1;
    if (binary) find_raster(sample_bytes * width * height);
    for (int y = 0; std::cmp_less(y, height); ++y) {
      for (int x = 0; std::cmp_less(x, width); ++x) {
        const std::uint32_t sample = binary ? read_binary(sample_bytes) : read_number("pixel");
        if (sample > maxval) {
          fail("a pixel is " + std::to_string(sample) + ", above maxval " + std::to_string(maxval));
        }
        const std::uint8_t grey = to_byte(sample, maxval);
        canvas.put(x, y, {grey, grey, grey});
      }
    }
    // The format lets more images follow. Anything else means that the header is wrong.
    skip_spaces_and_comments();
    if (!rest_.empty() && !rest_.starts_with(binary ? "P5" : "P2")) {
      fail("there is more data than " + std::to_string(width) + "x" + std::to_string(height) +
           " pixels");
    }
    return std::move(canvas).finish();
  }

 private:
  [[noreturn]] static void fail(const std::string& cause) {
    throw ImageError("corrupt PGM: " + cause);
  }

  static std::string_view from(std::string_view text, std::size_t position) {
    return text.substr(std::min(position, text.size()));
  }

  static std::string_view after_comment(std::string_view text) {
    return text.starts_with('#') ? from(text, text.find_first_of("\r\n")) : text;
  }

  void skip_spaces_and_comments() {
    do {
      rest_ = after_comment(rest_);
      rest_ = from(rest_, rest_.find_first_not_of(kSpaces));
    } while (rest_.starts_with('#'));
  }

  std::uint32_t read_number(const char* what) {
    skip_spaces_and_comments();
    if (rest_.empty()) throw ImageError(std::string("truncated PGM: a ") + what + " is missing");
    const std::size_t offset = file_.size() - rest_.size();
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    rest_.remove_prefix(end - rest_.data());
    const bool ended =
        rest_.empty() || rest_[0] == '#' || kSpaces.find(rest_[0]) != std::string_view::npos;
    if (error != std::errc() || !ended) {
      fail(std::string("the ") + what + " at byte " + std::to_string(offset) + " is " +
           (error == std::errc::result_out_of_range ? "too large" : "not a whole number"));
    }
    return number;
  }

  // By the book, one space character ends the header, and the next byte is a pixel even if it looks
  // like a line feed. In practice the line may end in CRLF or in blanks, which shows in the other
  // lines and in the file's size.
  void find_raster(std::size_t size) {
    const bool crlf =
        file_.substr(0, file_.size() - rest_.size()).find("\r\n") != std::string_view::npos;
    const std::string_view end = after_comment(from(rest_, rest_.find_first_not_of(" \t")));
    const std::string_view next_line = from(end, end.starts_with("\r\n") ? 2 : 1);
    const bool line_ends = end.starts_with('\r') || end.starts_with('\n');
    const bool take_line = line_ends && (crlf || next_line.size() >= size);
    rest_ = take_line ? next_line : from(after_comment(rest_), 1);
    if (rest_.size() < size) {
      throw ImageError("truncated PGM: " + std::to_string(rest_.size()) + " bytes of pixels, " +
                       "expected " + std::to_string(size));
    }
  }

  std::uint32_t read_binary(std::size_t size) {
    std::uint32_t sample = 0;
    for (const char byte : rest_.substr(0, size)) {
      sample = sample << 8 | static_cast<std::uint8_t>(byte);
    }
    rest_.remove_prefix(size);
    return sample;
  }

  std::string_view file_;
  std::string_view rest_;
};

}  // namespace

Picture decode_pgm(std::span<const std::uint8_t> bytes) {
  return PgmReader({reinterpret_cast<const char*>(bytes.data()), bytes.size()}).read();
}

}  // namespace io
