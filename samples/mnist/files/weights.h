#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace mnist {

struct LayerWeights {
  std::vector<float> weights;
  std::vector<float> bias;

  bool operator==(const LayerWeights&) const = default;
};

// In a folder, a layer is NAME.bin and NAME.bias.bin: row-major, little-endian f32.
struct Weights {
  LayerWeights conv1;  // 20 x 1 x 5 x 5
  LayerWeights conv2;  // 50 x 20 x 5 x 5
  LayerWeights ip1;    // 500 x 800
  LayerWeights ip2;    // 10 x 500

  bool operator==(const Weights&) const = default;
};

// All of these throw FileError, also for a wrong size and for a value that is not finite.

Weights read_weights(const std::filesystem::path& folder);

// The same from memory: `bytes_of` gives the content of the file with a name.
Weights decode_weights(const std::function<std::vector<std::uint8_t>(const std::string&)>& bytes_of,
                       const std::filesystem::path& folder);

// Creates the folder if need be. Whenever this fails or is killed, the folder holds wholly the old
// weights or wholly the new ones. Other files in it are left alone.
void write_weights(const Weights& weights, const std::filesystem::path& folder);

// Creates the folder and rehearses write_weights(), so that training can fail before it starts.
void require_writable_weight_folder(const std::filesystem::path& folder);

}  // namespace mnist
