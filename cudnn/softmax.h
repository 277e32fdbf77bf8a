#pragma once

#include <cstdint>

namespace ferrule {

enum class SoftmaxAlgorithm : std::uint8_t {
  /// Subtracts the maximum first, so it cannot overflow.
  accurate,
  fast,
  /// The logarithm of the softmax.
  log,
};

enum class SoftmaxMode : std::uint8_t {
  /// Over the channels of each position.
  channel,
  /// Over all of each image.
  instance,
};

struct SoftmaxOptions {
  double alpha = 1;
  double beta = 0;
  SoftmaxAlgorithm algorithm = SoftmaxAlgorithm::accurate;
  SoftmaxMode mode = SoftmaxMode::channel;
};

}  // namespace ferrule
