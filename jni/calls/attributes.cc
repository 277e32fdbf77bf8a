#include "jni/calls/attributes.h"

#include <ferrule/cublas/lt_attributes.h>
#include <ferrule/cudnn/backend_descriptor.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "cublas/internal/lt_contents.h"
#include "cudnn/attributes/table.h"
#include "cudnn/internal/backend_record.h"

namespace ferrule::jni {
namespace {

using detail::Access;
using detail::Resource;
using Entries = std::span<Memory* const>;

// cuDNN cannot be asked for either.
struct DescriptorState {
  cudnnBackendDescriptorType_t type{};
  bool is_finalized = false;
  bool was_filled = false;
};

// Empty where there are too few, which the checked call refuses.
Entries entries_of(const Memory& values, std::int64_t count) {
  if (count <= 0 || values.kind() == Memory::Kind::address) return {};
  if (values.kind() != Memory::Kind::list) {
    values.refuse("holds numbers where the attribute takes addresses", "Pointer.to(Pointer...)");
  }
  return std::cmp_less(values.entries().size(), count) ? Entries() : values.entries().first(count);
}

// Null for an adopted address.
Resource* handle_in(const Memory& entry, const std::type_info& type, const char* expected) {
  if (entry.kind() == Memory::Kind::address && entry.known().address != nullptr) return nullptr;
  const Box* box = entry.box();
  if (box == nullptr || box->raw_type == nullptr || *box->raw_type != type) {
    entry.refuse("is null or of another type", expected);
  }
  return AnyOwner::resource_of(*box->owner());
}

Resource* descriptor_in(const Memory& entry) {
  return handle_in(entry, typeid(cudnnBackendDescriptor_t), "a backend descriptor");
}

std::optional<DescriptorState> state_of(const Memory& entry, const Resource& descriptor) {
  if (const auto* state = descriptor.find_attachment<DescriptorState>()) return *state;
  const auto* owner = object_in<BackendDescriptor>(*entry.box());
  if (owner == nullptr) return std::nullopt;
  return DescriptorState{attributes::find(attributes::kDescriptors, owner->type())->id, true};
}

bool reaches(const Resource* from, const Resource* target) {
  if (from == nullptr || from == target) return from != nullptr;
  const auto* record = from->find_attachment<detail::BackendRecord>();
  if (record == nullptr) return false;
  return reaches(record->source, target) ||
         std::ranges::any_of(record->nested, [&](const auto& attribute) {
           return std::ranges::any_of(
               attribute.second, [&](const Resource* inner) { return reaches(inner, target); });
         });
}

void check_nested(const BackendAttribute& attribute, const Memory& entry, bool is_finalized,
                  cudnnBackendDescriptorType_t type) {
  const auto* row = attributes::find(attributes::kAttributes, attribute.name);
  if (row == nullptr || !row->accepts(CUDNN_TYPE_BACKEND_DESCRIPTOR)) return;
  if (const auto fault = detail::nesting_fault("", *row, type, is_finalized)) {
    entry.refuse(fault->fault, fault->expected);
  }
}

void check_memory(const BackendAttribute& attribute, Memory& entry) {
  if (entry.kind() == Memory::Kind::address) return;
  if (entry.box() != nullptr && entry.box()->view() == nullptr)
    entry.refuse("is a handle", "memory");
  if (attribute.name != CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS &&
      attribute.name != CUDNN_ATTR_VARIANT_PACK_WORKSPACE) {
    entry.refuse("is memory, where the attribute takes a C++ object", "an adopted address");
  }
  entry.make_lasting();
}

void check_data_type(const BackendAttribute& attribute) {
  std::int32_t type = 0;
  Memory& values = attribute.values;
  if (attribute.count < 1 || values.known().bytes < sizeof type || !values.is_pageable()) return;
  std::memcpy(&type, values.settle(DataType::untyped, sizeof type, false).address, sizeof type);
  if (!detail::knows_data_type(attribute.frame.backend(), type)) {
    values.refuse(detail::text("holds ", type), "a data type of this cuDNN");
  }
}

// The memory from the entry's offset on. Nothing for null or an adopted address.
std::optional<AnyView> view_in(const Memory& value, std::size_t bytes) {
  const Entries entries = entries_of(value, bytes == sizeof(void*) ? 1 : 0);
  if (entries.empty() || entries[0]->kind() == Memory::Kind::address) return std::nullopt;
  const Memory& entry = *entries[0];
  const AnyView* whole = entry.box() == nullptr ? nullptr : entry.box()->view();
  if (whole == nullptr) entry.refuse("is not memory from CUDA", "device memory");
  if (entry.offset() == 0) return *whole;
  return whole->reinterpreted(DataType::untyped, kJavaSite)
      .subview(entry.offset(), entry.known().bytes, kJavaSite);
}

}  // namespace

void BackendAttribute::check_for_setting() const {
  if (type == CUDNN_TYPE_DATA_TYPE) return check_data_type(*this);
  if (type == CUDNN_TYPE_VOID_PTR) {
    for (Memory* entry : entries_of(values, count)) check_memory(*this, *entry);
  } else if (type == CUDNN_TYPE_HANDLE) {
    for (const Memory* entry : entries_of(values, count)) {
      handle_in(*entry, typeid(cudnnHandle_t), "a cuDNN handle");
    }
  } else if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    for (const Memory* entry : entries_of(values, count)) {
      const Resource* nested = descriptor_in(*entry);
      if (nested == nullptr) continue;
      if (const auto state = state_of(*entry, *nested)) {
        check_nested(*this, *entry, state->is_finalized || state->was_filled, state->type);
      }
      if (reaches(nested, Access::resource(descriptor))) {
        entry->refuse("holds the descriptor itself", "another descriptor");
      }
    }
  }
}

