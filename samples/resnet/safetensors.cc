// The format: the length of a JSON header in 8 bytes, that header, and then the tensors' bytes.

#include "samples/resnet/safetensors.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "samples/io/file.h"
#include "samples/io/file_error.h"

namespace resnet {
namespace {

using Bytes = std::span<const std::uint8_t>;
using io::FileError;
using nlohmann::json;

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kMaxFileMebibytes = 256;
constexpr std::uint64_t kMaxHeaderBytes = 1 << 20;

void require(bool condition, const std::string& fault) {
  if (!condition) throw std::invalid_argument(fault);
}

template <class Element>
std::vector<float> widened(Bytes bytes, std::uint64_t count) {
  require(count * sizeof(Element) == bytes.size(),
          "has " + std::to_string(bytes.size()) + " bytes, which its shape and type do not fill");
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    Element element;
    std::memcpy(static_cast<void*>(&element), &bytes[i * sizeof element], sizeof element);
    values[i] = static_cast<float>(element);
  }
  return values;
}

std::vector<std::uint64_t> sizes_in(const json& entry, const std::string& key) {
  require(entry.contains(key) && entry[key].is_array() &&
              std::ranges::all_of(entry[key], &json::is_number_unsigned),
          "has no list of whole numbers as its " + key);
  return entry[key];
}

void add_tensor(Arrays& arrays, const std::string& name, const json& entry, Bytes data) {
  require(entry.contains("dtype") && entry["dtype"].is_string(), "has no dtype");
  const auto offsets = sizes_in(entry, "data_offsets");
  require(offsets.size() == 2 && offsets[0] <= offsets[1], "has no start and end as its offsets");
  require(offsets[1] <= data.size(), "ends beyond the file, which may be cut short");
  const std::string type = entry["dtype"];
  if (type.starts_with('I') || type.starts_with('U')) return;

  Array array;
  std::uint64_t count = 1;
  for (const std::uint64_t dim : sizes_in(entry, "shape")) {
    require(dim <= data.size() && (count *= dim) <= data.size(), "has a shape beyond the file");
    array.dims.push_back(static_cast<std::int64_t>(dim));
  }
  const auto widen =
      type == "F32" ? widened<float> : (type == "F16" ? widened<__half> : widened<__nv_bfloat16>);
  require(type == "F32" || type == "F16" || type == "BF16", "is not of type F32, F16 or BF16");
  array.values = widen(data.subspan(offsets[0], offsets[1] - offsets[0]), count);
  arrays[name] = std::move(array);
}

}  // namespace

Arrays decode_safetensors(Bytes bytes, const std::filesystem::path& name) {
  std::uint64_t length = 0;
  if (bytes.size() <= sizeof length || bytes[sizeof length] != '{') {
    const bool is_pointer = !bytes.empty() && bytes[0] == 'v' && bytes.size() < 256;
    throw FileError(name, is_pointer ? "this looks like a Git LFS pointer, and not the weights"
                                     : "not a safetensors file");
  }
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes = bytes.subspan(sizeof length);
  if (length > kMaxHeaderBytes) throw FileError(name, "its header is above the limit of 1 MiB");
  if (length > bytes.size()) throw FileError(name, "the file is cut short within its header");
  const json header = json::parse(bytes.first(length), nullptr, false);
  if (!header.is_object()) throw FileError(name, "its header is not valid JSON");

  Arrays arrays;
  std::size_t floats = 0;
  for (const auto& [key, entry] : header.items()) {
    if (key == "__metadata__") continue;
    try {
      add_tensor(arrays, key, entry, bytes.subspan(length));
      // Otherwise a small file could ask for any amount of memory.
      floats += arrays.contains(key) ? arrays[key].values.size() : 0;
      require(floats <= bytes.size() / 2, "overlaps other tensors");
    } catch (const std::invalid_argument& fault) {
      throw FileError(name, "the tensor " + json(key).dump(-1, ' ', true) + " " + fault.what());
    }
  }
  return arrays;
}

Arrays read_safetensors(const std::filesystem::path& path) {
  return decode_safetensors(io::File::open(path).read_all(kMaxFileMebibytes), path);
}

}  // namespace resnet
