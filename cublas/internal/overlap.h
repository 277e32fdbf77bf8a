#pragma once

#include <ferrule/runtime/matrix_view.h>
#include <ferrule/runtime/vector_view.h>

#include <cstdint>

namespace ferrule::detail {

// The bytes of a matrix or a vector: `count` runs of `length` that start `step` apart.
struct Footprint {
  Footprint(const MatrixView& matrix);
  Footprint(const VectorView& vector);

  std::uint64_t start;
  std::uint64_t count;
  std::uint64_t length;
  std::uint64_t step;

 private:
  Footprint(const AnyView& memory, std::int64_t runs, std::int64_t run_elements,
            std::int64_t step_elements);
};

// Exact, so that blocks of one matrix which interleave without touching do not count.
bool overlap(const Footprint& a, const Footprint& b);

}  // namespace ferrule::detail
