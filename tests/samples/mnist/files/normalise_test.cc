#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "samples/mnist/files/normalise.h"
#include "tests/samples/mnist/files/support.h"

namespace mnist {
namespace {

using Pixel = io::Canvas::Pixel;
constexpr Pixel kBlack = {0, 0, 0};
constexpr Pixel kWhite = {255, 255, 255};
constexpr Pixel kNothing = {0, 0, 0, 0};

// An L, 20 high and 14 wide with strokes 3 wide unless told otherwise, at any place and size.
struct Letter {
  double left;
  double top;
  double scale;
  double stroke = 3;

  [[nodiscard]] bool covers(int column, int row) const {
    const double x = (column + 0.5 - left) / scale;
    const double y = (row + 0.5 - top) / scale;
    return x >= 0 && x < 14 && y >= 0 && y < 20 && (x < stroke || y >= 20 - stroke);
  }
};

// The L's centre of mass is at (3.48, 12.52), so MNIST would put its corner at (11, 1).
Digit framed_letter() {
  Digit digit{};
  for (int i = 0; i < kPixels; ++i) {
    digit[i] = Letter{11, 1, 1}.covers(i % kSide, i / kSide) ? 255 : 0;
  }
  return digit;
}

Digit normalised(int width, int height, const std::function<Pixel(int, int)>& paint) {
  io::Canvas canvas(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) canvas.put(x, y, paint(x, y));
  }
  return normalise(std::move(canvas).finish());
}

Digit drawn(int width, int height, Letter letter, Pixel ink, Pixel paper) {
  return normalised(width, height, [&](int x, int y) { return letter.covers(x, y) ? ink : paper; });
}

// The cosine between the two, at best over shifts of one pixel, by which rounding may differ.
double likeness(const Digit& a, const Digit& b) {
  const auto dot = [](const Digit& u, const Digit& v, int shift) {
    double sum = 0;
    for (int i = std::max(0, -shift); i < std::min(kPixels, kPixels - shift); ++i) {
      sum += u[i] * v[i + shift];
    }
    return sum;
  };
  double best = 0;
  for (const int dy : {-kSide, 0, kSide}) {
    for (const int dx : {-1, 0, 1}) best = std::max(best, dot(a, b, dy + dx));
  }
  return best / std::sqrt(dot(a, a, 0) * dot(b, b, 0));
}

Pixel grey(double value) {
  const auto byte = static_cast<std::uint8_t>(std::clamp(value, 0.0, 255.0));
  return {byte, byte, byte};
}

// Grainy paper with specks, lit from one side, with a shadow across it and on a dark table.
Digit photographed(Letter letter, int table) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  return normalised(320, 240, [&](int x, int y) {
    const double light = (240 - 0.25 * x) * (1 - 0.3 / (1 + std::exp((200 - x - y / 2.0) / 10)));
    const bool off_paper = std::min({x, y, 319 - x, 239 - y}) < table;
    const bool dark = off_paper || letter.covers(x, y) || (x % 61 < 2 && y % 47 < 2);
    return grey(light * (dark ? 0.35 : 1) + static_cast<double>(random() % 21) - 10);
  });
}

TEST(Normalise, LeavesLightOnDarkOfTheRightSizeAlone) {
  const Letter letter = {0, 8, 1};
  const Digit digit = drawn(kSide, kSide, letter, grey(90), grey(20));
  for (int i = 0; i < kPixels; ++i) {
    ASSERT_EQ(digit[i], letter.covers(i % kSide, i / kSide) ? 90 : 20);
  }
}

TEST(Normalise, TakesBlueInkOnBlackAtItsFullStrength) {
  EXPECT_EQ(drawn(kSide, kSide, {11, 1, 1}, {0, 0, 255}, kBlack), framed_letter());
}

// As a plotting program saves a digit. A bold one leaves the square as thin as a stroke.
TEST(Normalise, FindsALightDigitOnADarkSquareWithAWhiteMargin) {
  const auto ring_with_margin = [](int margin) {
    return normalised(200, 200, [&](int x, int y) {
      const bool in_ring = std::abs(std::hypot((x - 100) * 1.2, y - 100) - 42) < 8;
      return in_ring || std::min({x, y, 199 - x, 199 - y}) < margin ? kWhite : kBlack;
    });
  };
  EXPECT_GT(likeness(ring_with_margin(30), ring_with_margin(0)), 0.95);
}

TEST(Normalise, FramesAnyInkOnAnyGround) {
  const std::vector<std::array<Pixel, 2>> inks_and_papers = {
      {kBlack, kWhite},          {kWhite, kBlack},
      {grey(150), grey(190)},    {{{255, 255, 0}, kWhite}},
      {kBlack, kNothing},        {kWhite, kNothing},
      {{{0, 0, 200}, kNothing}}, {{{255, 0, 0}, {0, 130, 0}}}};
  for (const auto& [ink, paper] : inks_and_papers) {
    EXPECT_EQ(drawn(300, 200, {210, 15, 5}, ink, paper), framed_letter());
  }
}

