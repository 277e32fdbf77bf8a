#include <unistd.h>

#include "cpu/device/host.h"

namespace ferrule::cpu::host {

std::size_t memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

}  // namespace ferrule::cpu::host
