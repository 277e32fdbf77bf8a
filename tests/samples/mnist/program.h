#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/data.h"
#include "tests/support/process/process.h"

namespace ferrule::testing {

// Runs ferrule-mnist, whose cuda back end is the drop-ins.
inline Outcome run_mnist(std::vector<std::string> arguments, Setting setting = {}) {
  arguments.insert(arguments.begin(), std::filesystem::absolute("samples/mnist/ferrule-mnist"));
  setting.environment.emplace("FERRULE_CUDA_PATH", std::filesystem::absolute("cpu/dropin"));
  return run(arguments, setting);
}

// Writes the IDX files of "train" or "t10k" from their pixels and labels.
inline void write_idx(const std::filesystem::path& folder, const std::string& set,
                      const std::string& pixels, const std::string& labels) {
  const auto word = [](std::size_t value) {
    return std::string{0, 0, static_cast<char>(value >> 8), static_cast<char>(value)};
  };
  write_file(folder / (set + "-images-idx3-ubyte"),
             word(2051) + word(labels.size()) + word(28) + word(28) + pixels);
  write_file(folder / (set + "-labels-idx1-ubyte"), word(2049) + word(labels.size()) + labels);
}

}  // namespace ferrule::testing
