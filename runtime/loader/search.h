#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "runtime/loader/shared_library.h"

namespace ferrule::detail {

// The places where NVIDIA's libraries may be, in order, as the environment had them when it was
// made.
class Search {
 public:
  // Gives the reason why a library that did load will not do, or nothing.
  using Objection = std::function<std::string(const SharedLibrary&, const std::string& name)>;

  Search();

  // The first library of one of these names that draws no objection. `tried` gets all the others.
  SharedLibrary find(const std::vector<std::string>& names, const Objection& objection,
                     std::vector<std::string>& tried) const;
  // Loads the first of this name, and tells whether there was one.
  bool find_any(const std::string& name) const;  // NOLINT(modernize-use-nodiscard)

 private:
  struct Place {
    // Empty for the system's search path.
    std::filesystem::path folder;
    std::string origin;
  };

  void add_prefix(const char* variable);
  void add_wheels(const std::filesystem::path& prefix);

  bool is_confined_ = false;
  std::vector<Place> places_;
};

}  // namespace ferrule::detail
