#include "runtime/internal/describe.h"

#include <array>
#include <charconv>

namespace ferrule::detail {

std::string describe_address(std::uintptr_t address) {
  if (address == 0) return "null";
  std::array<char, 2 * sizeof address> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), address, 16).ptr;
  return "0x" + std::string(digits.data(), end);
}

std::string describe_region(const Region& region) {
  if (region.closed) return "closed";
  if (region.bytes == Region::kUnknownSize || region.address == nullptr) {
    return describe_address(reinterpret_cast<std::uintptr_t>(region.address));
  }
  if (region.kind == MemoryKind::host && region.bytes == size_of(region.type)) {
    if (region.type == DataType::f32) return text(*static_cast<const float*>(region.address));
    if (region.type == DataType::f64) return text(*static_cast<const double*>(region.address));
  }
  return text(name_of(region.type), "[", region.bytes / size_of(region.type), "]");
}

}  // namespace ferrule::detail
