// The safetensors reader. An input is a header, a NUL and the data, since mutation would seldom
// keep the header's length right. Any other is a whole file.

#include "samples/resnet/safetensors.h"

#include <algorithm>
#include <vector>

#include "samples/io/file_error.h"
#include "tests/fuzz/target.h"

namespace ferrule::fuzz {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<std::uint8_t> file(data, data + size);
  if (const auto end = std::ranges::find(file, 0); end != file.end() && file[0] == '{') {
    const std::uint64_t length = end - file.begin();
    file.erase(end);
    for (int byte = 7; byte >= 0; --byte) file.insert(file.begin(), length >> (8 * byte) & 0xff);
  }
  try {
    for (const auto& [name, array] : resnet::decode_safetensors(file, "weights")) {
      double count = 1;
      for (const std::int64_t dim : array.dims) count *= static_cast<double>(dim);
      require(count == static_cast<double>(array.values.size()), "the values fill the shape");
    }
  } catch (const io::FileError& error) {
    require(std::string_view(error.what()).starts_with("weights: "), "the error names the file");
  }
  return 0;
}

}  // namespace ferrule::fuzz
