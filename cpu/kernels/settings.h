#pragma once

#include <cstdint>
#include <string>

// Process-wide and thread-safe. FERRULE_CPU_ISA and FERRULE_CPU_THREADS give the initial values.
namespace ferrule::cpu::kernels {

// Each includes those before it.
enum class Isa : std::uint8_t { portable, avx2, avx512 };

// As FERRULE_CPU_ISA spells it.
const char* name(Isa isa);

// The instruction set in use.
Isa isa();
// The best that this machine has.
Isa best_isa();
// From now on, use the best instruction set that is no higher than `limit`.
void limit_isa(Isa limit);

inline constexpr int kMaxThreads = 256;

// How many threads one call may use, its caller's included.
int threads();
// 0 restores the default: FERRULE_CPU_THREADS, or else the cores that the process may use.
// Other counts are clamped to 1..kMaxThreads.
void set_threads(int count);

// Empty, or a sentence about a variable whose value is bad, and was therefore ignored.
std::string environment_problem();

}  // namespace ferrule::cpu::kernels
