#include "samples/mnist/files/folder_lock.h"

#include <system_error>

#include "samples/io/file.h"
#include "samples/io/file_error.h"

namespace mnist {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLockFile = ".ferrule-lock";

bool is_lock_file(const fs::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored);
}

// Whoever may write to the folder may lock it.
void share_as_folder_is(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;  // FAT, for one, has no permissions to set.
  permissions(path, status(folder).permissions() & static_cast<fs::perms>(0666), ignored);
}

}  // namespace

void while_writing(const fs::path& folder, const std::function<void()>& write) {
  const fs::path path = folder / kLockFile;
  const bool is_new = !exists(symlink_status(path));
  if (!is_new && !is_lock_file(path)) {
    throw io::FileError(path, "is in the way: it is not a regular file");
  }
  const io::File guard = io::File::open_or_create(path);
  if (is_new) share_as_folder_is(path, folder);
  guard.lock(io::File::Lock::exclusive);
  write();
}

void while_reading(const fs::path& folder, const std::function<void()>& read) {
  io::File::open_folder(folder);  // Says why, if it is missing or is no folder.
  const fs::path path = folder / kLockFile;
  if (!is_lock_file(path)) {
    try {
      read();
      if (!is_lock_file(path)) return;
    } catch (const io::FileError&) {
      if (!is_lock_file(path)) throw;
    }
  }
  const io::File guard = io::File::open(path);
  guard.lock(io::File::Lock::shared);
  read();
}

}  // namespace mnist
