#include "tests/support/data.h"

#include <cstdlib>

namespace ferrule::testing {

std::filesystem::path data_set(std::string_view name) {
  if (const char* folder = std::getenv("FERRULE_TEST_DATA")) {
    return std::filesystem::absolute(folder) / name;
  }
  // Under Bazel the sets are in a repository beside ours, which Bzlmod gives a longer name.
  const char* runfiles = std::getenv("TEST_SRCDIR");
  if (runfiles == nullptr) return {};
  for (const auto& repository : std::filesystem::directory_iterator(runfiles)) {
    if (repository.path().string().ends_with("ferrule_test_data")) return repository.path() / name;
  }
  return {};
}

}  // namespace ferrule::testing
