#pragma once

#include <iosfwd>

namespace ferrule {

/// Prints any Ferrule object that has a `to_string()`.
template <class Traits, class Printable>
auto operator<<(std::basic_ostream<char, Traits>& out, const Printable& object)
    -> decltype(out << object.to_string()) {
  return out << object.to_string();
}

}  // namespace ferrule
