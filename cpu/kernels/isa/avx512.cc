#include "cpu/kernels/isa/instruction_set.h"

namespace ferrule::cpu::kernels {

constinit const InstructionSet kAvx512 = make_instruction_set<kAvx512Shape>();

}  // namespace ferrule::cpu::kernels
