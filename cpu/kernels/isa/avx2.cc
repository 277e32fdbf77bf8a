#include "cpu/kernels/isa/instruction_set.h"

namespace ferrule::cpu::kernels {

constinit const InstructionSet kAvx2 = make_instruction_set<kAvx2Shape>();

}  // namespace ferrule::cpu::kernels
