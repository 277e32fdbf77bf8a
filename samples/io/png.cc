#include <png.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "samples/io/decoders.h"
#include "samples/io/exif.h"

namespace io {
namespace {

// libpng keeps all its memory in its structures, so an exception may leave it as longjmp would.
[[noreturn]] void throw_error(png_structp /*png*/, png_const_charp message) {
  throw ImageError(std::string("corrupt PNG: ") + message);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

void take_bytes(png_structp png, png_bytep out, std::size_t count) {
  auto& rest = *static_cast<std::span<const std::uint8_t>*>(png_get_io_ptr(png));
  if (count > rest.size()) throw ImageError("truncated PNG: the file ends early");
  std::copy_n(rest.begin(), count, out);
  rest = rest.subspan(count);
}

struct Decoder {
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
};

// An interlaced image comes as seven sparser ones. Taking them as they are needs no whole frame.
void read_pixels(png_structp png, int width, int height, bool interlaced, Canvas& canvas) {
  std::vector<Canvas::Pixel> row(width);
  for (int pass = 0; pass < (interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); ++pass) {
    const int left = interlaced ? PNG_PASS_START_COL(pass) : 0;
    const int top = interlaced ? PNG_PASS_START_ROW(pass) : 0;
    const int x_step = interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
    const int y_step = interlaced ? PNG_PASS_ROW_OFFSET(pass) : 1;
    for (int y = top; y < height && left < width; y += y_step) {
      png_read_row(png, reinterpret_cast<png_bytep>(row.data()), nullptr);
      for (int x = left, i = 0; x < width; x += x_step, ++i) canvas.put(x, y, row[i]);
    }
  }
}

}  // namespace

Picture decode_png(std::span<const std::uint8_t> bytes) {
  const Decoder decoder;
  const auto& [png, info] = decoder;
  if (info == nullptr) throw std::bad_alloc();
  png_set_read_fn(png, &bytes, take_bytes);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Canvas has the better message.
  // Of the optional chunks, only transparency and orientation matter. Text could unpack to a lot.
  constexpr std::array<png_byte, 5> kExifChunk = {"eXIf"};
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, kExifChunk.data(), 1);
  png_read_info(png, info);

  const auto width = static_cast<int>(png_get_image_width(png, info));
  const auto height = static_cast<int>(png_get_image_height(png, info));
  Canvas canvas(width, height);
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
  png_read_update_info(png, info);
  read_pixels(png, width, height, png_get_interlace_type(png, info) != PNG_INTERLACE_NONE, canvas);
  png_read_end(png, info);

  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  png_get_eXIf_1(png, info, &exif_size, &exif);
  return turn_upright(std::move(canvas).finish(), {exif, exif_size});
}

}  // namespace io
