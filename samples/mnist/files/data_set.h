#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "samples/mnist/files/digit.h"

namespace mnist {

// At least one image, and for each a label below kClasses.
struct DataSet {
  std::vector<Digit> images;
  std::vector<std::uint8_t> labels;
};

// These read MNIST's IDX files, plain or gzipped, from the folder that they were downloaded or
// unpacked into. They throw FileError.
DataSet read_training_set(const std::filesystem::path& folder);
DataSet read_test_set(const std::filesystem::path& folder);

}  // namespace mnist
