#include "samples/mnist/files/data_set.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <system_error>

#include "samples/io/file.h"
#include "samples/io/file_error.h"
#include "samples/mnist/files/unpacked_file.h"

namespace mnist {
namespace {

namespace fs = std::filesystem;
using std::to_string;

constexpr std::uint32_t kMaxItems = 1'000'000;

struct IdxKind {
  const char* items;
  const char* suffix;
  std::uint32_t magic;
};
constexpr IdxKind kImages = {"images", "idx3-ubyte", 2051};
constexpr IdxKind kLabels = {"labels", "idx1-ubyte", 2049};

fs::path find_file(const fs::path& folder, const std::string& set, const IdxKind& kind) {
  const std::string dashed = set + "-" + kind.items + "-" + kind.suffix;
  const std::string dotted = set + "-" + kind.items + "." + kind.suffix;
  const std::array names = {dashed, dashed + ".gz", dotted, dotted + ".gz"};
  // torchvision downloads into MNIST/raw, and some unpackers put each file in a folder of its name.
  for (const fs::path& root : {folder, folder / "raw", folder / "MNIST" / "raw"}) {
    for (const fs::path& place : {root, root / dashed, root / dotted}) {
      for (const std::string& name : names) {
        std::error_code ignored;
        const fs::file_status found = status(place / name, ignored);
        if (exists(found) && !is_directory(found)) return place / name;
      }
    }
  }
  throw io::FileError(folder, "found none of " + names[0] + ", " + names[1] + ", " + names[2] +
                                  " and " + names[3] + ", here or in raw/ or MNIST/raw/");
}

class IdxFile {
 public:
  // Reads the header.
  IdxFile(const fs::path& path, const IdxKind& kind)
      : path_(path), items_(kind.items), file_(path) {
    if (const std::uint32_t magic = read_number(); magic != kind.magic) {
      fail("not an IDX file of " + items_ + ": the magic number is " + to_string(magic) +
           ", expected " + to_string(kind.magic));
    }
    count_ = read_number();
    if (count_ == 0) fail("the file holds no " + items_);
    if (count_ > kMaxItems) {
      fail("the header claims " + to_string(count_) + " " + items_ + "; the limit is " +
           to_string(kMaxItems));
    }
    if (kind.magic == kImages.magic) require_image_size();
  }

  [[nodiscard]] std::uint32_t count() const { return count_; }

  // Memory grows with the data that arrives, not with what the header claims.
  template <class Item>
  std::vector<Item> read_items() {
    constexpr std::size_t kItemsPerRead = 4096;
    std::vector<Item> items;
    while (items.size() < count_) {
      const std::size_t held = items.size();
      items.resize(std::min<std::size_t>(count_, held + kItemsPerRead));
      const std::size_t wanted = (items.size() - held) * sizeof(Item);
      const std::size_t got = file_.read({reinterpret_cast<std::uint8_t*>(&items[held]), wanted});
      if (got < wanted) {
        fail("truncated: the header claims " + to_string(count_) + " " + items_ +
             ", but the file holds " + to_string(held + got / sizeof(Item)));
      }
    }
    if (std::array<std::uint8_t, 1> extra{}; file_.read(extra) != 0) {
      fail("there is more data after the " + to_string(count_) + " " + items_ +
           " that the header claims");
    }
    return items;
  }

  [[noreturn]] void fail(const std::string& cause) const { throw io::FileError(path_, cause); }

 private:
  std::uint32_t read_number() {
    std::array<std::uint8_t, 4> bytes{};
    if (file_.read(bytes) < bytes.size()) fail("truncated: the file ends inside the IDX header");
    std::uint32_t number = 0;
    for (const std::uint8_t byte : bytes) number = number << 8 | byte;
    return number;
  }

  void require_image_size() {
    const std::uint32_t height = read_number();
    const std::uint32_t width = read_number();
    if (height != kSide || width != kSide) {
      fail("the images are " + to_string(width) + "x" + to_string(height) + ", expected 28x28");
    }
  }

  fs::path path_;
  std::string items_;
  UnpackedFile file_;
  std::uint32_t count_ = 0;
};

DataSet read_set(const fs::path& folder, const std::string& set) {
  io::File::open_folder(folder);  // Says why, if it is missing or is no folder.
  const fs::path images_path = find_file(folder, set, kImages);
  IdxFile images(images_path, kImages);
  IdxFile labels(find_file(folder, set, kLabels), kLabels);
  if (labels.count() != images.count()) {
    labels.fail("mismatched counts: " + to_string(labels.count()) + " labels for the " +
                to_string(images.count()) + " images of " + images_path.string());
  }
  DataSet data;
  data.labels = labels.read_items<std::uint8_t>();
  for (std::size_t i = 0; i < data.labels.size(); ++i) {
    if (data.labels[i] < kClasses) continue;
    labels.fail("the label at index " + to_string(i) + " is " + to_string(data.labels[i]) +
                ", expected 0 to 9");
  }
  data.images = images.read_items<Digit>();
  return data;
}

}  // namespace

DataSet read_training_set(const fs::path& folder) { return read_set(folder, "train"); }

DataSet read_test_set(const fs::path& folder) { return read_set(folder, "t10k"); }

}  // namespace mnist
