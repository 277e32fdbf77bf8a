#pragma once

#include <cstdint>
#include <filesystem>
#include <new>
#include <span>

#include "samples/io/file_error.h"
#include "samples/io/picture.h"

namespace io {

// Reads a PGM, PNG, JPEG or BMP file, whatever its name. Throws FileError.
Picture read_picture(const std::filesystem::path& path);

// The same for a file's bytes. Errors carry `name`.
Picture decode_picture(std::span<const std::uint8_t> bytes, const std::filesystem::path& name);

// Puts the file's name to what goes wrong in the work on an image.
auto naming(const std::filesystem::path& name, const auto& work) {
  try {
    return work();
  } catch (const ImageError& error) {
    throw FileError(name, error.what());
  } catch (const std::bad_alloc&) {
    throw FileError(name, "there is not enough memory to decode the image");
  }
}

}  // namespace io
