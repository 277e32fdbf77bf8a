#pragma once

#include <cstddef>

// What the device asks of the operating system.
namespace ferrule::cpu::host {

std::size_t memory_bytes();

}  // namespace ferrule::cpu::host
