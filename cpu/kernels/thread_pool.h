#pragma once

#include "cpu/kernels/function_ref.h"

namespace ferrule::cpu::kernels {

// Calls body(0) up to body(parts - 1), which must not throw, and returns when all are done.
//
// The caller works too, and takes every part that no worker has reached. So it never waits for a
// thread that is asleep, serving another caller, lost in a fork or could not be started.
void run_parts(int parts, FunctionRef<int> body);

}  // namespace ferrule::cpu::kernels
