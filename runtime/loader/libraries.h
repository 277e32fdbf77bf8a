#pragma once

#include <optional>
#include <string>

#include "runtime/loader/load_failure.h"
#include "runtime/loader/search.h"
#include "runtime/loader/shared_library.h"

// Loads each of NVIDIA's libraries, and makes sure that it can be called.
namespace ferrule::detail {

struct LoadedLibrary {
  SharedLibrary library;
  // Such as "cuDNN 9.20.0".
  std::string version;
  std::optional<LoadFailure> failure;
};

// The others must match it.
struct LoadedRuntime : LoadedLibrary {
  int major = 0;
  // Set where these are Ferrule's own drop-in libraries.
  std::string dropin_version;
};

LoadedRuntime load_runtime(const Search& search);
LoadedLibrary load_cudnn(const Search& search, const LoadedRuntime& runtime);
LoadedLibrary load_cublas(const Search& search, const LoadedRuntime& runtime);

}  // namespace ferrule::detail
