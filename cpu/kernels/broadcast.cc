#include "cpu/kernels/broadcast.h"

#include <algorithm>
#include <array>

#include "cpu/kernels/partition.h"
#include "cpu/kernels/product.h"

namespace ferrule::cpu::kernels {
namespace {

struct Dim {
  Index size = 1;
  Index from = 0;
  Index to = 0;
};

// Innermost first, merged where both tensors allow, and filled up with dims of size 1.
struct Dims {
  std::array<Dim, kMaxRank> dims;
  int rank = 0;
};

Dims in_memory_order(const Layout& from, const Layout& to) {
  std::array<Dim, kMaxRank> sorted;
  for (int i = 0; i < to.rank; ++i) {
    sorted[i] = {to.dims[i], from.dims[i] == 1 ? 0 : from.strides[i], to.strides[i]};
  }
  std::ranges::sort(sorted, {}, &Dim::to);
  Dims merged;
  for (const Dim& dim : sorted) {
    if (dim.size == 1) continue;
    Dim& last = merged.dims[std::max(merged.rank - 1, 0)];
    if (merged.rank > 0 && dim.from == last.size * last.from && dim.to == last.size * last.to) {
      last.size *= dim.size;
    } else {
      merged.dims[merged.rank++] = dim;
    }
  }
  merged.rank = std::max(merged.rank, 1);
  return merged;
}

template <class T>
void copy_dims(const Primitives<T>& primitives, const Dims& shape, int rank, const T* from, T* to,
               Blend<T> blend) {
  if (rank <= 3) {
    const Dim& columns = shape.dims[0];
    const Dim& rows = shape.dims[1];
    const Dim& planes = shape.dims[2];
    return primitives.copy({planes.size, rows.size, columns.size},
                           {from, {planes.from, rows.from, columns.from}},
                           {to, {planes.to, rows.to, columns.to}}, blend);
  }
  const Dim& outer = shape.dims[rank - 1];
  for (Index i = 0; i < outer.size; ++i) {
    copy_dims(primitives, shape, rank - 1, from + i * outer.from, to + i * outer.to, blend);
  }
}

}  // namespace

template <class T>
void broadcast(const Primitives<T>& primitives, const AddTensor<T>& p) {
  const Dims shape = in_memory_order(p.a.layout, p.c.layout);
  const Dim& outer = shape.dims[shape.rank - 1];
  Index inner = 1;
  for (int i = 0; i < shape.rank - 1; ++i) inner *= shape.dims[i].size;
  for_each_share(outer.size, packing_cycles(primitives, 1, inner, false), [&](Range range) {
    Dims part = shape;
    part.dims[shape.rank - 1].size = range.size();
    copy_dims(primitives, part, shape.rank, p.a.data + range.begin * outer.from,
              p.c.data + range.begin * outer.to, p.blend);
  });
}

template void broadcast(const Primitives<float>&, const AddTensor<float>&);
template void broadcast(const Primitives<double>&, const AddTensor<double>&);

}  // namespace ferrule::cpu::kernels
