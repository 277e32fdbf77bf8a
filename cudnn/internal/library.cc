#include "cudnn/internal/library.h"

#include <array>

#include "cudnn/internal/table.h"

namespace ferrule::detail {
namespace {

ErrorKind kind_of(int status) {
  switch (status) {
    case CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED:
    case CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED:
      return ErrorKind::out_of_memory;
    case CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE:
      return ErrorKind::unavailable;
    default:
      break;
  }
  // The thousands give the category.
  const int category = status / 1000 * 1000;
  if (category == CUDNN_STATUS_BAD_PARAM) return ErrorKind::invalid_argument;
  return category == CUDNN_STATUS_NOT_SUPPORTED ? ErrorKind::not_supported : ErrorKind::failed;
}

}  // namespace

void interpret_cudnn_status(const BackendState& backend, ErrorDetails& details) {
  details.kind = kind_of(details.status);
  if (auto* last_error = backend.find(table::cudnnGetLastErrorString)) {
    std::array<char, 4096> message{};
    last_error(message.data(), message.size() - 1);
    details.library_message = message.data();
  }
  if (auto* name = backend.find(table::cudnnGetErrorString)) {
    details.status_name = name(static_cast<cudnnStatus_t>(details.status));
  }
}

}  // namespace ferrule::detail
