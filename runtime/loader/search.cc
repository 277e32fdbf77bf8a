#include "runtime/loader/search.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "runtime/internal/text.h"

namespace ferrule::detail {
namespace {

namespace fs = std::filesystem;

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

// Sorted, and none where the folder cannot be read.
std::vector<fs::path> entries(const fs::path& folder, const std::string& prefix = "") {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    if (entry->path().filename().string().starts_with(prefix)) found.push_back(entry->path());
  }
  std::ranges::sort(found);
  return found;
}

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

// A file of the wrong major is the likeliest reason why the right one is not there.
std::string other_majors(const fs::path& folder, const std::vector<std::string>& names) {
  const std::string stem = names[0].substr(0, names[0].rfind('.') + 1);
  for (const fs::path& file : entries(folder, stem)) {
    const std::string name = file.filename();
    if (std::ranges::none_of(names, [&](const auto& known) { return name.starts_with(known); })) {
      return text(" (", name, " is there, but that version is not supported)");
    }
  }
  return "";
}

}  // namespace

Search::Search() {
  std::istringstream folders(setting("FERRULE_CUDA_PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    // Libraries load on first use, by when the working directory may have changed.
    std::error_code error;
    if (!folder.empty()) places_.push_back({fs::absolute(folder, error), "from FERRULE_CUDA_PATH"});
  }
  is_confined_ = !places_.empty();
  if (is_confined_) return;

  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) add_prefix(variable);
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) add_wheels(setting(variable));
  add_wheels(fs::path(setting("HOME")) / ".local");
  add_wheels("/usr/local");
  places_.push_back({"", "system search path"});
  if (const fs::path usual = "/usr/local/cuda/lib64"; is_folder(usual)) {
    places_.push_back({usual, "the toolkit's usual place"});
  }
}

void Search::add_prefix(const char* variable) {
  const fs::path prefix = setting(variable);
  if (!prefix.is_absolute()) return;
  for (const char* folder : {"lib64", "lib", "targets/x86_64-linux/lib"}) {
    if (is_folder(prefix / folder)) places_.push_back({prefix / folder, text("from ", variable)});
  }
}

void Search::add_wheels(const fs::path& prefix) {
  if (!prefix.is_absolute()) return;
  for (const fs::path& python : entries(prefix / "lib", "python3")) {
    for (const char* packages : {"site-packages", "dist-packages"}) {
      for (const char* wheel : {"cu13", "cuda_runtime", "cublas", "cudnn", "cuda_nvrtc"}) {
        const fs::path folder = python / packages / "nvidia" / wheel / "lib";
        if (is_folder(folder)) places_.push_back({folder, "pip wheel"});
      }
    }
  }
}

SharedLibrary Search::find(const std::vector<std::string>& names, const Objection& objection,
                           std::vector<std::string>& tried) const {
  // A second copy beside one that the program already uses would not share its state.
  for (const std::string& name : is_confined_ ? std::vector<std::string>{} : names) {
    if (SharedLibrary library = SharedLibrary::already_loaded(name)) {
      const std::string why = objection(library, name);
      if (why.empty()) return library;
      tried.push_back(text(library.path().string(), " (already in the process): ", why));
      return {};
    }
  }
  for (const auto& [folder, origin] : places_) {
    for (const std::string& name : names) {
      const std::string path = folder / name;
      std::string why;
      if (SharedLibrary library = SharedLibrary::open(path, why)) {
        why = objection(library, name);
        if (why.empty()) return library;
        library.close();
      } else if (!folder.empty() && name == names.back()) {
        why += other_majors(folder, names);
      }
      tried.push_back(text(path, " (", origin, "): ", why));
    }
  }
  return {};
}

bool Search::find_any(const std::string& name) const {
  std::vector<std::string> tried;
  const auto none = [](const SharedLibrary&, const std::string&) { return std::string(); };
  return static_cast<bool>(find({name}, none, tried));
}

}  // namespace ferrule::detail
