#pragma once

#include <cstddef>
#include <string>

namespace ferrule {

/// Takes the place of `cudaDeviceProp`, whose layout differs between CUDA 12 and 13.
/// `cudart::device_get_attribute` gives the rest.
struct DeviceProperties {
  std::string name;
  std::size_t total_memory = 0;
  int warp_size = 0;
};

}  // namespace ferrule
