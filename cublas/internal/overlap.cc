#include "cublas/internal/overlap.h"

#include "runtime/internal/extent.h"

namespace ferrule::detail {
namespace {

bool is_by_row(const MatrixView& matrix) { return matrix.order() == MatrixOrder::row_major; }

std::uint64_t end_of(const Footprint& bytes) {
  return bytes.start + (bytes.count - 1) * bytes.step + bytes.length;
}

bool touches(const Footprint& bytes, std::uint64_t from, std::uint64_t to) {
  const std::uint64_t first_end = bytes.start + bytes.length;
  const std::uint64_t next_run = from < first_end ? 0 : (from - first_end) / bytes.step + 1;
  return next_run < bytes.count && bytes.start + next_run * bytes.step < to;
}

}  // namespace

Footprint::Footprint(const AnyView& memory, std::int64_t runs, std::int64_t run_elements,
                     std::int64_t step_elements)
    : start(reinterpret_cast<std::uintptr_t>(memory.region().address)),
      count(magnitude(runs)),
      length(magnitude(run_elements) * size_of(memory.type())),
      step(saturating_product(magnitude(step_elements), size_of(memory.type()))) {}

Footprint::Footprint(const MatrixView& matrix)
    : Footprint(matrix.memory(), is_by_row(matrix) ? matrix.rows() : matrix.columns(),
                is_by_row(matrix) ? matrix.columns() : matrix.rows(), matrix.leading_dimension()) {}

Footprint::Footprint(const VectorView& vector)
    : Footprint(vector.memory(), vector.size(), 1, vector.increment()) {}

bool overlap(const Footprint& a, const Footprint& b) {
  if (a.count == 0 || a.length == 0 || b.count == 0 || b.length == 0) return false;
  if (end_of(a) <= b.start || end_of(b) <= a.start) return false;
  for (std::uint64_t run = 0; run < a.count; ++run) {
    const std::uint64_t from = a.start + run * a.step;
    if (touches(b, from, from + a.length)) return true;
  }
  return false;
}

}  // namespace ferrule::detail
