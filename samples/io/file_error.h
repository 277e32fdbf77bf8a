#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace io {

// Reads "PATH: cause".
class FileError : public std::runtime_error {
 public:
  FileError(const std::filesystem::path& path, const std::string& cause)
      : std::runtime_error(path.string() + ": " + cause) {}
};

}  // namespace io
