#pragma once

#include <cudnn.h>

#include "cpu/device/device.h"

namespace ferrule::cpu::entry {

struct CudnnHandle {
  explicit CudnnHandle(Device& target) : device(&target) {}

  Device* device;
  StreamId stream = StreamId::null;
};

CudnnHandle& state_of(cudnnHandle_t handle);

}  // namespace ferrule::cpu::entry
