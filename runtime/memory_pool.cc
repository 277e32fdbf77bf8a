#include <ferrule/runtime/memory_pool.h>

#include <cstdint>

#include "runtime/internal/text.h"

namespace ferrule {
namespace {

cudaMemPool_t create_pool(Backend backend, const MemoryPoolOptions& options, CallSite site) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, backend.device()};
  properties.maxSize = options.max_bytes;
  return cudart::mem_pool_create(backend, properties, site);
}

std::size_t attribute_of(const MemoryPool& pool, cudaMemPoolAttr attribute, CallSite site) {
  std::uint64_t bytes = 0;
  cudart::mem_pool_get_attribute(pool.backend(), pool, attribute, &bytes, site);
  return bytes;
}

}  // namespace

MemoryPool::MemoryPool(Backend backend, cudaMemPool_t pool, Ownership ownership)
    : Owned(backend, pool, ownership) {}

MemoryPool::MemoryPool(Backend backend, const MemoryPoolOptions& options, CallSite site)
    : Owned(backend, create_pool(backend, options, site)) {
  set_release_threshold(options.release_threshold, site);
}

MemoryPool MemoryPool::default_pool(Backend backend, CallSite site) {
  return {backend, cudart::device_get_default_mem_pool(backend, backend.device(), site),
          Ownership::borrowed};
}

void MemoryPool::make_current(CallSite site) const {
  cudart::device_set_mem_pool(backend(), backend().device(), *this, site);
}

void MemoryPool::set_release_threshold(std::size_t bytes, CallSite site) const {
  std::uint64_t value = bytes;
  cudart::mem_pool_set_attribute(backend(), *this, cudaMemPoolAttrReleaseThreshold, &value, site);
}

std::size_t MemoryPool::release_threshold(CallSite site) const {
  return attribute_of(*this, cudaMemPoolAttrReleaseThreshold, site);
}

std::size_t MemoryPool::used_bytes(CallSite site) const {
  return attribute_of(*this, cudaMemPoolAttrUsedMemCurrent, site);
}

std::size_t MemoryPool::reserved_bytes(CallSite site) const {
  return attribute_of(*this, cudaMemPoolAttrReservedMemCurrent, site);
}

void MemoryPool::trim_to(std::size_t bytes, CallSite site) const {
  cudart::mem_pool_trim_to(backend(), *this, bytes, site);
}

std::string MemoryPool::to_string() const {
  if (!is_open()) return "MemoryPool (closed)";
  return detail::text("MemoryPool on device ", backend().device(), ": ", used_bytes({}), " of ",
                      reserved_bytes({}), " bytes in use");
}

}  // namespace ferrule
