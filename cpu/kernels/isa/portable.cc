#include "cpu/kernels/isa/instruction_set.h"

namespace ferrule::cpu::kernels {

constinit const InstructionSet kPortable = make_instruction_set<kPortableShape>();

}  // namespace ferrule::cpu::kernels
