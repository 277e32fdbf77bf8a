#include "cublas/internal/batch.h"

#include <algorithm>

#include "runtime/internal/extent.h"

namespace ferrule::detail {
namespace {

std::uint64_t stride_in_bytes(const MatrixView& view) {
  return magnitude(view.batch_stride()) * size_of(view.memory().type());
}

std::uintptr_t address_of(const MatrixView& view, std::int64_t index) {
  return reinterpret_cast<std::uintptr_t>(view.memory().region().address) +
         magnitude(index) * stride_in_bytes(view);
}

std::uint64_t end_of(const MatrixView& view) {
  return Footprint(view).end() + count_of(view.batch_count() - 1) * stride_in_bytes(view);
}

bool is_same_layout(const MatrixView& a, const MatrixView& b) {
  return a.memory().type() == b.memory().type() && a.rows() == b.rows() &&
         a.columns() == b.columns() && a.order() == b.order() &&
         a.leading_dimension() == b.leading_dimension() && a.is_conjugated() == b.is_conjugated();
}

// The matrices follow one another, or lie side by side as the blocks of a larger one do.
bool is_plainly_spaced(const MatrixView& view) {
  const Footprint one(view);
  const std::uint64_t stride = stride_in_bytes(view);
  return view.batch_count() <= 1 || stride >= one.end() - one.start ||
         (stride >= one.length && count_of(view.batch_count()) * stride <= one.step);
}

// The usual case, which needs no heap.
bool is_plainly_apart(const Batch& written, std::span<const Batch> read) {
  return written.is_strided() && is_plainly_spaced(*written) &&
         std::ranges::all_of(read, [&](const Batch& input) {
           if (!input.is_strided()) return false;
           if (input.count() == 1 && written.count() == 1) return !overlap(*written, *input);
           return end_of(*input) <= address_of(*written, 0) ||
                  end_of(*written) <= address_of(*input, 0);
         });
}

void add_claims(std::vector<Claim>& claims, std::span<const Batch> batches, bool is_written) {
  for (const Batch& batch : batches) {
    for (const MatrixView& view : batch.views()) {
      // Two show all that there is to see of matrices in one place.
      const std::int64_t limit = view.batch_stride() == 0 ? 2 : INT64_MAX;
      Footprint bytes(view);
      if (bytes.is_empty()) continue;
      for (std::int64_t i = 0; i < std::min(view.batch_count(), limit); ++i) {
        bytes.start = address_of(view, i);
        claims.push_back({batch.name(), bytes, is_written});
      }
    }
  }
}

// The checked call sees only the table.
void require_reachable(const BlasCall& call, const char* name, const Region& region) {
  if (region.kind == MemoryKind::host) call.refuse({name, "is in host memory", "device memory"});
  const int device = call.backend().device();
  if (region.kind == MemoryKind::device && region.backend != nullptr && region.device != device) {
    call.refuse({name, text("is on device ", region.device),
                 text("memory on the handle's device, ", device)});
  }
}

}  // namespace

Batch::Batch(const BlasCall& call, const char* name, std::span<const MatrixView> views)
    : name_(name), views_(views) {
  if (views.empty()) call.refuse({name, "is an empty list", "as many matrices as the others"});
  for (const MatrixView& view : views) {
    call.require_usable(name, view.memory());
    if (!is_same_layout(view, views.front())) {
      call.refuse({text(name, "[", &view - views.data(), "]"), "is " + view.to_string(),
                   text(views.front().to_string(), ", like ", name, "[0]")});
    }
    if (__builtin_add_overflow(count_, view.batch_count(), &count_)) {
      call.refuse({name, "has 2^63 matrices or more", "fewer"});
    }
  }
}

void Batch::require_count(const BlasCall& call, const Batch& like) const {
  if (count_ == like.count_) return;
  call.refuse({name_, text("is a batch of ", count_), text(like.count_, ", like ", like.name_)});
}

void Batch::require_aligned(const BlasCall& call, std::int64_t terms) const {
  const std::uint64_t bytes = magnitude(terms) * size_of(views_.front().memory().type());
  if (bytes == 0 || bytes % 4 != 0) return;
  const std::uint64_t alignment = bytes % 16 == 0 ? 16 : 4;
  for (const MatrixView& view : views_) {
    const std::uint64_t stride = view.batch_count() > 1 ? stride_in_bytes(view) : 0;
    if ((address_of(view, 0) | stride) % alignment == 0) continue;
    call.refuse({name_, "has a misaligned matrix",
                 text("addresses that are multiples of ", alignment, ", for sums of ", terms,
                      " terms on tensor cores")});
  }
}

void require_apart(const BlasCall& call, std::span<const Batch> written,
                   std::span<const Batch> read, std::initializer_list<Claim> others) {
  if (written.size() == 1 && others.size() == 0 && is_plainly_apart(written[0], read)) return;
  std::vector<Claim> claims(others);
  add_claims(claims, written, true);
  add_claims(claims, read, false);
  const auto clash = find_clash(std::move(claims));
  if (!clash) return;
  if (std::string_view(clash->written) == clash->other) {
    call.refuse({clash->written, "has matrices that overlap", "memory of its own for each"});
  }
  call.refuse({clash->written, text("overlaps ", clash->other), "memory of its own"});
}

void PointerTables::add(const Batch& batch, std::int64_t count) {
  if (!std::in_range<int>(count)) {
    call_.refuse({batch.name(), text("needs a table of ", count, " pointers"), "less than 2^31"});
  }
  for (const MatrixView& view : batch.views()) {
    require_reachable(call_, batch.name(), view.memory().region());
    call_.mark_used(view.memory());
    const std::int64_t repeats = batch.count() == 1 ? count : 1;
    for (std::int64_t i = 0; i < view.batch_count(); ++i) {
      addresses_.insert(addresses_.end(), count_of(repeats), address_of(view, i));
    }
  }
}

std::vector<AnyView> PointerTables::upload(std::size_t tables) const {
  const AnyView all = call_.scratch(DataType::address, addresses_.size());
  // The scratch is marked already, with a stream that can be named later and not this raw one.
  Region target = all.region();
  target.allocation = nullptr;
  // The runtime has read pageable memory by the time that it returns.
  cudart::memcpy_async(call_.backend(), target, addresses_.data(), all.size_in_bytes(),
                       cudaMemcpyHostToDevice, call_.stream(), call_.site());
  const std::size_t length = all.size() / tables;
  std::vector<AnyView> parts;
  parts.reserve(tables);
  for (std::size_t i = 0; i < tables; ++i) {
    parts.push_back(all.subview(i * length, length, call_.site()));
  }
  return parts;
}

std::vector<AnyView> upload_tables(const BlasCall& call, std::initializer_list<Batch> batches,
                                   std::int64_t count) {
  PointerTables tables(call);
  for (const Batch& batch : batches) tables.add(batch, count);
  return tables.upload(batches.size());
}

}  // namespace ferrule::detail
