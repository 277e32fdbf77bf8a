#include "samples/mnist/files/unpacked_file.h"

#include <algorithm>
#include <new>
#include <string>

#include "samples/io/file_error.h"

namespace mnist {
namespace {

constexpr std::size_t kInputBytes = std::size_t{1} << 16;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

}  // namespace

UnpackedFile::UnpackedFile(const std::filesystem::path& path)
    : path_(path), file_(io::File::open(path)) {
  if (!refill()) throw io::FileError(path_, "the file is empty");
  gzipped_ = input_.size() >= 2 && input_[0] == 0x1f && input_[1] == 0x8b;
  if (gzipped_ && inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
}

UnpackedFile::~UnpackedFile() {
  if (gzipped_) inflateEnd(&stream_);
}

std::size_t UnpackedFile::read(std::span<std::uint8_t> out) {
  stream_.next_out = out.data();
  stream_.avail_out = static_cast<uInt>(out.size());
  while (stream_.avail_out > 0) {
    if (stream_.avail_in == 0 && !refill() && !inside_member_) break;
    if (gzipped_) {
      inflate_some();
    } else {
      copy_some();
    }
  }
  return out.size() - stream_.avail_out;
}

bool UnpackedFile::refill() {
  input_.clear();
  file_.read(input_, kInputBytes);
  stream_.next_in = input_.data();
  stream_.avail_in = static_cast<uInt>(input_.size());
  return !input_.empty();
}

void UnpackedFile::copy_some() {
  const uInt count = std::min(stream_.avail_in, stream_.avail_out);
  stream_.next_out = std::copy_n(stream_.next_in, count, stream_.next_out);
  stream_.next_in += count;
  stream_.avail_in -= count;
  stream_.avail_out -= count;
}

void UnpackedFile::inflate_some() {
  const int status = inflate(&stream_, Z_NO_FLUSH);
  inside_member_ = status != Z_STREAM_END;
  if (status == Z_STREAM_END) {
    inflateReset(&stream_);  // A gzip file may be several members, one after another.
  } else if (status == Z_BUF_ERROR) {
    throw io::FileError(path_, "truncated: the gzip data ends early");
  } else if (status != Z_OK) {
    throw io::FileError(path_, std::string("corrupt gzip data: ") +
                                   (stream_.msg != nullptr ? stream_.msg : zError(status)));
  }
}

}  // namespace mnist
