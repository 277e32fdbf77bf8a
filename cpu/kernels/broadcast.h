#pragma once

#include "cpu/kernels/primitives.h"

namespace ferrule::cpu::kernels {

// Blends a into c, for any ranks and strides, on as many threads as that repays.
template <class T>
void broadcast(const Primitives<T>& primitives, const AddTensor<T>& p);

}  // namespace ferrule::cpu::kernels
