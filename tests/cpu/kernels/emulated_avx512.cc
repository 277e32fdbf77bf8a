#include "tests/cpu/kernels/emulated_avx512.h"

#include "cpu/kernels/isa/instruction_set.h"

namespace ferrule::cpu::kernels {

constinit const InstructionSet kEmulatedAvx512 = make_instruction_set<kAvx512Shape>();

}  // namespace ferrule::cpu::kernels
