#include <string>

#include "cpu/device/device.h"
#include "cpu/entry/cudart_declarations.h"
#include "cpu/kernels/settings.h"

namespace ferrule::cpu::entry {
namespace {

void require_the_device(int device) {
  if (device != 0) {
    refuse(Fault::bad_device, "device is ", device, ", but the CPU back end has only device 0");
  }
}

// What concerns only kernels, the compute capability included, is 0: this device launches none.
cudaDeviceProp properties_of(Device& target) {
  const bool tuned = target.engine() == Engine::tuned;
  const std::string name = std::string("Ferrule CPU back end (") +
                           (tuned ? kernels::name(kernels::isa()) : "reference") + ")";
  cudaDeviceProp properties{};
  copy_text(name.c_str(), properties.name, sizeof properties.name);
  properties.totalGlobalMem = target.capacity();
  properties.multiProcessorCount = tuned ? kernels::threads() : 1;
  properties.warpSize = 1;
  properties.integrated = 1;
  properties.unifiedAddressing = 1;
  properties.pageableMemoryAccess = 1;
  properties.memoryPoolsSupported = 1;
  return properties;
}

int attribute_of(const cudaDeviceProp& properties, int attribute) {
  switch (attribute) {
    case cudaDevAttrMultiProcessorCount:
      return properties.multiProcessorCount;
    case cudaDevAttrWarpSize:
      return properties.warpSize;
    case cudaDevAttrIntegrated:
      return properties.integrated;
    case cudaDevAttrUnifiedAddressing:
      return properties.unifiedAddressing;
    case cudaDevAttrPageableMemoryAccess:
      return properties.pageableMemoryAccess;
    case cudaDevAttrMemoryPoolsSupported:
      return properties.memoryPoolsSupported;
    default:
      require(attribute > 0 && attribute < cudaDevAttrMax, "attr is ", attribute,
              ", which is not an attribute");
      return 0;
  }
}

}  // namespace

void cudaDriverGetVersion(Device& /*target*/, int* driverVersion) {
  non_null(driverVersion, "driverVersion") = CUDART_VERSION;
}

void cudaRuntimeGetVersion(Device& /*target*/, int* runtimeVersion) {
  non_null(runtimeVersion, "runtimeVersion") = CUDART_VERSION;
}

void cudaGetDeviceCount(Device& /*target*/, int* count) { non_null(count, "count") = 1; }

void cudaGetDevice(Device& /*target*/, int* device) { non_null(device, "device") = 0; }

void cudaSetDevice(Device& /*target*/, int device) { require_the_device(device); }

void cudaDeviceGetAttribute(Device& target, int* value, cudaDeviceAttr attr, int device) {
  require_the_device(device);
  non_null(value, "value") = attribute_of(properties_of(target), attr);
}

void cudaGetDeviceProperties(Device& target, cudaDeviceProp* prop, int device) {
  require_the_device(device);
  non_null(prop, "prop") = properties_of(target);
}

void cudaDeviceSynchronize(Device& target) {
  target.streams().wait_for_all();
  target.streams().report_failure();
}

}  // namespace ferrule::cpu::entry