TEST(Normalise, FramesOtherImagesOfTheRightSize) {
  EXPECT_EQ(drawn(kSide, kSide, {3, 5, 1}, kBlack, kWhite), framed_letter());
  EXPECT_EQ(drawn(kSide, kSide, {3, 5, 1}, kBlack, kNothing), framed_letter());
  EXPECT_EQ(drawn(kSide, kSide, {3, 5, 1}, {0, 0, 200}, kNothing), framed_letter());
}

TEST(Normalise, FindsADigitOnASheetAmidTransparency) {
  const auto paint = [](int x, int y) {
    if (std::hypot(x - 100, y - 100) > 90) return kNothing;
    return Letter{70, 60, 4}.covers(x, y) ? kBlack : kWhite;
  };
  EXPECT_EQ(normalised(200, 200, paint), framed_letter());
}

TEST(Normalise, KeepsStrokesAlongTheEdgesOfACloseCrop) {
  const auto paint = [](int x, int y) {  // A T, whose bar could pass for a margin.
    return y < 12 || (x >= 24 && x < 36) ? kBlack : kWhite;
  };
  const auto with_margins = [&](int x, int y) {
    return x < 50 || x >= 110 || y < 50 || y >= 130 ? kWhite : paint(x - 50, y - 50);
  };
  EXPECT_EQ(normalised(60, 80, paint), normalised(200, 200, with_margins));
}

TEST(Normalise, ScalesTinyAndHugeImages) {
  EXPECT_GT(likeness(drawn(11, 14, {2, 2, 0.5, 4}, kBlack, kWhite), framed_letter()), 0.85);
  EXPECT_GT(likeness(drawn(1601, 1401, {901, 55, 30}, kBlack, kNothing), framed_letter()), 0.99);
}

TEST(Normalise, ThickensAHairline) {
  const Digit digit = drawn(700, 600, {50, 100, 20, 0.05}, kBlack, kWhite);
  EXPECT_GT(likeness(digit, framed_letter()), 0.8);
  // About 32 pixels of line, and MNIST's strokes are two to three pixels wide.
  EXPECT_NEAR(std::accumulate(digit.begin(), digit.end(), 0.0) / 255 / 32, 2.5, 0.5);
  EXPECT_EQ(*std::max_element(digit.begin(), digit.end()), 255);
}

TEST(Normalise, SeesThroughGrainShadeAndSpecks) {
  EXPECT_GT(likeness(photographed({130, 60, 5}, 0), framed_letter()), 0.97);
  EXPECT_GT(likeness(photographed({130, 60, 5}, 40), framed_letter()), 0.97);
}

TEST(Normalise, JoinsTheLoosePartsOfADigit) {
  const auto paint = [](int x, int y) {
    return Letter{20, 20, 5}.covers(x, y) && (y < 60 || y >= 65) ? kBlack : kWhite;
  };
  EXPECT_GT(likeness(normalised(200, 200, paint), framed_letter()), 0.97);
}

TEST(Normalise, RejectsBlankImages) {
  const auto blank = testing::ThrowsMessage<io::ImageError>(testing::HasSubstr("blank"));
  for (const Pixel paper : {kBlack, kWhite, kNothing, Pixel{9, 90, 200, 128}}) {
    for (const int side : {1, 2, kSide, 100}) {
      EXPECT_THAT([&] { drawn(side, side, {0, 0, 1}, paper, paper); }, blank);
    }
  }
  EXPECT_THAT([] { drawn(200, 200, {50, 50, 0.15, 20}, kBlack, kWhite); }, blank);
  EXPECT_THAT([] { photographed({-99, -99, 1}, 0); }, blank);
}

// A grainy sheet that lies askew on a dark table, with light that fades towards the corners.
Digit photographed_askew(Letter letter, double tilt) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  return normalised(320, 240, [&](int x, int y) {
    const double u = x - 160 + tilt * (y - 120);
    const double v = y - 120 - tilt * (x - 160);
    const double light = 190 + 0.2 * u - 0.001 * (u * u + v * v);
    const bool dark = std::abs(u) > 140 || std::abs(v) > 100 || letter.covers(x, y);
    return grey(light * (dark ? 0.3 : 1) + static_cast<double>(random() % 21) - 10);
  });
}

TEST(Normalise, DoesNotTakeTheEdgeOfASheetForAStroke) {
  for (const double tilt : {-0.07, -0.03, 0.05}) {
    EXPECT_THAT([&] { photographed_askew({-99, -99, 1}, tilt); },
                testing::ThrowsMessage<io::ImageError>(testing::HasSubstr("blank")));
    EXPECT_GT(likeness(photographed_askew({130, 60, 5}, tilt), framed_letter()), 0.97);
  }
}

}  // namespace
}  // namespace mnist
