#include <ferrule/cublas/lt_descriptors.h>

#include <algorithm>

#include "cublas/internal/lt_building.h"
#include "runtime/internal/resource.h"

namespace ferrule {
namespace detail::lt {
namespace {

constexpr const char* kSetter = "cublas_lt::set_attribute";

void store_named(const char* method, Backend backend, Handle<cublasLtMatmulDesc_t> descriptor,
                 cublasLtMatmulDescAttributes_t attribute, const AnyView& view, CallSite site) {
  const auto* slot = std::ranges::find(kAddresses, attribute, &Address::attribute);
  require_on_device({method, backend, site}, slot->name, view);
  Writer<cublasLtMatmulDesc_t>{backend, descriptor, site}(attribute, view.region().address);
  if (Resource* resource = Access::resource(descriptor)) {
    resource->keep(attribute, view.region().allocation);
    stored_views(*resource)[slot - kAddresses.begin()] = view;
  }
}

}  // namespace

void store(Backend backend, Handle<cublasLtMatmulDesc_t> descriptor,
           cublasLtMatmulDescAttributes_t attribute, const AnyView& view, CallSite site) {
  store_named(kSetter, backend, descriptor, attribute, view, site);
}

#if CUBLAS_VERSION >= 130100
void store(Backend backend, Handle<cublasLtEmulationDesc_t> descriptor,
           cublasLtEmulationDescAttributes_t attribute, const AnyView& view, CallSite site) {
  const ViewChecks checks(kSetter, backend, site);
  require_on_device(checks, "view", view);
  if (view.region().address != nullptr && (view.type() != DataType::i32 || view.size() == 0)) {
    checks.refuse({"view", "is " + view.to_string(), "at least 1 i32 element"});
  }
  Writer<cublasLtEmulationDesc_t>{backend, descriptor, site}(attribute, view.region().address);
  if (Resource* resource = Access::resource(descriptor)) {
    resource->keep(attribute, view.region().allocation);
  }
}

void store(Backend backend, Handle<cublasLtMatmulDesc_t> descriptor,
           const Owned<cublasLtEmulationDesc_t>& emulation, CallSite site) {
  constexpr auto kAttribute = CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR;
  if (!emulation.is_open()) refuse(kSetter, closed_argument("emulation"), backend, site);
  if (emulation.backend() != backend) {
    refuse(kSetter, foreign_argument("emulation", emulation.backend(), backend), backend, site);
  }
  Writer<cublasLtMatmulDesc_t>{backend, descriptor, site}(kAttribute,
                                                          static_cast<void*>(emulation.get()));
  if (Resource* resource = Access::resource(descriptor)) {
    resource->keep(kAttribute, nullptr, Access::resource<cublasLtEmulationDesc_t>(emulation));
  }
}
#endif

}  // namespace detail::lt

namespace {

namespace lt = detail::lt;
using detail::Translator;
using lt::named;
using lt::number;

AnyView view_in(const LtMatmulDescriptor& descriptor, cublasLtMatmulDescAttributes_t attribute,
                CallSite site) {
  if (number<void*>(descriptor, attribute, site) == nullptr) return {};
  const AnyView* view =
      lt::stored_view(detail::Access::state(descriptor.backend()), descriptor, attribute);
  return view == nullptr ? AnyView() : *view;
}

}  // namespace

LtMatmulDescriptor::LtMatmulDescriptor(Backend backend, cublasLtMatmulDesc_t descriptor,
                                       Ownership ownership)
    : Owned(backend, descriptor, ownership) {
  // Made now, so that the calls that look there have nothing to allocate.
  lt::stored_views(*resource());
}

LtMatmulDescriptor LtMatmulDescriptor::Builder::build(CallSite site) const {
  const char* name = "LtMatmulDescriptor::Builder::build";
  const Translator method(name, backend_, site);
  const auto compute = lt::cuda_compute_type(method, "compute_type", compute_type_, allow_tf32_);
  const auto scale = lt::cuda_type(method, "scale_type", scale_type_.value_or(compute_type_));
  const LtEpilogue epilogue = epilogue_.value_or(bias_ ? LtEpilogue::bias : LtEpilogue::none);

  LtMatmulDescriptor descriptor(
      backend_, cublas_lt::matmul_desc_create(backend_, compute, scale, site), Ownership::adopted);
  const auto write = lt::writer(descriptor, site);
  write(CUBLASLT_MATMUL_DESC_POINTER_MODE,
        method.theirs("pointer_mode", lt::kPointerModes, pointer_mode_));
  write(CUBLASLT_MATMUL_DESC_TRANSA, method.theirs("operation_a", lt::kOperations, operation_a_));
  write(CUBLASLT_MATMUL_DESC_TRANSB, method.theirs("operation_b", lt::kOperations, operation_b_));
  write(CUBLASLT_MATMUL_DESC_EPILOGUE, method.theirs("epilogue", lt::kEpilogues, epilogue));
  write(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, alpha_stride_);
  write(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, bias_stride_);
  write(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, auxiliary_leading_dimension_);
  write(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, auxiliary_stride_);
  write(CUBLASLT_MATMUL_DESC_FAST_ACCUM, static_cast<std::int8_t>(fast_accumulation_));
  const auto store = [&](cublasLtMatmulDescAttributes_t attribute,
                         const std::optional<AnyView>& view) {
    if (view) lt::store_named(name, backend_, descriptor, attribute, *view, site);
  };
  store(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias_);
  store(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, auxiliary_);
  store(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a_scale_);
  store(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, b_scale_);
  store(CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, c_scale_);
  store(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, d_scale_);
  store(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, auxiliary_scale_);
  store(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, d_amax_);
  store(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, auxiliary_amax_);
  return descriptor;
}

DataType LtMatmulDescriptor::compute_type(CallSite site) const {
  const int type = number<int>(*this, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, site);
  return Translator("LtMatmulDescriptor::compute_type", backend(), site)
      .ours("the type", lt::kComputeTypes, lt::plain_compute_type(type));
}

bool LtMatmulDescriptor::allows_tf32(CallSite site) const {
  return number<int>(*this, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, site) ==
         CUBLAS_COMPUTE_32F_FAST_TF32;
}

bool LtMatmulDescriptor::allows_fast_accumulation(CallSite site) const {
  return number<std::int8_t>(*this, CUBLASLT_MATMUL_DESC_FAST_ACCUM, site) != 0;
}

DataType LtMatmulDescriptor::scale_type(CallSite site) const {
  return named("LtMatmulDescriptor::scale_type", *this, CUBLASLT_MATMUL_DESC_SCALE_TYPE, lt::kTypes,
               site);
}

LtPointerMode LtMatmulDescriptor::pointer_mode(CallSite site) const {
  return named("LtMatmulDescriptor::pointer_mode", *this, CUBLASLT_MATMUL_DESC_POINTER_MODE,
               lt::kPointerModes, site);
}

LtOperation LtMatmulDescriptor::operation_a(CallSite site) const {
  return named("LtMatmulDescriptor::operation_a", *this, CUBLASLT_MATMUL_DESC_TRANSA,
               lt::kOperations, site);
}

LtOperation LtMatmulDescriptor::operation_b(CallSite site) const {
  return named("LtMatmulDescriptor::operation_b", *this, CUBLASLT_MATMUL_DESC_TRANSB,
               lt::kOperations, site);
}

LtEpilogue LtMatmulDescriptor::epilogue(CallSite site) const {
  return named("LtMatmulDescriptor::epilogue", *this, CUBLASLT_MATMUL_DESC_EPILOGUE, lt::kEpilogues,
               site);
}

std::int64_t LtMatmulDescriptor::alpha_batch_stride(CallSite site) const {
  return number<std::int64_t>(*this, CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, site);
}

std::int64_t LtMatmulDescriptor::bias_batch_stride(CallSite site) const {
  return number<std::int64_t>(*this, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, site);
}

std::int64_t LtMatmulDescriptor::auxiliary_leading_dimension(CallSite site) const {
  return number<std::int64_t>(*this, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, site);
}

std::int64_t LtMatmulDescriptor::auxiliary_batch_stride(CallSite site) const {
  return number<std::int64_t>(*this, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, site);
}

AnyView LtMatmulDescriptor::bias(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_BIAS_POINTER, site);
}

AnyView LtMatmulDescriptor::auxiliary(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, site);
}

AnyView LtMatmulDescriptor::a_scale(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, site);
}

AnyView LtMatmulDescriptor::b_scale(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, site);
}

AnyView LtMatmulDescriptor::c_scale(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, site);
}

AnyView LtMatmulDescriptor::d_scale(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, site);
}

AnyView LtMatmulDescriptor::auxiliary_scale(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, site);
}

AnyView LtMatmulDescriptor::d_amax(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, site);
}

AnyView LtMatmulDescriptor::auxiliary_amax(CallSite site) const {
  return view_in(*this, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, site);
}

std::string LtMatmulDescriptor::to_string() const { return lt::printed("matmul", *this); }

}  // namespace ferrule
