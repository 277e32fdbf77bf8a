#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "samples/mnist/files/digit.h"

namespace mnist {

// Reads a PGM, PNG, JPEG or BMP file. A 28x28 light-on-dark image is returned as it is; any other
// is normalised as MNIST's digits were. Throws FileError.
Digit read_digit(const std::filesystem::path& path);

// The same for a file's bytes. Errors carry `name`.
Digit decode_digit(std::span<const std::uint8_t> bytes, const std::filesystem::path& name);

}  // namespace mnist
