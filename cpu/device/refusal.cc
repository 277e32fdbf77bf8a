#include "cpu/device/refusal.h"

#include <array>
#include <cstdio>

namespace ferrule::cpu {

void append(std::string& text, std::string_view words) { text += words; }

void append(std::string& text, double number) {
  std::array<char, 32> digits{};
  const int length = std::snprintf(digits.data(), digits.size(), "%g", number);
  text.append(digits.data(), length);
}

void append(std::string& text, std::span<const std::int64_t> numbers) {
  text += '[';
  for (const std::int64_t& number : numbers) {
    if (&number != numbers.data()) text += ", ";
    append(text, number);
  }
  text += ']';
}

}  // namespace ferrule::cpu
