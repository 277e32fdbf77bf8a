#include "samples/mnist/files/digit_image.h"

#include "samples/io/image.h"
#include "samples/mnist/files/normalise.h"

namespace mnist {

Digit read_digit(const std::filesystem::path& path) {
  return io::naming(path, [&] { return normalise(io::read_picture(path)); });
}

Digit decode_digit(std::span<const std::uint8_t> bytes, const std::filesystem::path& name) {
  return io::naming(name, [&] { return normalise(io::decode_picture(bytes, name)); });
}

}  // namespace mnist
