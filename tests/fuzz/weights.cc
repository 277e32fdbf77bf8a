// The reader of weight folders. An input says how each file differs from a sound one of zeros.

#include "samples/mnist/files/weights.h"

#include <array>
#include <string>
#include <vector>

#include "samples/io/file_error.h"
#include "tests/fuzz/choices.h"

namespace ferrule::fuzz {
namespace {

namespace fs = std::filesystem;

struct File {
  const char* name;
  int values;
};

// As docs/mnist.md has them.
constexpr std::array<File, 8> kFiles = {{{"conv1.bin", 500},
                                         {"conv1.bias.bin", 20},
                                         {"conv2.bin", 25'000},
                                         {"conv2.bias.bin", 50},
                                         {"ip1.bin", 400'000},
                                         {"ip1.bias.bin", 500},
                                         {"ip2.bin", 5000},
                                         {"ip2.bias.bin", 10}}};

void put_other_thing(const fs::path& path, Choices& choices) {
  if (choices.one_in(4)) {
    create_directory(path);
  } else {
    create_symlink(choices.one_of<fs::path>({"absent", "/dev/zero", path}), path);
  }
}

// Returns whether the file is sound.
bool put_file(const File& file, Choices& choices) {
  const fs::path path = scratch_folder() / file.name;
  remove(path);
  if (choices.one_in(32)) {
    put_other_thing(path, choices);
    return false;
  }
  const auto bits = static_cast<std::uint32_t>(choices.number(4));
  std::vector<std::uint32_t> start(choices.between(1, file.values));
  start.back() = bits;
  write_file(path, {reinterpret_cast<const std::uint8_t*>(start.data()), 4 * start.size()});
  const std::uint64_t right_size = 4 * file.values;
  const std::uint64_t size =
      choices.one_in(32) ? choices.one_of({right_size + choices.between(-4, 4), choices.number(4)})
                         : right_size;
  resize_file(path, size);
  constexpr std::uint32_t kExponent = 0x7f80'0000;
  return size == right_size && (bits & kExponent) != kExponent;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choices({data, size});
  std::string first_unsound;
  for (const File& file : kFiles) {
    if (!put_file(file, choices) && first_unsound.empty()) first_unsound = file.name;
  }
  try {
    mnist::read_weights(scratch_folder());
    require(first_unsound.empty(), "an unsound file is refused");
  } catch (const io::FileError& error) {
    const std::string start = (scratch_folder() / first_unsound).native() + ": ";
    require(std::string_view(error.what()).starts_with(start), "the error names the unsound file");
  }
  return 0;
}

}  // namespace ferrule::fuzz
