#pragma once

#include <driver_types.h>
#include <library_types.h>

#include <bit>
#include <limits>

#include "cpu/device/refusal.h"
#include "cpu/device/streams.h"
#include "cpu/problems/tensor.h"

// What the three libraries do alike with their arguments.
namespace ferrule::cpu::entry {

inline StreamId id_of(cudaStream_t stream) { return std::bit_cast<StreamId>(stream); }
inline cudaStream_t handle_of(StreamId stream) { return std::bit_cast<cudaStream_t>(stream); }

// For an enum whose values run from 0 to `last`. C callers can pass any number.
inline void require_enum(int value, int last, const char* name) {
  require(value >= 0 && value <= last, name, " is ", value, ", which is not a valid value");
}

inline void require_at_least(Index value, Index least, const char* name) {
  require(value >= least, name, " is ", value, ", but must be at least ", least);
}

// a * b + c for numbers that are not negative, or the largest Index if that would overflow.
inline Index saturating_multiply_add(Index a, Index b, Index c = 0) {
  Index result = 0;
  const bool overflows =
      __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
  return overflows ? std::numeric_limits<Index>::max() : result;
}

// The same dims, with no gaps.
inline Layout packed(Layout layout) {
  Index stride = 1;
  for (int axis = layout.rank - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    stride = saturating_multiply_add(stride, layout.dims[axis]);
  }
  return layout;
}

inline int version_part(libraryPropertyType type, int major, int minor, int patch) {
  require_enum(type, PATCH_LEVEL, "type");
  if (type == MAJOR_VERSION) return major;
  return type == MINOR_VERSION ? minor : patch;
}

}  // namespace ferrule::cpu::entry
