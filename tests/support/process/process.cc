#include "tests/support/process/process.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace ferrule::testing {
namespace {

std::string shell_word(const std::string& word) {
  std::string out = " '";
  for (const char letter : word) out += letter == '\'' ? std::string("'\\''") : std::string{letter};
  return out + "' ";
}

}  // namespace

Outcome run(const std::vector<std::string>& command, const Setting& setting) {
  const std::filesystem::path streams = scratch_folder();
  std::string script = setting.folder.empty() ? "" : "cd" + shell_word(setting.folder) + "&& ";
  for (const auto& [name, value] : setting.environment) {
    script +=
        value.empty() ? "unset" + shell_word(name) : "export" + shell_word(name + "=" += value);
    script += "&& ";
  }
  script += "exec";
  for (const std::string& word : command) script += shell_word(word);
  script += "</dev/null >" + shell_word(streams / "out") + "2>" + shell_word(streams / "err");
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(streams / "out"), read_file(streams / "err")};
}

std::filesystem::path scratch_folder() {
  std::string pattern = std::filesystem::absolute(::testing::TempDir()) / "scratch-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  return pattern;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace ferrule::testing
