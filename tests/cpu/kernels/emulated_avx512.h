#pragma once

#include "cpu/kernels/primitives.h"

namespace ferrule::cpu::kernels {

// The AVX-512 kernels, with their vector width and their tile and block sizes, but compiled for the
// baseline instruction set, so that every machine tests them.
extern const InstructionSet kEmulatedAvx512;

}  // namespace ferrule::cpu::kernels