void BackendAttribute::note_set() const {
  Resource* resource = Access::resource(descriptor);
  if (resource == nullptr || values.kind() != Memory::Kind::list) return;
  const Entries entries = entries_of(values, count);
  if (type == CUDNN_TYPE_VOID_PTR) {
    std::vector<Region> regions(entries.size());
    std::ranges::transform(entries, regions.begin(), &Memory::known);
    detail::keep_memory(*resource, name, regions);
  } else if (type == CUDNN_TYPE_HANDLE && !entries.empty()) {
    detail::keep_handle(*resource, name, handle_in(*entries[0], typeid(cudnnHandle_t), ""));
  } else if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (Resource* nested = descriptor_in(*entries[i]))
        detail::keep_nested(*resource, name, i, *nested);
    }
  }
}

// The library fills descriptors that the caller has made.
void BackendAttribute::check_for_getting() const {
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) return;
  for (const Memory* entry : entries_of(values, count)) {
    const Resource* blank = descriptor_in(*entry);
    if (blank == nullptr) continue;
    const auto* state = blank->find_attachment<DescriptorState>();
    if (state == nullptr || state->is_finalized || reaches(Access::resource(descriptor), blank)) {
      entry->refuse("is finalized or in use", "a new one, from cudnnBackendCreateDescriptor");
    }
    check_nested(*this, *entry, true, state->type);
  }
}

void BackendAttribute::note_got(std::int64_t given) const {
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) return;
  for (const Memory* entry : entries_of(values, std::min(count, given))) {
    Resource* filled = descriptor_in(*entry);
    if (filled == nullptr) continue;
    filled->attachment<DescriptorState>().was_filled = true;
    if (Resource* source = Access::resource(descriptor)) detail::keep_source(*filled, *source);
  }
}

void note_created(Resource* descriptor, cudnnBackendDescriptorType_t type) {
  if (descriptor != nullptr) descriptor->attachment<DescriptorState>().type = type;
}

void note_finalized(Handle<cudnnBackendDescriptor_t> descriptor) {
  const Resource* resource = Access::resource(descriptor);
  auto* state = resource == nullptr ? nullptr : resource->find_attachment<DescriptorState>();
  if (state != nullptr) state->is_finalized = true;
}

bool stores_address(Frame& frame, Handle<cublasLtMatmulDesc_t> descriptor,
                    cublasLtMatmulDescAttributes_t attribute, const Memory& value,
                    std::size_t bytes) {
#if CUBLAS_VERSION >= 130100
  if (attribute == CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR) {
    for (const Memory* entry : entries_of(value, bytes == sizeof(void*) ? 1 : 0)) {
      Resource* resource = Access::resource(descriptor);
      if (entry->kind() == Memory::Kind::address || resource == nullptr) continue;
      resource->keep(attribute, nullptr,
                     handle_in(*entry, typeid(cublasLtEmulationDesc_t), "an emulation descriptor"));
    }
    return false;
  }
#endif
  using detail::lt::kAddresses;
  if (std::ranges::find(kAddresses, attribute, &detail::lt::Address::attribute) ==
      kAddresses.end()) {
    return false;
  }
  const auto view = view_in(value, bytes);
  if (view) detail::lt::store(frame.backend(), descriptor, attribute, *view, kJavaSite);
  return view.has_value();
}

#if CUBLAS_VERSION >= 130100
bool stores_address(Frame& frame, Handle<cublasLtEmulationDesc_t> descriptor,
                    cublasLtEmulationDescAttributes_t attribute, const Memory& value,
                    std::size_t bytes) {
  if (attribute != CUBLASLT_EMULATION_DESC_FIXEDPOINT_MANTISSA_BIT_COUNT_POINTER) return false;
  const auto view = view_in(value, bytes);
  if (!view) return false;
  const bool is_untyped = view->type() == DataType::untyped && view->size() >= sizeof(int);
  const AnyView count =
      is_untyped ? view->subview(0, sizeof(int), kJavaSite).reinterpreted(DataType::i32, kJavaSite)
                 : *view;
  detail::lt::store(frame.backend(), descriptor, attribute, count, kJavaSite);
  return true;
}
#endif

}  // namespace ferrule::jni
