#include "samples/mnist/files/data_set.h"

#include <zlib.h>

#include <numeric>
#include <vector>

#include "tests/samples/mnist/files/support.h"
#include "tests/support/data.h"

namespace mnist {
namespace {

std::string images(std::uint32_t claimed, int held = 3, std::uint32_t width = kSide) {
  std::string bytes =
      big_endian(2051) + big_endian(claimed) + big_endian(kSide) + big_endian(width);
  Digit digit = pattern();
  for (; digit[0] < held; ++digit[0]) bytes.append(digit.begin(), digit.end());
  return bytes;
}

std::string labels(std::uint32_t claimed, const std::string& held = "\7\2\x09") {
  return big_endian(2049) + big_endian(claimed) + held;
}

void expect_whole(const DataSet& data) {
  EXPECT_EQ(data.labels, (std::vector<std::uint8_t>{7, 2, 9}));
  std::vector<Digit> expected(3, pattern());
  for (int i = 0; i < 3; ++i) expected[i][0] = i;
  EXPECT_EQ(data.images, expected);
}

class Idx : public InFolder {
 protected:
  [[nodiscard]] std::string gzip(const std::string& bytes) const {
    const fs::path path = folder_ / "scratch";
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return load(path);
  }

  void expect_error(const std::string& image_bytes, const std::string& label_bytes,
                    const fs::path& culprit, const std::string& cause) const {
    save(images_, image_bytes);
    save(labels_, label_bytes);
    EXPECT_THAT([&] { read_test_set(folder_); }, fails(culprit, cause));
  }

  const fs::path images_ = folder_ / "t10k-images-idx3-ubyte";
  const fs::path labels_ = folder_ / "t10k-labels-idx1-ubyte";
};

TEST_F(Idx, IsFoundUnderEveryUsualName) {
  const std::vector<std::pair<std::string, std::string>> names = {
      {"train-images-idx3-ubyte", "train-labels-idx1-ubyte.gz"},
      {"train-images.idx3-ubyte.gz", "train-labels.idx1-ubyte"},
      {"train-images-idx3-ubyte/train-images.idx3-ubyte",
       "train-labels.idx1-ubyte/train-labels.idx1-ubyte"},
      {"MNIST/raw/train-images-idx3-ubyte", "raw/train-labels-idx1-ubyte"}};
  for (const auto& [images_name, labels_name] : names) {
    for (const bool packed : {false, true}) {
      remove_all(folder_ / "set");
      save(folder_ / "set" / images_name, packed ? gzip(images(3)) : images(3));
      save(folder_ / "set" / labels_name, packed ? gzip(labels(3)) : labels(3));
      expect_whole(read_training_set(folder_ / "set"));
    }
  }
}

TEST_F(Idx, MayBeSeveralGzipMembers) {
  save(images_, gzip(images(3).substr(0, 99)) + gzip(images(3).substr(99)));
  save(labels_, labels(3));
  expect_whole(read_test_set(folder_));
}

TEST_F(Idx, SaysWhatWasTried) {
  EXPECT_THAT([&] { read_test_set(folder_); }, fails(folder_, "t10k-images.idx3-ubyte.gz"));
  EXPECT_THAT([&] { read_test_set(folder_ / "no"); }, fails(folder_ / "no", "No such file"));
}

TEST_F(Idx, RejectsBadHeaders) {
  expect_error("", labels(3), images_, "empty");
  expect_error(labels(3), labels(3), images_, "magic number is 2049, expected 2051");
  expect_error(images(3).substr(0, 10), labels(3), images_, "inside the IDX header");
  expect_error(images(3, 3, 32), labels(3), images_, "32x28");
  expect_error(images(0, 0), labels(0, ""), images_, "no images");
  expect_error(images(4'000'000'000), labels(3), images_, "the limit is 1000000");
  expect_error(images(3), labels(2, "\1\2"), labels_, "2 labels for the 3 images");
}

TEST_F(Idx, RejectsBadData) {
  expect_error(images(3, 2), labels(3), images_, "claims 3 images, but the file holds 2");
  expect_error(images(1'000'000), labels(1'000'000, std::string(1'000'000, 1)), images_, "holds 3");
  expect_error(images(3) + "x", labels(3), images_, "more data");
  expect_error(images(3), labels(3, "\1\x0a\2"), labels_, "index 1 is 10");
}

TEST_F(Idx, RejectsBadGzip) {
  std::string packed = gzip(images(3));
  for (std::size_t size = 2; size < packed.size(); ++size) {
    expect_error(packed.substr(0, size), labels(3), images_, "truncated");
  }
  expect_error(packed + "trailing", labels(3), images_, "corrupt gzip");
  packed[packed.size() - 6] ^= 1;  // In the checksum.
  expect_error(packed, labels(3), images_, "corrupt gzip");
}

TEST(RealData, MatchesThePublishedTestSet) {
  SKIP_WITHOUT_DATA_SET("mnist");
  const DataSet data = read_test_set(ferrule::testing::data_set("mnist"));
  ASSERT_EQ(data.images.size(), 10'000);
  std::vector<int> counts(kClasses);
  for (const int label : data.labels) ++counts[label];
  EXPECT_EQ(counts, (std::vector{980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009}));
  double sum = 0;
  for (const Digit& image : data.images) sum += std::accumulate(image.begin(), image.end(), 0);
  EXPECT_NEAR(sum / 10'000 / kPixels / 255, 0.1325, 1e-4);
}

}  // namespace
}  // namespace mnist
