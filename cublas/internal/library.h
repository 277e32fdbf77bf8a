#pragma once

#include <cublas_v2.h>

#include "runtime/internal/backend_state.h"

namespace ferrule::detail {

void interpret_cublas_status(const BackendState& backend, ErrorDetails& details);

inline constexpr Library kCublas{LibraryId::cublas, CUBLAS_STATUS_INVALID_VALUE,
                                 interpret_cublas_status};

}  // namespace ferrule::detail
