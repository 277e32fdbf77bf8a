#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "samples/io/file_error.h"
#include "samples/mnist/files/digit.h"

namespace mnist {

namespace fs = std::filesystem;

// An F in three greys, which no turn or mirror maps onto itself.
inline Digit pattern() {
  Digit digit{};
  const auto fill = [&](int left, int top, int right, int bottom, std::uint8_t grey) {
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) digit[y * kSide + x] = grey;
    }
  };
  fill(8, 4, 12, 24, 255);
  fill(12, 4, 22, 8, 170);
  fill(12, 12, 18, 16, 85);
  return digit;
}

inline std::string load(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline fs::path save(const fs::path& path, const std::string& bytes) {
  create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

inline std::string big_endian(std::uint32_t value, int size = 4) {
  std::string bytes;
  for (int i = size - 1; i >= 0; --i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

// Matches a function that throws a FileError about `path` whose cause contains `cause`.
inline auto fails(const fs::path& path, const std::string& cause) {
  return testing::ThrowsMessage<io::FileError>(
      testing::AllOf(testing::StartsWith(path.string() + ": "), testing::HasSubstr(cause)));
}

// Gives each test an empty folder.
class InFolder : public testing::Test {
 protected:
  InFolder() { create_directories(folder_); }
  ~InFolder() override { remove_all(folder_); }

  const fs::path folder_ = fs::path(testing::TempDir()) / ("mnist-" + std::to_string(getpid()));
};

}  // namespace mnist
