#pragma once

#include <cudnn.h>

#include "runtime/internal/backend_state.h"

namespace ferrule::detail {

void interpret_cudnn_status(const BackendState& backend, ErrorDetails& details);

inline constexpr Library kCudnn{LibraryId::cudnn, CUDNN_STATUS_BAD_PARAM, interpret_cudnn_status};

}  // namespace ferrule::detail
