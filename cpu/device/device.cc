#include "cpu/device/device.h"

#include <string>

#include "cpu/kernels/settings.h"

namespace ferrule::cpu {

Device& Device::of(Engine engine) {
  static auto* const reference = new Device(Engine::reference);
  static auto* const tuned = new Device(Engine::tuned);
  return engine == Engine::tuned ? *tuned : *reference;
}

void Device::require_usable_engine() const {
  if (engine_ != Engine::tuned) return;
  const std::string problem(kernels::environment_problem());
  if (!problem.empty()) refuse(Fault::bad_environment, std::string_view(problem));
}

void Device::check_range(const void* pointer, std::size_t bytes, const char* name) const {
  require(pointer != nullptr, name, " is null");
  // Any host memory serves as device memory, but only an allocation has a known end.
  if (const auto available = allocations_.bytes_from(pointer)) {
    require(bytes <= *available, name, " needs ", bytes, " bytes, but its allocation ends after ",
            *available);
  }
}

}  // namespace ferrule::cpu
