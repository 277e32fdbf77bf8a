#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

namespace mnist {

struct FileContent {
  std::string name;
  std::span<const std::byte> bytes;
};

// Replaces several files of a folder at one instant, creating the folder if need be. Whenever this
// fails or is killed, the names lead to all the old contents or to all the new ones.
void replace_files(const std::filesystem::path& folder, std::span<const FileContent> files);

// Does all of replace_files() that comes before a name is touched, and takes it back.
void rehearse_replacing_files(const std::filesystem::path& folder,
                              std::span<const FileContent> files);

}  // namespace mnist
