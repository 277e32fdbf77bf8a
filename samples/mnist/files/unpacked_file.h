#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "samples/io/file.h"

namespace mnist {

// Reads a file, and unpacks it on the way if it begins as gzip does.
class UnpackedFile {
 public:
  explicit UnpackedFile(const std::filesystem::path& path);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  // Fills `out`, unless the file ends first, and returns the count. A gzip checksum has been
  // verified once the end has been seen.
  std::size_t read(std::span<std::uint8_t> out);

 private:
  bool refill();
  void copy_some();
  void inflate_some();

  std::filesystem::path path_;
  io::File file_;
  std::vector<std::uint8_t> input_;
  z_stream stream_{};
  bool gzipped_ = false;
  bool inside_member_ = false;
};

}  // namespace mnist
