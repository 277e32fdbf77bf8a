#include "samples/mnist/files/weights.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "samples/io/file.h"
#include "samples/io/file_error.h"
#include "samples/mnist/files/file_set.h"
#include "samples/mnist/files/folder_lock.h"

namespace mnist {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "Weights are copied, not byte-swapped.");

struct WeightFile {
  const char* name;
  LayerWeights Weights::* layer;
  std::vector<float> LayerWeights::* part;
  int count;

  [[nodiscard]] std::size_t bytes() const { return count * sizeof(float); }
  [[nodiscard]] auto& values(auto& weights) const { return weights.*layer.*part; }
};

constexpr std::array<WeightFile, 8> kFiles = {{
    {"conv1.bin", &Weights::conv1, &LayerWeights::weights, 20 * 1 * 5 * 5},
    {"conv1.bias.bin", &Weights::conv1, &LayerWeights::bias, 20},
    {"conv2.bin", &Weights::conv2, &LayerWeights::weights, 50 * 20 * 5 * 5},
    {"conv2.bias.bin", &Weights::conv2, &LayerWeights::bias, 50},
    {"ip1.bin", &Weights::ip1, &LayerWeights::weights, 500 * 800},
    {"ip1.bias.bin", &Weights::ip1, &LayerWeights::bias, 500},
    {"ip2.bin", &Weights::ip2, &LayerWeights::weights, 10 * 500},
    {"ip2.bias.bin", &Weights::ip2, &LayerWeights::bias, 10},
}};

void require_size(const WeightFile& file, std::uint64_t bytes, const fs::path& folder) {
  if (bytes == file.bytes()) return;
  throw io::FileError(folder / file.name, "wrong size: " + std::to_string(bytes) +
                                              " bytes, expected " + std::to_string(file.bytes()) +
                                              " (" + std::to_string(file.count) + " f32 values)");
}

void require_finite(const std::vector<float>& values, const fs::path& path) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) continue;
    throw io::FileError(path, "the value at index " + std::to_string(i) + " is " +
                                  (std::isnan(values[i]) ? "NaN" : "infinite"));
  }
}

template <class BytesOf>
Weights decode(BytesOf bytes_of, const fs::path& folder) {
  Weights weights;
  for (const WeightFile& file : kFiles) {
    const std::vector<std::uint8_t> bytes = bytes_of(file);
    require_size(file, bytes.size(), folder);
    std::vector<float>& values = file.values(weights);
    values.resize(file.count);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    require_finite(values, folder / file.name);
  }
  return weights;
}

std::vector<FileContent> encode(const Weights& weights, const fs::path& folder) {
  std::vector<FileContent> contents;
  for (const WeightFile& file : kFiles) {
    const std::vector<float>& values = file.values(weights);
    require_size(file, values.size() * sizeof(float), folder);
    require_finite(values, folder / file.name);
    contents.push_back({file.name, std::as_bytes(std::span(values))});
  }
  return contents;
}

std::vector<std::uint8_t> read_bytes(const WeightFile& file, const fs::path& folder) {
  io::File input = io::File::open(folder / file.name);
  const std::optional<std::uint64_t> size = input.size();
  if (!size) throw io::FileError(folder / file.name, "is not a regular file");
  require_size(file, *size, folder);
  std::vector<std::uint8_t> bytes;
  input.read(bytes, file.bytes());
  return bytes;
}

}  // namespace

Weights read_weights(const fs::path& folder) {
  // Without the lock, a training run could switch the set between two of the reads.
  Weights weights;
  while_reading(folder, [&] {
    weights = decode([&](const WeightFile& file) { return read_bytes(file, folder); }, folder);
  });
  return weights;
}

Weights decode_weights(const std::function<std::vector<std::uint8_t>(const std::string&)>& bytes_of,
                       const fs::path& folder) {
  return decode([&](const WeightFile& file) { return bytes_of(file.name); }, folder);
}

void write_weights(const Weights& weights, const fs::path& folder) {
  replace_files(folder, encode(weights, folder));
}

void require_writable_weight_folder(const fs::path& folder) {
  Weights zeros;
  for (const WeightFile& file : kFiles) file.values(zeros).resize(file.count);
  rehearse_replacing_files(folder, encode(zeros, folder));
}

}  // namespace mnist
