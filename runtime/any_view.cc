#include <ferrule/runtime/any_view.h>
#include <ferrule/runtime/calls.h>
#include <ferrule/runtime/stream.h>

#include <utility>

#include "runtime/internal/allocation.h"
#include "runtime/internal/rules.h"
#include "runtime/internal/view_checks.h"

namespace ferrule {
namespace {

using detail::text;
using detail::ViewChecks;

constexpr const char* kSelf = "the view";

Region device_region(const char* method, Backend backend, DataType type, std::size_t size,
                     CallSite site) {
  const std::size_t largest = PTRDIFF_MAX / size_of(type);
  if (size > largest) {
    ViewChecks(method, backend, site)
        .refuse({"size", text("is ", size), text("at most ", largest, " elements")});
  }
  return {.bytes = size * size_of(type),
          .type = type,
          .kind = MemoryKind::device,
          .backend = &detail::Access::state(backend)};
}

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

bool has_copy(const AnyView& target, const AnyView& source, CallSite site) {
  const ViewChecks checks("View::copy_from", target, site);
  checks.require_usable("source", source);
  if (source.size() != 0) checks.require_type("source", source, target.type(), kSelf);
  if (!has_transfer(checks, target, "source", source.size())) return false;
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
  region_ = {.bytes = 0, .type = region_.type, .closed = true, .backend = region_.backend};
  allocation_ = nullptr;
}

AnyView AnyView::allocate(Backend backend, DataType type, std::size_t size, CallSite site) {
  AnyView view;
  view.region_ = device_region("Buffer::allocate", backend, type, size, site);
  view.allocation_ = std::make_shared<detail::Allocation>(backend, view.region_.bytes, site);
  view.region_.address = view.allocation_->address();
  view.region_.device = view.allocation_->device();
  view.region_.allocation = view.allocation_.get();
  return view;
}

AnyView AnyView::borrow(Backend backend, DataType type, void* data, std::size_t size,
                        CallSite site) {
  AnyView view;
  view.region_ = device_region("View::borrow", backend, type, size, site);
  view.region_.address = data;
  return view;
}

AnyView AnyView::slice(std::size_t offset, std::size_t count, CallSite site) const {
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

Backend AnyView::backend(CallSite site) const {
  if (region_.backend == nullptr) {
    ViewChecks("View::backend", *this, site)
        .refuse({kSelf, "was default-constructed", "one that has memory"});
  }
  return detail::Access::backend(*region_.backend);
}

std::string AnyView::to_string() const {
  if (!is_open()) return "closed view";
  if (region_.backend == nullptr) return "empty view";
  return text(name_of(type()), "[", size(), "] on ", backend().name());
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
  if (!has_copy(*this, source, site)) return;
  wait_for_users(source, site);
  wait_for_users(*this, site);
  cudart::memcpy(backend(), untracked(*this), untracked(source), size_in_bytes(),
                 cudaMemcpyDeviceToDevice, site);
  wait_for_default_stream(backend(), site);
}

void AnyView::copy_from(const AnyView& source, const Stream& stream, CallSite site) const {
  if (!has_copy(*this, source, site)) return;
  cudart::memcpy_async(backend(), *this, source, size_in_bytes(), cudaMemcpyDeviceToDevice, stream,
                       site);
}

void AnyView::upload(const void* host, std::size_t count, const Stream* stream,
                     CallSite site) const {
  if (!has_transfer({"View::copy_from_host", *this, site}, *this, "host", count)) return;
  if (stream != nullptr) {
    cudart::memcpy_async(backend(), *this, host, size_in_bytes(), cudaMemcpyHostToDevice, *stream,
                         site);
    return;
  }
  wait_for_users(*this, site);
  cudart::memcpy(backend(), untracked(*this), host, size_in_bytes(), cudaMemcpyHostToDevice, site);
  wait_for_default_stream(backend(), site);
}

void AnyView::download(void* host, std::size_t count, CallSite site) const {
  if (!has_transfer({"View::to_host", *this, site}, *this, "host", count)) return;
  wait_for_users(*this, site);
  cudart::memcpy(backend(), host, untracked(*this), size_in_bytes(), cudaMemcpyDeviceToHost, site);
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
