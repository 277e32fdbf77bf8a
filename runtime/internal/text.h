#pragma once

#include <array>
#include <charconv>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace ferrule::detail {

inline void append(std::string& out, std::string_view words) { out += words; }

template <class Number>
  requires std::is_arithmetic_v<Number>
void append(std::string& out, Number number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

inline void append(std::string& out, std::span<const int> numbers) {
  out += '[';
  for (const int& number : numbers) {
    if (&number != numbers.data()) out += ", ";
    append(out, number);
  }
  out += ']';
}

// Joins words, numbers and lists of dims. GCC 12 has no std::format.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

}  // namespace ferrule::detail
