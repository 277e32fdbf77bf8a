#pragma once

#include <filesystem>
#include <string_view>

namespace mnist {

// Creates or overwrites a file, or writes to a device or pipe such as /dev/stdout.
// Throws FileError unless every byte was written.
void write_text_file(const std::filesystem::path& path, std::string_view text);

}  // namespace mnist
