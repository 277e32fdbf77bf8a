#pragma once

#include <algorithm>
#include <array>

#include "cpu/kernels/partition.h"
#include "cpu/problems/tensor.h"

namespace ferrule::cpu::kernels {

// Neighbouring dims of a tensor, counted through as one.
class Axis {
 public:
  Axis(Index size, Index stride) : sizes_{size}, strides_{stride} {}

  // The dims from `first` on.
  static Axis of(const Layout& layout, int first) {
    Axis axis(1, 1);
    for (int dim = layout.rank - 1; dim >= first; --dim) {
      axis = axis.repeated(layout.dims[dim], layout.strides[dim]);
    }
    return axis;
  }

  // With a further dim outside the others.
  Axis repeated(Index count, Index outer_stride) const {
    if (count == 1) return *this;
    if (size() == 1) return {count, outer_stride};
    Axis axis = *this;
    if (outer_stride == sizes_[rank_ - 1] * strides_[rank_ - 1]) {
      axis.sizes_[rank_ - 1] *= count;
    } else {
      axis.sizes_[rank_] = count;
      axis.strides_[axis.rank_++] = outer_stride;
    }
    return axis;
  }

  Index size() const {
    Index product = 1;
    for (int dim = 0; dim < rank_; ++dim) product *= sizes_[dim];
    return product;
  }

  Index offset(Index i) const {
    Index sum = 0;
    for (int dim = 0; dim < rank_ - 1; i /= sizes_[dim++]) sum += i % sizes_[dim] * strides_[dim];
    return sum + i * strides_[rank_ - 1];
  }

  // A run is a stretch of elements that lie evenly, stride() apart.
  Index stride() const { return strides_[0]; }
  // From one run to the next, within a stack of them.
  Index stack_stride() const { return strides_[1]; }
  bool is_one_run() const { return rank_ == 1; }
  Range first_run(Range range) const {
    if (rank_ == 1) return range;
    return {range.begin, std::min(range.end, round_up(range.begin + 1, sizes_[0]))};
  }

  // Calls visit(first run, count) for stacks of runs that themselves lie evenly.
  template <class Visit>
  void for_each_stack(Range range, bool single_runs, const Visit& visit) const {
    while (range.size() > 0) {
      const Range run = first_run(range);
      Index count = 1;
      if (!single_runs && rank_ > 1 && run.size() == sizes_[0]) {
        count = std::min(range.size() / sizes_[0], sizes_[1] - run.begin / sizes_[0] % sizes_[1]);
      }
      visit(run, count);
      range.begin += count * run.size();
    }
  }

 private:
  // Innermost first.
  std::array<Index, kMaxRank> sizes_;
  std::array<Index, kMaxRank> strides_;
  int rank_ = 1;
};

}  // namespace ferrule::cpu::kernels
