#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace io {

// An open file, folder, device or pipe. Failures throw FileError with the system's reason.
class File {
 public:
  static File open(const std::filesystem::path& path);
  static File open_folder(const std::filesystem::path& path);
  static File create(const std::filesystem::path& path);
  // For writing, with its content kept.
  static File open_or_create(const std::filesystem::path& path);

  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Known only for a regular file.
  [[nodiscard]] std::optional<std::uint64_t> size() const;

  // Appends to `bytes` until it holds `limit` of them or the file ends.
  void read(std::vector<std::uint8_t>& bytes, std::size_t limit);
  // The rest of the file, after `bytes`. It refuses a file that is larger than the limit.
  std::vector<std::uint8_t> read_all(std::size_t mebibytes, std::vector<std::uint8_t> bytes = {});
  void write(std::span<const std::byte> bytes);

  // Waits until what was written is on the disk, which is when some file systems find it full.
  void sync();

  // Advisory, held until the file closes, and skipped where the file system has no locks. A shared
  // lock needs a file that is open for reading, and an exclusive one for writing.
  enum class Lock : std::uint8_t { shared, exclusive };
  void lock(Lock kind) const;

 private:
  File(std::filesystem::path path, int descriptor, const char* failure);
  [[noreturn]] void fail(const char* failure) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace io
