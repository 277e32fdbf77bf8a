#include <algorithm>
#include <array>
#include <cstdio>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "samples/io/decoders.h"
#include "samples/io/exif.h"

namespace io {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
// Each scan may walk the whole image, and encoders write about ten.
constexpr int kMaxScans = 100;

int scans_begun(j_common_ptr jpeg) {
  return reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number;
}

// libjpeg keeps all its memory in its structure, so an exception may leave it as longjmp would.
[[noreturn]] void throw_error(j_common_ptr jpeg) {
  if (jpeg->err->msg_code == JWRN_JPEG_EOF) throw ImageError("truncated JPEG: the file ends early");
  if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  throw ImageError(std::string("corrupt or unsupported JPEG: ") + message.data());
}

// libjpeg only warns of missing or damaged pixels, and makes some up.
void throw_on_damage(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool only_a_quirk = code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                            code == JWRN_NOT_SEQUENTIAL ||
                            (code == JWRN_EXTRANEOUS_DATA && scans_begun(jpeg) == 0);
  if (level < 0 && !only_a_quirk) throw_error(jpeg);
}

void limit_scans(j_common_ptr jpeg) {
  if (scans_begun(jpeg) <= kMaxScans) return;
  throw ImageError("the JPEG has too many scans; the limit is " + std::to_string(kMaxScans));
}

struct Decoder {
  Decoder() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = throw_error;
    errors.emit_message = throw_on_damage;
    jpeg_create_decompress(&jpeg);
    jpeg.progress = &progress;
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg); }

  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg_decompress_struct jpeg{};
};

std::vector<std::uint8_t> find_exif(const jpeg_decompress_struct& jpeg) {
  constexpr std::string_view kSignature("Exif\0\0", 6);
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    if (marker->data_length >= kSignature.size() &&
        std::equal(kSignature.begin(), kSignature.end(), marker->data)) {
      return {marker->data + kSignature.size(), marker->data + marker->data_length};
    }
  }
  return {};
}

// Files with Adobe's marker store the light that each ink lets through, and others the ink.
Canvas::Pixel from_cmyk(const JSAMPLE* inks, bool adobe) {
  const auto light = [&](int i) -> std::uint64_t { return adobe ? inks[i] : 255 - inks[i]; };
  const auto channel = [&](int i) {
    return to_byte(light(i) * light(3), std::uint64_t{255} * 255);
  };
  return {channel(0), channel(1), channel(2)};
}

}  // namespace

Picture decode_jpeg(std::span<const std::uint8_t> bytes) {
  Decoder decoder;
  jpeg_decompress_struct& jpeg = decoder.jpeg;
  jpeg_mem_src(&jpeg, bytes.data(), bytes.size());
  jpeg_save_markers(&jpeg, kExifMarker, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
  Canvas::require_size(jpeg.image_width, jpeg.image_height);
  const std::vector<std::uint8_t> exif = find_exif(jpeg);

  const bool cmyk = jpeg.out_color_space == JCS_CMYK;
  if (!cmyk) jpeg.out_color_space = JCS_RGB;
  // libjpeg shrinks a photo far more cheaply than Canvas does.
  for (std::int64_t pixels = std::int64_t{jpeg.image_width} * jpeg.image_height;
       pixels > Canvas::kKeptPixels && jpeg.scale_denom < 8 * jpeg.scale_num; pixels /= 4) {
    jpeg.scale_denom *= 2;
  }
  jpeg_start_decompress(&jpeg);

  Canvas canvas(jpeg.output_width, jpeg.output_height);
  std::vector<JSAMPLE> row(std::size_t{jpeg.output_width} * jpeg.output_components);
  for (int y = 0; std::cmp_less(y, jpeg.output_height); ++y) {
    JSAMPLE* pixel = row.data();
    jpeg_read_scanlines(&jpeg, &pixel, 1);
    for (int x = 0; std::cmp_less(x, jpeg.output_width); ++x, pixel += jpeg.output_components) {
      canvas.put(x, y,
                 cmyk ? from_cmyk(pixel, jpeg.saw_Adobe_marker != 0)
                      : Canvas::Pixel{pixel[0], pixel[1], pixel[2]});
    }
  }
  jpeg_finish_decompress(&jpeg);
  return turn_upright(std::move(canvas).finish(), exif);
}

}  // namespace io
