#pragma once

#include <ferrule/ferrule.h>

#include <cstdint>
#include <filesystem>
#include <vector>

#include "samples/mnist/files/weights.h"

namespace mnist {

inline constexpr const char* kProgram = "ferrule-mnist";

// Classifies the bundled digits and draws them.
void demonstrate(ferrule::Backend backend, const Weights& weights);

struct ClassifyOptions {
  std::vector<std::filesystem::path> images;
  bool json = false;
};

// False if an image could not be read. The others are classified all the same.
bool classify(ferrule::Backend backend, const Weights& weights, const ClassifyOptions& options);

struct EvalOptions {
  std::filesystem::path data;
  std::filesystem::path predictions;
  int batch = 100;
  bool json = false;
};

void eval(ferrule::Backend backend, const Weights& weights, const EvalOptions& options);

struct TrainOptions {
  std::filesystem::path data;
  std::filesystem::path out;
  int epochs = 1;
  int batch = 64;
  std::uint64_t seed = 1;
  bool json = false;
};

void train(ferrule::Backend backend, const TrainOptions& options);

}  // namespace mnist
