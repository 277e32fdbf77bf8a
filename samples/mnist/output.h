#pragma once

#include <ferrule/ferrule.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <span>
#include <string>

#include "samples/mnist/files/digit.h"

// Results, as people read them and as JSON.
namespace mnist {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Evaluation {
  std::size_t images = 0;
  std::size_t correct = 0;
  double seconds = 0;
  // By label, then by prediction.
  std::array<std::array<int, kClasses>, kClasses> confusion{};
};

struct Epoch {
  int number = 0;
  std::size_t images = 0;
  double loss = 0;
  double seconds = 0;
};

int likeliest(std::span<const float> probabilities);

void draw(const Digit& digit);
void print_answer(const std::string& file, std::span<const float> probabilities);
void print_answer_as_json(const std::string& file, std::span<const float> probabilities);
void print_evaluation(ferrule::Backend backend, const Evaluation& result);
void print_evaluation_as_json(ferrule::Backend backend, const Evaluation& result);
void print_epoch(ferrule::Backend backend, const Epoch& epoch);
void print_epoch_as_json(ferrule::Backend backend, const Epoch& epoch);

}  // namespace mnist
