#include <ferrule/runtime/any_view.h>
#include <ferrule/runtime/calls.h>
#include <ferrule/runtime/stream.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/internal/allocation.h"
#include "runtime/internal/rules.h"
#include "runtime/internal/view_checks.h"

namespace ferrule {
namespace {

using detail::text;
using detail::ViewChecks;

constexpr const char* kSelf = "the view";

// Whether a transfer between the view and `count` elements has anything to do.
bool has_transfer(const ViewChecks& checks, const AnyView& view, const char* other,
                  std::size_t count) {
  checks.require_usable(kSelf, view);
  if (count != view.size()) {
    checks.refuse({other,
                   text("has ", count, " elements (", count * size_of(view.type()), " bytes)"),
                   text(view.size(), " (", view.size_in_bytes(), " bytes), like ", kSelf)});
  }
  return count != 0;
}

bool has_like(const AnyView& target, const AnyView& source, CallSite site) {
  const ViewChecks checks("View::copy_from", target, site);
  if (source.size() != 0) checks.require_type("source", source, target.type(), kSelf);
  return has_transfer(checks, target, "source", source.size());
}

// The runtime knows the way to and from the memory that it has pinned or manages.
cudaMemcpyKind direction(const AnyView& target, const AnyView& source) {
  const bool is_plain = target.kind() == MemoryKind::device && source.kind() == MemoryKind::device;
  return is_plain ? cudaMemcpyDeviceToDevice : cudaMemcpyDefault;
}

cudaMemcpyKind host_direction(const AnyView& view, cudaMemcpyKind across) {
  return view.kind() == MemoryKind::device ? across : cudaMemcpyDefault;
}

bool has_copy(const AnyView& target, const AnyView& source, CallSite site) {
  const ViewChecks checks("View::copy_from", target, site);
  checks.require_usable("source", source);
  if (!has_like(target, source, site)) return false;
  const auto from = reinterpret_cast<std::uintptr_t>(source.region().address);
  const auto to = reinterpret_cast<std::uintptr_t>(target.region().address);
  if (std::max(from, to) - std::min(from, to) < target.size_in_bytes()) {
    checks.refuse({"source", text("overlaps ", kSelf), "separate memory"});
  }
  return true;
}

bool has_zeroing(const AnyView& view, CallSite site) {
  ViewChecks("View::zero", view, site).require_usable(kSelf, view);
  return view.size() != 0;
}

// The default stream waits for blocking streams only, so the others are waited for here.
void wait_for_users(const AnyView& view, CallSite site) {
  if (detail::Allocation* allocation = view.region().allocation) allocation->synchronize(site);
}

// For work that is done on return, and that the memory's release need therefore not follow.
Region untracked(const AnyView& view) {
  Region region = view.region();
  region.allocation = nullptr;
  return region;
}

// Even cudaMemcpy and cudaMemset may return before the device has finished.
void wait_for_default_stream(Backend backend, CallSite site) {
  cudart::stream_synchronize(backend, nullptr, site);
}

// A graph reads its sources at each launch, so it gets its own copy of one that is not pinned.
const void* lasting_source(const void* host, std::size_t bytes, const Stream& stream,
                           CallSite site) {
  detail::Resource* used = detail::stream_of(Handle<cudaStream_t>(stream));
  if (!stream.is_open() || used == nullptr || used->capture() == nullptr ||
      cudart::pointer_get_attributes(stream.backend(), host, site).kind != MemoryKind::host) {
    return host;
  }
  const auto* first = static_cast<const std::byte*>(host);
  const auto copy = std::make_shared<std::vector<std::byte>>(first, first + bytes);
  const auto kept = std::make_shared<detail::Allocation>(stream.backend());
  kept->set_release({.when_idle = [copy] {}});
  kept->mark_used_on(used);
  return copy->data();
}

}  // namespace

AnyView::AnyView(AnyView&& other) noexcept
    : region_(other.region_), allocation_(std::move(other.allocation_)) {
  other.close();
}

AnyView& AnyView::operator=(AnyView&& other) noexcept {
  if (this != &other) {
    region_ = other.region_;
    allocation_ = std::move(other.allocation_);
    other.close();
  }
  return *this;
}

void AnyView::close() noexcept {
  region_ = {.bytes = 0,
             .type = region_.type,
             .closed = true,
             .device = region_.device,
             .backend = region_.backend};
  allocation_ = nullptr;
}

AnyView AnyView::subview(std::size_t offset, std::size_t count, CallSite site) const {
  const ViewChecks checks("View::subview", *this, site);
  checks.require_usable(kSelf, *this);
  if (offset > size()) {
    checks.refuse({"offset", text("is ", offset), text("at most the view's size, ", size())});
  }
  if (count > size() - offset) {
    checks.refuse({"count", text("is ", count),
                   text("at most ", size() - offset, ", from size ", size(), ", offset ", offset)});
  }
  AnyView view = *this;
  view.region_.address = static_cast<std::byte*>(region_.address) + offset * size_of(type());
  view.region_.bytes = count * size_of(type());
  return view;
}

AnyView AnyView::reinterpreted(DataType type, CallSite site) const {
  const ViewChecks checks("View::reinterpreted", *this, site);
  checks.require_usable(kSelf, *this);
  const std::size_t element = size_of(type);
  if (size_in_bytes() % element != 0) {
    checks.refuse({kSelf, text("has ", size_in_bytes(), " bytes"),
                   text("a multiple of ", element, ", for ", name_of(type))});
  }
  if (reinterpret_cast<std::uintptr_t>(region_.address) % element != 0) {
    checks.refuse({kSelf, "starts inside an element",
                   text("an address aligned to ", element, " bytes, for ", name_of(type))});
  }
  AnyView view = *this;
  view.region_.type = type;
  return view;
}

void* AnyView::host_address(CallSite site) const {
  const ViewChecks checks("View::host_span", *this, site);
  checks.require_usable(kSelf, *this);
  if (kind() == MemoryKind::device) {
    checks.refuse({kSelf, "is in device memory", "pinned or managed memory, or else to_host()"});
  }
  wait_for_users(*this, site);
  return region_.address;
}

Backend AnyView::backend(CallSite site) const {
  if (region_.backend == nullptr) {
    ViewChecks("View::backend", *this, site)
        .refuse({kSelf, "was default-constructed", "one that has memory"});
  }
  return detail::Access::backend(*region_.backend, region_.device);
}

std::string AnyView::to_string() const {
  if (!is_open()) return "closed view";
  if (region_.backend == nullptr) return "empty view";
  std::string words = text(name_of(type()), "[", size(), "] on ", backend().name());
  if (region_.backend->has_several_devices()) words += text(" device ", region_.device);
  return kind() == MemoryKind::device ? words : text(words, ", ", name_of(kind()));
}

void AnyView::zero(CallSite site) const {
  if (!has_zeroing(*this, site)) return;
  wait_for_users(*this, site);
  cudart::memset(backend(), untracked(*this), 0, size_in_bytes(), site);
  wait_for_default_stream(backend(), site);
}

void AnyView::zero(const Stream& stream, CallSite site) const {
  if (!has_zeroing(*this, site)) return;
  cudart::memset_async(backend(), *this, 0, size_in_bytes(), stream, site);
}

void AnyView::copy_from(const AnyView& source, CallSite site) const {
  const auto* theirs = source.region_.backend;
  if (theirs != nullptr && region_.backend != nullptr && theirs != region_.backend) {
    copy_across_backends(source, site);
    return;
  }
  if (!has_copy(*this, source, site)) return;
  wait_for_users(source, site);
  wait_for_users(*this, site);
  cudart::memcpy(backend(), untracked(*this), untracked(source), size_in_bytes(),
                 direction(*this, source), site);
  wait_for_default_stream(backend(), site);
}

// Through the host, a piece at a time, so that a large buffer is not doubled there.
void AnyView::copy_across_backends(const AnyView& source, CallSite site) const {
  constexpr std::size_t kPieceBytes = std::size_t{16} << 20;
  ViewChecks("View::copy_from", source, site).require_usable("source", source);
  if (!has_like(*this, source, site)) return;
  const std::size_t piece = std::min(size(), kPieceBytes / size_of(type()));
  std::vector<std::byte> host(piece * size_of(type()));
  for (std::size_t done = 0; done < size(); done += piece) {
    const std::size_t count = std::min(piece, size() - done);
    source.subview(done, count, site).download(host.data(), count, site);
    subview(done, count, site).upload(host.data(), count, nullptr, site);
  }
}

void AnyView::copy_from(const AnyView& source, const Stream& stream, CallSite site) const {
  if (!has_copy(*this, source, site)) return;
  cudart::memcpy_async(backend(), *this, source, size_in_bytes(), direction(*this, source), stream,
                       site);
}

void AnyView::upload(const void* host, std::size_t count, const Stream* stream,
                     CallSite site) const {
  if (!has_transfer({"View::copy_from_host", *this, site}, *this, "host", count)) return;
  if (stream != nullptr) {
    host = lasting_source(host, size_in_bytes(), *stream, site);
    cudart::memcpy_async(backend(), *this, host, size_in_bytes(),
                         host_direction(*this, cudaMemcpyHostToDevice), *stream, site);
    return;
  }
  wait_for_users(*this, site);
  cudart::memcpy(backend(), untracked(*this), host, size_in_bytes(),
                 host_direction(*this, cudaMemcpyHostToDevice), site);
  wait_for_default_stream(backend(), site);
}

void AnyView::download(void* host, std::size_t count, CallSite site) const {
  if (!has_transfer({"View::to_host", *this, site}, *this, "host", count)) return;
  wait_for_users(*this, site);
  cudart::memcpy(backend(), host, untracked(*this), size_in_bytes(),
                 host_direction(*this, cudaMemcpyDeviceToHost), site);
}

void AnyView::mark_used_on(const Stream& stream, CallSite site) const {
  const ViewChecks checks("View::mark_used_on", *this, site);
  checks.require_usable(kSelf, *this);
  if (!stream.is_open()) checks.refuse(detail::closed_argument("stream"));
  if (allocation_ == nullptr) return;
  if (stream.backend() != backend()) {
    checks.refuse(detail::foreign_argument("stream", stream.backend(), backend()));
  }
  allocation_->mark_used_on(detail::stream_of(Handle<cudaStream_t>(stream)));
}

}  // namespace ferrule
