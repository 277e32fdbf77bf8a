#include "samples/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "samples/io/file_error.h"

namespace io {
namespace {

bool is_open_as(const std::filesystem::path& path, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return ::stat(path.c_str(), &named) == 0 && ::fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

}  // namespace

File File::open(const std::filesystem::path& path) {
  std::error_code ignored;
  if (is_directory(path, ignored)) throw FileError(path, "is a folder, not a file");
  return {path, ::open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot open"};
}

File File::open_folder(const std::filesystem::path& path) {
  return {path, ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "cannot open the folder"};
}

File File::create(const std::filesystem::path& path) {
  // Opening a redirected /dev/stdout afresh would empty it, and write over the program's output.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_open_as(path, stream)) return {path, ::fcntl(stream, F_DUPFD_CLOEXEC, 0), "cannot open"};
  }
  return {path, ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
          "cannot create"};
}

File File::open_or_create(const std::filesystem::path& path) {
  // Linux may refuse O_CREAT for another user's file in a sticky folder.
  int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor >= 0 || errno != ENOENT) return {path, descriptor, "cannot open"};
  descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  return {path, descriptor, "cannot create"};
}

File::File(std::filesystem::path path, int descriptor, const char* failure)
    : path_(std::move(path)), descriptor_(descriptor) {
  if (descriptor_ < 0) fail(failure);
}

File::~File() { ::close(descriptor_); }

std::optional<std::uint64_t> File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

void File::read(std::vector<std::uint8_t>& bytes, std::size_t limit) {
  constexpr std::size_t kChunk = std::size_t{1} << 16;
  while (bytes.size() < limit) {
    const std::size_t held = bytes.size();
    bytes.resize(std::min(limit, held + kChunk));
    const ssize_t count = ::read(descriptor_, &bytes[held], bytes.size() - held);
    if (count < 0 && errno != EINTR) fail("cannot read");
    bytes.resize(held + std::max<ssize_t>(count, 0));
    if (count == 0) return;
  }
}

std::vector<std::uint8_t> File::read_all(std::size_t mebibytes, std::vector<std::uint8_t> bytes) {
  const std::size_t limit = mebibytes << 20;
  const std::uint64_t known = size().value_or(0);
  if (known <= limit) read(bytes, limit + 1);
  if (known > limit || bytes.size() > limit) {
    throw FileError(path_,
                    "the file is too large; the limit is " + std::to_string(mebibytes) + " MiB");
  }
  return bytes;
}

void File::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail("cannot write");
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
}

void File::sync() {
  // EINVAL comes from what has no disk behind it, such as a pipe.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail("cannot write");
}

void File::lock(Lock kind) const {
  // Unlike flock(), this and Java's FileLock exclude each other.
  struct flock whole{};
  whole.l_type = kind == Lock::shared ? F_RDLCK : F_WRLCK;
  while (::fcntl(descriptor_, F_OFD_SETLKW, &whole) != 0 && errno == EINTR) {
  }
}

void File::fail(const char* failure) const {
  const std::string reason = std::generic_category().message(errno);
  throw FileError(path_, failure + (": " + reason));
}

}  // namespace io
