#include "cpu/entry/cudnn_handle.h"

#include "cpu/entry/arguments.h"
#include "cpu/entry/cudnn_declarations.h"
#include "cpu/entry/objects.h"

namespace ferrule::cpu::entry {
namespace {

using Handles = Objects<cudnnHandle_t, CudnnHandle, Fault::bad_handle>;

thread_local Reason last_error_string{};

}  // namespace

CudnnHandle& state_of(cudnnHandle_t handle) { return Handles::get(handle, "handle"); }

cudnnStatus_t cudnn_failure(Engine /*engine*/) noexcept {
  const Fault fault = catch_fault();
  last_error_string = last_reason();
  switch (fault) {
    case Fault::bad_argument:
    case Fault::bad_handle:
    case Fault::bad_stream_or_event:
      return CUDNN_STATUS_BAD_PARAM;
    case Fault::bad_environment:
      return CUDNN_STATUS_NOT_INITIALIZED;
    case Fault::not_supported:
      return CUDNN_STATUS_NOT_SUPPORTED;
    case Fault::out_of_memory:
      return CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
    default:
      return CUDNN_STATUS_INTERNAL_ERROR;
  }
}

size_t cudnnGetVersion() noexcept { return CUDNN_VERSION; }

size_t cudnnGetCudartVersion() noexcept { return CUDART_VERSION; }

void cudnnGetProperty(libraryPropertyType type, int* value) {
  non_null(value, "value") = version_part(type, CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL);
}

// Names all that this library returns, and the head of each other category.
const char* cudnnGetErrorString(cudnnStatus_t status) noexcept {
  switch (status) {
    FERRULE_NAME_CASE(CUDNN_STATUS_SUCCESS);
    FERRULE_NAME_CASE(CUDNN_STATUS_NOT_INITIALIZED);
    FERRULE_NAME_CASE(CUDNN_STATUS_BAD_PARAM);
    FERRULE_NAME_CASE(CUDNN_STATUS_NOT_SUPPORTED);
    FERRULE_NAME_CASE(CUDNN_STATUS_INTERNAL_ERROR);
    FERRULE_NAME_CASE(CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED);
    FERRULE_NAME_CASE(CUDNN_STATUS_EXECUTION_FAILED);
    default:
      return "CUDNN_UNKNOWN_STATUS";
  }
}

void cudnnGetLastErrorString(char* message, size_t max_size) noexcept {
  copy_text(last_error_string.data(), message, max_size);
  last_error_string.front() = '\0';
}

void cudnnCreate(Device& target, cudnnHandle_t* handle) {
  target.require_usable_engine();
  Handles::create(handle, "handle", target);
}

void cudnnDestroy(cudnnHandle_t handle) { Handles::destroy_unless_null(handle, "handle"); }

void cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  CudnnHandle& state = state_of(handle);
  state.device->streams().require_valid(id_of(streamId));
  state.stream = id_of(streamId);
}

void cudnnGetStream(cudnnHandle_t handle, cudaStream_t* streamId) {
  non_null(streamId, "streamId") = handle_of(state_of(handle).stream);
}

}  // namespace ferrule::cpu::entry
