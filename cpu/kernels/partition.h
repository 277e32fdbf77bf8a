#pragma once

#include <algorithm>

#include "cpu/kernels/settings.h"
#include "cpu/kernels/thread_pool.h"
#include "cpu/problems/tensor.h"

// Cuts work into blocks, and into parts for threads, by its size alone.
namespace ferrule::cpu::kernels {

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index unit) { return divide_up(value, unit) * unit; }

// One of `parts` nearly equal shares of `size`, cut at multiples of `grain`. It may be empty.
inline Range share(Index size, Index grain, Index part, Index parts) {
  if (parts == 1) return {0, size};
  const Index grains = divide_up(size, grain);
  return {grains * part / parts * grain, std::min(size, grains * (part + 1) / parts * grain)};
}

// The first of the fewest, nearly equal blocks that cover `rest`. None is longer than `limit`,
// and all but the last are multiples of `grain`, which must not exceed `limit`.
inline Range first_block(Range rest, Index limit, Index grain = 1) {
  if (rest.size() <= limit) return rest;
  const Index grains = divide_up(rest.size(), grain);
  return {rest.begin, rest.begin + divide_up(grains, divide_up(grains, limit / grain)) * grain};
}

// How many threads repay their waking, for work of about this many cycles.
inline int parts_for(double cycles) {
  constexpr double kCyclesPerPart = 16'000;
  return static_cast<int>(std::clamp<double>(cycles / kCyclesPerPart, 1, threads()));
}

// How many parts to cut `count` items into, when each takes about `cycles`.
inline int parts_for(Index count, double cycles) {
  return static_cast<int>(std::min<Index>(count, parts_for(static_cast<double>(count) * cycles)));
}

// Shares `count` items among threads, and calls body(Range) for each share.
template <class Body>
void for_each_share(Index count, double cycles_each, const Body& body) {
  const int parts = parts_for(count, cycles_each);
  if (parts == 1) return body(Range{0, count});
  run_parts(parts, [&](int part) { body(share(count, 1, part, parts)); });
}

}  // namespace ferrule::cpu::kernels
