#pragma once

#include "runtime/internal/backend_state.h"

namespace ferrule::detail {

const BackendState& reference_backend();
// Throws if FERRULE_CPU_THREADS or FERRULE_CPU_ISA has a bad value.
const BackendState& tuned_backend(CallSite site);

}  // namespace ferrule::detail
