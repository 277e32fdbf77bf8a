// The IDX reader. An input is how to pack each file, the size of the labels' file, and the two
// files.

#include <zlib.h>

#include <algorithm>
#include <vector>

#include "samples/io/file_error.h"
#include "samples/mnist/files/data_set.h"
#include "tests/fuzz/choices.h"

namespace ferrule::fuzz {
namespace {

// Mutation alone would seldom get past gzip's checksum.
std::vector<std::uint8_t> gzipped(Bytes bytes, int members) {
  std::vector<std::uint8_t> packed;
  for (Choices rest(bytes); members > 0; --members) {
    const Bytes member = rest.bytes(members == 1 ? bytes.size() : bytes.size() / 3);
    z_stream stream{};
    deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY);
    const std::size_t held = packed.size();
    packed.resize(held + deflateBound(&stream, member.size()));
    stream.next_in = const_cast<Bytef*>(member.data());
    stream.avail_in = member.size();
    stream.next_out = &packed[held];
    stream.avail_out = packed.size() - held;
    require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib packs the file");
    packed.resize(held + stream.total_out);
    deflateEnd(&stream);
  }
  return packed;
}

void write_packed(const char* name, Bytes bytes, int members) {
  write_file(scratch_folder() / name, members == 0 ? bytes : gzipped(bytes, members));
}

void require_content(Bytes file, std::size_t header_bytes, Bytes items) {
  if (file.front() != 0) return;  // The input was gzipped already.
  require(file.size() == header_bytes + items.size() &&
              std::ranges::equal(file.last(items.size()), items),
          "the items are the bytes after the header");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choices({data, size});
  const int label_members = choices.between(0, 2);
  const int image_members = choices.between(0, 2);
  const Bytes labels = choices.bytes(choices.number(1));
  const Bytes images = choices.bytes(size);
  write_packed("t10k-labels-idx1-ubyte", labels, label_members);
  write_packed("t10k-images-idx3-ubyte", images, image_members);
  try {
    const mnist::DataSet set = mnist::read_test_set(scratch_folder());
    require(!set.images.empty() && set.images.size() == set.labels.size(),
            "each image has a label");
    require(std::ranges::max(set.labels) <= 9, "each label is a digit");
    require_content(labels, 8, set.labels);
    require_content(images, 16, {set.images[0].data(), set.images.size() * mnist::kPixels});
  } catch (const io::FileError& error) {
    require(std::string_view(error.what()).starts_with((scratch_folder() / "t10k-").native()),
            "the error names the file");
  }
  return 0;
}

}  // namespace ferrule::fuzz
