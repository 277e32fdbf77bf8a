// Takes the steps named by its arguments, and prints each result or error. A process looks for
// NVIDIA's libraries only once, so every case of the loader's test needs a process of its own.

#include <ferrule/ferrule.h>

#include <iostream>
#include <span>
#include <string_view>

namespace {

using ferrule::Backend;

void take(std::string_view step) {
  if (step == "automatic") {
    std::cout << Backend::automatic().name();
  } else if (step == "available") {
    std::cout << Backend::cuda_available() << Backend::why_cuda_unavailable();
  } else if (step == "cudnn") {
    std::cout << ferrule::cudnn::get_version(Backend::cuda());
  } else if (step == "cublas") {
    std::cout << ferrule::cublas::get_property(Backend::cuda(), MINOR_VERSION);
  } else if (step == "handle") {
    std::cout << ferrule::Cudnn(Backend::cuda()).is_open();
  } else {
    std::cout << Backend::named(step);
  }
}

}  // namespace

int main(int argc, char** argv) {
  for (const char* step : std::span(argv, argc).subspan(1)) {
    try {
      take(step);
    } catch (const ferrule::Error& error) {
      std::cout << error.what();
    }
    std::cout << '\n';
  }
}
