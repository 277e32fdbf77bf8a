#pragma once

namespace ferrule {

/// The line of the user's program that an error is reported at.
/// Whatever can fail takes one as its last argument, which callers leave out.
struct CallSite {
  const char* file = "";
  int line = 0;

  // Clang 14 has these built-ins but no std::source_location, and Java must make sites of its own.
  static constexpr CallSite here(const char* caller_file = __builtin_FILE(),
                                 int caller_line = __builtin_LINE()) {
    return {caller_file, caller_line};
  }
};

}  // namespace ferrule
