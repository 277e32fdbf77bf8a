// One rename can switch many files if they are all reached through one symbolic link. So, for the
// length of an update only, the folder looks like this:
//
//   NAME -> .ferrule-update/current/NAME
//   .ferrule-update/current -> old, and then -> new
//   .ferrule-update/old/NAME
//   .ferrule-update/new/NAME
//
// Turning a file into such a link, or back, does not change what its name leads to. Readers
// therefore need no knowledge of this, even after a kill, and the next update tidies up. The folder
// itself never moves, so it may be a mount point, a link or somebody's working directory.

#include "samples/mnist/files/file_set.h"

#include <system_error>
#include <vector>

#include "samples/io/file.h"
#include "samples/io/file_error.h"
#include "samples/mnist/files/folder_lock.h"

namespace mnist {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWorkFolder = ".ferrule-update";

void sync_folder(const fs::path& folder) { io::File::open_folder(folder).sync(); }

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
  io::File file = io::File::create(path);
  file.write(bytes);
  file.sync();
}

// std::filesystem::copy_file would call a full disk an input/output error.
void copy_content(const fs::path& from, const fs::path& to) {
  std::vector<std::uint8_t> bytes;
  io::File::open(from).read(bytes, file_size(from));
  write_file(to, std::as_bytes(std::span(bytes)));
}

class Update {
 public:
  Update(const fs::path& folder, std::span<const FileContent> files)
      : folder_(folder), work_(folder / kWorkFolder), files_(files) {}

  // Puts the old and the new contents on the disk. Returns whether the file system has links.
  [[nodiscard]] bool stage() const {
    for (const fs::path& folder : {work_, work_ / "old", work_ / "new"}) create_directory(folder);
    for (const FileContent& file : files_) {
      write_file(work_ / "new" / file.name, file.bytes);
      keep_old(file.name);
    }
    std::error_code error;
    fs::create_directory_symlink("old", work_ / "current", error);
    if (error) require_no_need_of_links(error);
    for (const fs::path& folder : {work_ / "old", work_ / "new", work_, folder_}) {
      sync_folder(folder);
    }
    return !error;
  }

  void switch_through_links() const {
    for (const FileContent& file : files_) put_link(folder_ / file.name, link_target(file.name));
    sync_folder(folder_);
    put_link(work_ / "current", "new");
    sync_folder(work_);
  }

  void move_in_one_by_one() const {
    for (const FileContent& file : files_) rename(work_ / "new" / file.name, folder_ / file.name);
  }

  // Turns the links back into the files that they lead to, whichever step an update reached.
  void settle() const {
    for (const FileContent& file : files_) {
      const fs::path path = folder_ / file.name;
      if (!is_symlink(path) || read_symlink(path) != link_target(file.name)) continue;
      if (exists(path)) {
        rename(folder_ / link_target(file.name), path);
      } else {
        remove(path);
      }
    }
    sync_folder(folder_);
    remove_all(work_);
  }

 private:
  static fs::path link_target(const std::string& name) {
    return fs::path(kWorkFolder) / "current" / name;
  }

  void keep_old(const std::string& name) const {
    const fs::path path = folder_ / name;
    if (!exists(path)) return;
    if (!is_regular_file(path))
      throw io::FileError(path, "is in the way: it is not a regular file");
    copy_content(path, work_ / "old" / name);
    for (const char* set : {"old", "new"})
      permissions(work_ / set / name, status(path).permissions());
  }

  // FAT, for one, has no links. There only a folder with nothing to lose can be written safely.
  void require_no_need_of_links(std::error_code error) const {
    if (error != std::errc::operation_not_permitted && error != std::errc::not_supported &&
        error != std::errc::function_not_supported) {
      throw fs::filesystem_error("symlink", error);
    }
    if (!fs::is_empty(work_ / "old")) {
      throw io::FileError(
          folder_,
          "the files here cannot be replaced safely, because the file system has no "
          "symbolic links; choose a new folder");
    }
  }

  void put_link(const fs::path& path, const fs::path& target) const {
    create_symlink(target, work_ / "link");
    rename(work_ / "link", path);
  }

  fs::path folder_;
  fs::path work_;
  std::span<const FileContent> files_;
};

// Runs `steps` with the folder locked, and leaves it settled.
template <class Steps>
void run_update(const fs::path& folder, std::span<const FileContent> files, Steps steps) {
  try {
    if (exists(folder) && !is_directory(folder)) throw io::FileError(folder, "is not a folder");
    create_directories(folder);
    while_writing(folder, [&] {
      const Update update(folder, files);
      update.settle();
      try {
        steps(update);
      } catch (...) {
        update.settle();
        throw;
      }
      update.settle();
    });
  } catch (const fs::filesystem_error& error) {
    throw io::FileError(folder, "cannot write to the folder: " + error.code().message());
  }
}

}  // namespace

void replace_files(const fs::path& folder, std::span<const FileContent> files) {
  run_update(folder, files, [](const Update& update) {
    if (update.stage()) {
      update.switch_through_links();
    } else {
      update.move_in_one_by_one();
    }
  });
}

void rehearse_replacing_files(const fs::path& folder, std::span<const FileContent> files) {
  run_update(folder, files, [](const Update& update) { static_cast<void>(update.stage()); });
}

}  // namespace mnist
