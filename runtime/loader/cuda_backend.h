#pragma once

#include "runtime/internal/backend_state.h"
#include "runtime/loader/load_failure.h"

// Each library is looked for once in a process, so a second attempt gives the same answer.
namespace ferrule::detail {

// Throws without a runtime or a device.
const BackendState& cuda_backend(CallSite site);

// Loads the runtime, cuDNN and cuBLAS. Null if all can be used.
const LoadFailure* first_cuda_failure();

}  // namespace ferrule::detail
