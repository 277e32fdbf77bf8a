#include "cpu/kernels/scratch.h"

#include <new>

namespace ferrule::cpu::kernels {
namespace {

constexpr std::align_val_t kAlignment{kCacheLine};

// These have no destructor, so a kernel that a later destructor runs can still use them.
thread_local void* buffer = nullptr;
thread_local std::size_t capacity = 0;

void release() {
  ::operator delete(buffer, kAlignment);
  buffer = nullptr;
  capacity = 0;
}

struct ReleaseAtThreadExit {
  ~ReleaseAtThreadExit() { release(); }
};

}  // namespace

void* scratch_bytes(std::size_t bytes) {
  if (bytes > capacity) {
    thread_local const ReleaseAtThreadExit releaser;
    release();
    buffer = ::operator new(bytes, kAlignment);
    capacity = bytes;
  }
  return buffer;
}

}  // namespace ferrule::cpu::kernels
