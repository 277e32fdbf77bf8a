// The search for a digit in a picture. An input is a size, and rectangles to paint.

#include "samples/mnist/files/normalise.h"

#include <algorithm>
#include <utility>

#include "tests/fuzz/choices.h"

namespace ferrule::fuzz {
namespace {

using Pixels = io::Grid<io::Canvas::Pixel>;

Pixels blank_sheet(Choices& choices) {
  if (choices.one_in(8)) return {mnist::kSide, mnist::kSide};
  if (!choices.one_in(8)) {
    const int width = choices.between(1, 100);
    return {width, choices.between(1, 100)};
  }
  const int length = choices.between(1, 700);
  const int breadth = choices.between(1, 6);
  return choices.one_in(2) ? Pixels(length, breadth) : Pixels(breadth, length);
}

void paint(Pixels& sheet, int left, int top, int right, int bottom, Choices& choices) {
  const auto level = [&] { return static_cast<std::uint8_t>(choices.number(1)); };
  const io::Canvas::Pixel colour{level(), level(), level(), static_cast<std::uint8_t>(~level())};
  const int grain = choices.one_in(4) ? level() : 0;
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      sheet.at(x, y) = colour;
      sheet.at(x, y).green ^= (x * x * 31 + y * y * 17 + x * y) & grain;
    }
  }
}

io::Picture draw_picture(Choices& choices) {
  Pixels sheet = blank_sheet(choices);
  paint(sheet, 0, 0, sheet.width, sheet.height, choices);
  for (int strokes = 0; strokes < 32 && !choices.is_spent(); ++strokes) {
    const int left = choices.between(0, sheet.width - 1);
    const int top = choices.between(0, sheet.height - 1);
    const int right = choices.between(left + 1, sheet.width);
    paint(sheet, left, top, right, choices.between(top + 1, sheet.height), choices);
  }
  io::Canvas canvas(sheet.width, sheet.height);
  for (int y = 0; y < sheet.height; ++y) {
    for (int x = 0; x < sheet.width; ++x) canvas.put(x, y, sheet.at(x, y));
  }
  return std::move(canvas).finish();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choices({data, size});
  try {
    require(std::ranges::max(mnist::normalise(draw_picture(choices))) > 0, "a digit has ink");
  } catch (const io::ImageError& error) {
    require(std::string_view(error.what()).find("blank") != std::string_view::npos,
            "only a blank picture is refused");
  }
  return 0;
}

}  // namespace ferrule::fuzz
