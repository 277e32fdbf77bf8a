#include "samples/mnist/files/text_file.h"

#include <cstdio>

#include "samples/io/file.h"

namespace mnist {

void write_text_file(const std::filesystem::path& path, std::string_view text) {
  // The path may lead to standard output, where what was printed earlier should come first.
  static_cast<void>(std::fflush(stdout));
  io::File file = io::File::create(path);
  file.write(std::as_bytes(std::span(text)));
  file.sync();
}

}  // namespace mnist
