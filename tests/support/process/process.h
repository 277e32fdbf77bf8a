#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// For tests that run a program as its users do.
namespace ferrule::testing {

struct Outcome {
  // 128 plus the signal, if one ended it.
  int status = 0;
  std::string out;
  std::string err;
};

struct Setting {
  // Added to the test's own environment. An empty value removes the variable.
  std::map<std::string, std::string> environment;
  std::filesystem::path folder;
};

Outcome run(const std::vector<std::string>& command, const Setting& setting = {});

// A new, empty folder.
std::filesystem::path scratch_folder();
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view content);
std::vector<std::string> lines_of(const std::string& text);

}  // namespace ferrule::testing
