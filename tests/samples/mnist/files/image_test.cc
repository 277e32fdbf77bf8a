#include "samples/mnist/files/digit_image.h"

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <random>
#include <vector>

#include "tests/samples/mnist/files/support.h"

namespace mnist {
namespace {

using namespace std::string_literals;

const char* const kFixtures = "tests/samples/mnist/files/fixtures";

std::string fixture(const std::string& name) { return load(fs::path(kFixtures) / name); }

// The copy is of the exact size, so that a sanitizer sees any read beyond it.
Digit decode(const std::string& bytes) {
  return decode_digit(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), "image");
}

void expect_error(const std::string& bytes, const std::string& cause) {
  EXPECT_THAT([&] { decode(bytes); }, fails("image", cause));
}

int distance(const Digit& a, const Digit& b) {
  int largest = 0;
  for (int i = 0; i < kPixels; ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

std::string raster(const Digit& digit) { return {digit.begin(), digit.end()}; }

std::string text_raster(int maxval, const std::string& separator) {
  std::string text;
  for (const int grey : pattern()) text += std::to_string(grey * maxval / 255) + separator;
  return text;
}

std::string little_endian(std::uint32_t value, int size = 4) {
  const std::string bytes = big_endian(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

struct Bmp {
  int bits;
  std::string pixels;
  int compression = 0;
  int header_size = 40;
  std::string masks;
  int width = kSide;
  int height = kSide;

  [[nodiscard]] std::string bytes() const {
    std::string header = little_endian(header_size) + little_endian(width) + little_endian(height) +
                         little_endian(1, 2) + little_endian(bits, 2) + little_endian(compression) +
                         std::string(20, 0) + masks;
    header.resize(std::max<std::size_t>(header.size(), header_size));
    for (int i = 0; i < 4 && bits <= 8; ++i) header += little_endian(0x555555 * i);
    const std::size_t start = 14 + header.size();
    return "BM" + little_endian(start + pixels.size()) + little_endian(0) + little_endian(start) +
           header + pixels;
  }
};

// The pattern's rows, with `encode` giving the bits of each grey.
template <class Encode>
std::string bmp_rows(int bits, Encode encode, bool top_down = false) {
  const Digit digit = pattern();
  std::string rows;
  for (int y = 0; y < kSide; ++y) {
    const std::uint8_t* row =
        &digit[static_cast<std::size_t>(top_down ? y : kSide - 1 - y) * kSide];
    for (int x = 0; x < kSide; x += bits == 4 ? 2 : 1) {
      rows += bits == 4 ? little_endian(encode(row[x]) << 4 | encode(row[x + 1]), 1)
                        : little_endian(encode(row[x]), bits / 8);
    }
    rows.resize((rows.size() + 3) / 4 * 4);
  }
  return rows;
}

// The pattern from the bottom up, with runs, jumps and `literal` for six pixels of colour 1.
std::string bmp_runs(char light, char middle, const std::string& literal) {
  std::string runs = "\0\2\0\4"s;
  for (int y = 23; y >= 4; --y) {
    runs += "\0\2\x08\0\4"s + light;
    if (y < 8) runs += "\x0a"s + middle;
    if (y >= 12 && y < 16) runs += "\0\6"s + literal;
    runs += "\0\0"s;
  }
  return runs + "\0\1"s;
}

std::vector<std::string> built_bmps() {
  const auto index = [](std::uint32_t grey) { return grey / 85; };
  const auto colour = [](std::uint32_t grey) { return grey * 0x010101; };
  const auto white = [](std::uint32_t grey) { return 0xffffff00 | grey; };
  const std::string rgba = little_endian(0xff000000) + little_endian(0xff0000) +
                           little_endian(0xff00) + little_endian(0xff);
  const std::string rgb444 = little_endian(0xf00) + little_endian(0xf0) + little_endian(0xf);
  return {
      Bmp{4, bmp_rows(4, index)}.bytes(),
      Bmp{.bits = 24, .pixels = bmp_rows(24, colour, true), .height = -kSide}.bytes(),
      Bmp{32, bmp_rows(32, colour)}.bytes(),
      Bmp{16, bmp_rows(16, [](std::uint32_t grey) { return grey / 17 * 0x111; }), 3, 40, rgb444}
          .bytes(),
      Bmp{32, bmp_rows(32, white), 3, 108, rgba}.bytes(),
      Bmp{32, bmp_rows(32, white), 3, 124, rgba}.bytes(),
      Bmp{32, bmp_rows(32, white, true), 3, 124, rgba, kSide, -kSide}.bytes(),
      Bmp{32, bmp_rows(32, [&](auto grey) { return colour(grey) << 8; }), 3, 124, rgba}.bytes(),
      Bmp{8, bmp_runs(3, 2, "\1\1\1\1\1\1"), 1}.bytes(),
      Bmp{4, bmp_runs(0x33, 0x22, "\x11\x11\x11\0"s), 2}.bytes(),
  };
}

std::string interlaced_png() {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, kSide, kSide, 8, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_ADAM7, 0, 0);
  Digit digit = pattern();
  std::vector<png_bytep> rows;
  for (int start = 0; start < kPixels; start += kSide) rows.push_back(&digit[start]);
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

std::vector<std::string> binary_samples() {
  std::vector<std::string> samples = built_bmps();
  samples.push_back(interlaced_png());
  samples.push_back("P5\r\n28 28\r\n255\r\n" + raster(pattern()));
  for (const char* name : {"palette_trns.png", "exif6.jpg", "progressive.jpg", "bits1.bmp"}) {
    samples.push_back(fixture(name));
  }
  return samples;
}

TEST(Image, ReadsWhatPillowWrote) {
  int count = 0;
  for (const fs::path& path : fs::directory_iterator(kFixtures)) {
    Digit expected = pattern();
    if (path.stem() == "bits1") {
      for (std::uint8_t& grey : expected) grey = grey > 0 ? 255 : 0;
    }
    EXPECT_LE(distance(read_digit(path), expected), path.extension() == ".jpg" ? 5 : 0) << path;
    ++count;
  }
  EXPECT_EQ(count, 26);
}

TEST(Image, WeighsColoursByBrightness) {
  const auto red_and_green = [](std::uint32_t grey) -> std::uint32_t {
    if (grey == 0) return 0;
    return grey == 255 ? 0x00ff00 : 0xff0000;
  };
  const Digit digit = decode(Bmp{24, bmp_rows(24, red_and_green)}.bytes());
  EXPECT_EQ(digit[4 * kSide + 8], 150);
  EXPECT_EQ(digit[4 * kSide + 12], 76);
}

TEST(Png, ReadsInterlaced) { EXPECT_EQ(decode(interlaced_png()), pattern()); }

TEST(Bmp, ReadsEveryLayout) {
  for (const std::string& bytes : built_bmps()) EXPECT_EQ(decode(bytes), pattern());
  const auto rgb555 = [](std::uint32_t grey) { return (grey >> 3) * 0x421; };
  EXPECT_LE(distance(decode(Bmp{16, bmp_rows(16, rgb555)}.bytes()), pattern()), 4);
}

TEST(Bmp, RejectsDamage) {
  expect_error(Bmp{8, std::string(kPixels, 9)}.bytes(), "not in the palette");
  expect_error(Bmp{8, "\xff\1\0\1"s, 1}.bytes(), "a run leaves the image");
  expect_error(Bmp{24, "", 4}.bytes(), "unsupported BMP");
  expect_error(Bmp{8, "\4\x09\0\1"s, 1}.bytes(), "not in the palette");
  expect_error(Bmp{8, "\0\2\0\x1c\4\1\0\1"s, 1}.bytes(), "a run leaves the image");
  expect_error(Bmp{.bits = 8, .pixels = "\0\1"s, .compression = 1, .height = -kSide}.bytes(),
               "top row first");
  expect_error(Bmp{.bits = 32, .width = 14'000, .height = 14'000}.bytes(), "truncated");
}

TEST(Pgm, ReadsText) {
  EXPECT_EQ(decode("P2 28 28 255 " + text_raster(255, " ")), pattern());
  EXPECT_EQ(decode("P2#a\n28#b\n#c\n\t28 #d 7\n3\n" + text_raster(3, " # e\n")), pattern());
  EXPECT_EQ(decode("\xef\xbb\xbfP2\r\n28 28\r\n65535\r\n" + text_raster(65535, "\r\n")), pattern());
}

TEST(Pgm, ReadsTwoByteSamples) {
  std::string bytes = "P5\n28 28\n1023\n";
  for (const int grey : pattern()) bytes += big_endian(grey * 1023 / 255, 2);
  EXPECT_EQ(decode(bytes), pattern());
}

TEST(Pgm, KeepsFirstPixelsThatLookLikeHeader) {
  for (const char first : "\n\r #"s + '\0') {
    Digit digit = pattern();
    digit[0] = first;
    for (const char* header :
         {"P5\n28 28\n255\n", "P5\r\n# c\r\n28 28\r\n255\r\n", "P5 28 28 255\r\n",
          "P5\r28 28\r255\r", "P5 28 28 255 ", "P5\n28 28\n255 \n", "P5\n28 28\n255# c\n"}) {
      EXPECT_EQ(decode(header + raster(digit)), digit) << header << int{first};
    }
    EXPECT_EQ(decode("P5\n28 28\n255\n" + raster(digit) + "\n"), digit);
  }
}

TEST(Pgm, RejectsDamage) {
  expect_error("P2 28 28 0 ", "maxval is 0");
  expect_error("P2 28 28 65536 ", "maxval is 65536");
  expect_error("P2 28 28 100 " + text_raster(255, " "), "above maxval 100");
  expect_error("P2 28 28 255 1 2 3", "truncated");
  expect_error("P2 28 28 255 1 2.5", "byte 15 is not a whole number");
  expect_error("P2 -28 28 255", "width");
  expect_error("P5 99999999999999999999 28 255", "too large");
  expect_error("P5 0 28 255 ", "no image");
  expect_error("P5 28 27 255 " + raster(pattern()), "more data than 28x27");
}

TEST(Image, RejectsTruncationAnywhere) {
  for (const std::string& bytes : binary_samples()) {
    for (std::size_t cut = 1; cut + 8 < bytes.size(); cut += cut < 16 ? 1 : 13) {
      expect_error(bytes.substr(0, bytes.size() - cut), "truncated");
    }
  }
}

TEST(Image, RejectsDamagedPixelsQuietly) {
  testing::internal::CaptureStderr();
  std::string png = fixture("grey.png");
  png[png.find("IDAT") + 12] ^= 1;
  expect_error(png, "corrupt PNG");
  std::string jpeg = fixture("grey.jpg");
  expect_error(jpeg.erase(jpeg.size() - 40, 38), "corrupt");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

// Where there is no checksum, a changed byte may make another valid image.
TEST(Image, AnswersMutationsWithADigitOrAFileError) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int rejected = 0;
  for (const std::string& sample : binary_samples()) {
    for (int round = 0; round < 40; ++round) {
      std::string bytes = sample;
      const std::size_t reach = round % 2 == 0 ? bytes.size() : 64;
      bytes[random() % reach] = static_cast<char>(random());
      try {
        const Digit digit = decode(bytes);
        EXPECT_GT(*std::max_element(digit.begin(), digit.end()), 0);
      } catch (const io::FileError&) {
        ++rejected;
      }
    }
  }
  EXPECT_GT(rejected, 80);
}

TEST(Image, RejectsHugeHeaders) {
  const std::string cause = "claims 20000x20000 pixels; the limit is 200000000";
  expect_error("P5 20000 20000 255 ", cause);
  expect_error("P5 70000 1 255 ", "65535 a side");
  expect_error(Bmp{.bits = 24, .width = 20'000, .height = -20'000}.bytes(), cause);
  expect_error(Bmp{.bits = 24, .height = INT32_MIN}.bytes(), "the limit");
  std::string jpeg = fixture("grey.jpg");
  expect_error(jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, big_endian(20'000 * 0x10001)), cause);
  std::string png = fixture("grey.png");
  png.replace(16, 8, big_endian(20'000) + big_endian(20'000));
  png.replace(29, 4, big_endian(crc32(0, reinterpret_cast<const Bytef*>(&png[12]), 17)));
  expect_error(png, cause);
}

TEST(Image, NamesFormatsThatItDoesNotRead) {
  expect_error("GIF89a", "GIF is not supported");
  expect_error("RIFF1234WEBPVP8 ", "WebP is not supported");
  expect_error("\0\0\0\x18"s + "ftypheic", "HEIC is not supported");
  expect_error("MM\0*"s, "TIFF is not supported");
  expect_error("hello", "not a PGM, PNG, JPEG or BMP");
}

using ImageFile = InFolder;

TEST_F(ImageFile, IsToldByContent) {
  EXPECT_EQ(read_digit(save(folder_ / "digit.jpg", fixture("grey.png"))), pattern());
}

TEST_F(ImageFile, MustBeAFileOfModestSize) {
  const auto expect = [](const fs::path& path, const std::string& cause) {
    EXPECT_THAT([&] { read_digit(path); }, fails(path, cause));
  };
  expect(folder_, "is a folder");
  expect(folder_ / "absent", "No such file");
  expect(save(folder_ / "empty", ""), "empty");
  expect("/dev/zero", "not a PGM");
  resize_file(save(folder_ / "huge", "P5 28 28 255 "), 300 << 20);
  expect(folder_ / "huge", "the limit is 256 MiB");
}

}  // namespace
}  // namespace mnist
