#include <ferrule/cublas/lt.h>
#include <ferrule/runtime/buffer.h>

#include <array>
#include <cstdint>
#include <vector>

#include "tests/support/backends.h"
#include "tests/support/guarded_memory.h"
#include "tests/support/refusals.h"

namespace ferrule::testing {
namespace {

using cublas_lt::get_attribute;
using cublas_lt::set_attribute;

class LtDescriptors : public BackendTest {
 protected:
  static LtMatrixLayout::Builder layout(std::int64_t rows, std::int64_t columns) {
    return LtMatrixLayout::builder(backend()).rows(rows).columns(columns);
  }
};

// An attribute's number, size and default, as NVIDIA's headers give them.
struct Attribute {
  int number;
  std::size_t size;
  std::uint64_t initial = 0;
};

template <class Enum, class Raw>
void expect_attributes(Backend backend, Handle<Raw> descriptor,
                       Result<std::size_t> (*get)(Backend, Handle<Raw>, Enum, const Pointer<void>&,
                                                  std::size_t, CallSite),
                       Status (*set)(Backend, Handle<Raw>, Enum, const Pointer<const void>&,
                                     std::size_t, CallSite),
                       const std::vector<Attribute>& attributes) {
  const auto pattern = [](const Attribute& attribute) {
    return (0x0101'0101'0101'0101ULL * (attribute.number + 70)) >> (64 - 8 * attribute.size);
  };
  for (const Attribute& attribute : attributes) {
    SCOPED_TRACE(attribute.number);
    const auto name = static_cast<Enum>(attribute.number);
    std::array<std::uint64_t, 2> value{};
    EXPECT_EQ(get(backend, descriptor, name, nullptr, 0, {}).value(), attribute.size);
    EXPECT_EQ(get(backend, descriptor, name, value, attribute.size, {}).value(), attribute.size);
    EXPECT_EQ(value[0], attribute.initial);
    EXPECT_REFUSED(get(backend, descriptor, name, value, 16, CallSite::here()).check(),
                   "sizeInBytes is 16", std::to_string(attribute.size));
    EXPECT_REFUSED(set(backend, descriptor, name, value, 3, CallSite::here()).check(),
                   "sizeInBytes is 3", std::to_string(attribute.size));
    // Any value is stored, however senseless.
    value[0] = pattern(attribute);
    set(backend, descriptor, name, value, attribute.size, {}).check();
  }
  for (const Attribute& attribute : attributes) {
    const auto name = static_cast<Enum>(attribute.number);
    for (const bool against_end : {false, true}) {
      const GuardedMemory exact(attribute.size, against_end);
      get(backend, descriptor, name, exact.data(), attribute.size, {}).check();
      set(backend, descriptor, name, exact.data(), attribute.size, {}).check();
      std::uint64_t value = 0;
      std::memcpy(&value, exact.data(), attribute.size);
      EXPECT_EQ(value, pattern(attribute)) << attribute.number;
    }
  }
}

const std::vector<Attribute>& matmul_attributes() {
  static const std::vector<Attribute> kAll{{0, 4, CUBLAS_COMPUTE_64F},
                                           {1, 4, CUDA_R_16F},
                                           {2, 4},
                                           {3, 4},
                                           {4, 4},
                                           {5, 4},
                                           {6, 4, 2},
                                           {7, 4, 1},
                                           {8, 8},
                                           {10, 8},
                                           {11, 8},
                                           {12, 8},
                                           {13, 8},
                                           {14, 8},
                                           {15, 4},
                                           {17, 8},
                                           {18, 8},
                                           {19, 8},
                                           {20, 8},
                                           {21, 8},
                                           {22, 4, UINT32_MAX},
                                           {23, 8},
                                           {24, 8},
                                           {25, 1},
                                           {26, 4, UINT32_MAX},
                                           {31, 4},
                                           {32, 4},
                                           {33, 4},
                                           {34, 4},
                                           {35, 4},
                                           {36, 8},
                                           {37, 4}};
  return kAll;
}

TEST_P(LtDescriptors, EveryAttributeHasItsSizeAndDefaultAndHoldsAnyValue) {
  using namespace cublas_lt;
  const Owned matrix(backend(), matrix_layout_create(backend(), CUDA_R_8I, 7, 0, -3));
  expect_attributes<cublasLtMatrixLayoutAttribute_t, cublasLtMatrixLayout_t>(
      backend(), matrix, try_matrix_layout_get_attribute, try_matrix_layout_set_attribute,
      {{0, 4, CUDA_R_8I},
       {1, 4},
       {2, 8, 7},
       {3, 8},
       {4, 8, UINT64_MAX - 2},
       {5, 4, 1},
       {6, 8},
       {7, 8},
       {8, 4}});
  const Owned product(backend(), matmul_desc_create(backend(), CUBLAS_COMPUTE_64F, CUDA_R_16F));
  expect_attributes<cublasLtMatmulDescAttributes_t, cublasLtMatmulDesc_t>(
      backend(), product, try_matmul_desc_get_attribute, try_matmul_desc_set_attribute,
      matmul_attributes());
  const Owned transform(backend(), matrix_transform_desc_create(backend(), CUDA_R_64F));
  expect_attributes<cublasLtMatrixTransformDescAttributes_t, cublasLtMatrixTransformDesc_t>(
      backend(), transform, try_matrix_transform_desc_get_attribute,
      try_matrix_transform_desc_set_attribute, {{0, 4, CUDA_R_64F}, {1, 4}, {2, 4}, {3, 4}});
  const Owned<cublasLtMatmulPreference_t> preference(backend());
  expect_attributes<cublasLtMatmulPreferenceAttributes_t, cublasLtMatmulPreference_t>(
      backend(), preference, try_matmul_preference_get_attribute,
      try_matmul_preference_set_attribute,
      {{0, 4},
       {1, 8},
       {3, 4, 7},
       {5, 4, 256},
       {6, 4, 256},
       {7, 4, 256},
       {8, 4, 256},
       {9, 4},
       {12, 8, UINT64_MAX}});
  EXPECT_REFUSED(
      matmul_preference_get_attribute(
          backend(), preference, static_cast<cublasLtMatmulPreferenceAttributes_t>(2), nullptr, 0),
      "attr is 2");
  EXPECT_REFUSED(matmul_preference_get_attribute(backend(), nullptr, CUBLASLT_MATMUL_PREF_IMPL_MASK,
                                                 nullptr, 0),
                 "pref is null");
}

// CublasLt's methods rely on this.
TEST_P(LtDescriptors, OneOnTheStackHoldsEveryAttributeAndCanBeCopied) {
  using namespace cublas_lt;
  cublasLtMatmulDescOpaque_t product;
  matmul_desc_init_internal(backend(), &product, sizeof product, CUBLAS_COMPUTE_64F, CUDA_R_16F);
  expect_attributes<cublasLtMatmulDescAttributes_t, cublasLtMatmulDesc_t>(
      backend(), &product, try_matmul_desc_get_attribute, try_matmul_desc_set_attribute,
      matmul_attributes());
  set_attribute<CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD>(backend(), &product, 128);
  cublasLtMatmulDescOpaque_t product_copy = product;
  set_attribute<CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD>(backend(), &product, 256);
  EXPECT_EQ(get_attribute<CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD>(backend(), &product_copy), 128);

  cublasLtMatrixLayoutOpaque_t matrix;
  matrix_layout_init_internal(backend(), &matrix, sizeof matrix, CUDA_R_32F, 2, 3, 4);
  cublasLtMatrixLayoutOpaque_t copy = matrix;
  matrix = {};
  EXPECT_EQ(LtMatrixLayout(backend(), &copy, Ownership::borrowed).to_string(),
            "layout 2 x 3 f32, column_major, leading dimension 4");
  EXPECT_EQ(error_of([&] {
              matrix_layout_init_internal(backend(), &matrix, 8, CUDA_R_32F, 2, 3, 4);
            }).status(),
            CUBLAS_STATUS_ALLOC_FAILED);
}

TEST_P(LtDescriptors, AnAttributeBufferMustHoldItsSize) {
  const auto matrix = layout(2, 3).build();
  std::array<std::byte, 8> bytes{};
  EXPECT_EXTENT(
      "bytes", "buf", 8,
      cublas_lt::matrix_layout_get_attribute(backend(), matrix, CUBLASLT_MATRIX_LAYOUT_ROWS,
                                             std::span(bytes).first(size), 8));
  EXPECT_EXTENT("bytes", "buf", 8,
                cublas_lt::matrix_layout_set_attribute(backend(), matrix, CUBLASLT_MATRIX_LAYOUT_LD,
                                                       std::span(bytes).first(size), 8));
  EXPECT_EQ(matrix.leading_dimension(), 2);
}

TEST_P(LtDescriptors, ALayoutIsPackedUnlessTold) {
  EXPECT_EQ(layout(2, 3).build().to_string(),
            "layout 2 x 3 f32, column_major, leading dimension 2");
  const auto batch =
      layout(2, 3).type(DataType::bf16).order(LtOrder::row_major).batch_count(4).build();
  EXPECT_EQ(batch.to_string(),
            "layout 2 x 3 bf16, row_major, leading dimension 3, batch of 4 with stride 6");
  EXPECT_EQ(batch.type(), DataType::bf16);
  EXPECT_EQ(batch.order(), LtOrder::row_major);
  EXPECT_EQ((std::array{batch.rows(), batch.columns(), batch.batch_stride()}),
            (std::array<std::int64_t, 3>{2, 3, 6}));
  EXPECT_EQ(batch.batch_count(), 4);
  EXPECT_EQ(batch.size_in_bytes(), 48);
  // The examples in NVIDIA's header.
  EXPECT_EQ(layout(2, 33).order(LtOrder::col32).build().leading_dimension(), 64);
  EXPECT_EQ(layout(1, 33).order(LtOrder::col4_4r2_8c).build().leading_dimension(), 256);
  EXPECT_EQ(layout(1, 33).order(LtOrder::col32_2r_4r4).build().leading_dimension(), 1024);

  const auto table = layout(2, 3).batch_count(5).batch_mode(LtBatchMode::pointer_array).build();
  EXPECT_EQ(table.batch_mode(), LtBatchMode::pointer_array);
  EXPECT_EQ(table.size_in_bytes(), 40);
  const auto planar = layout(2, 3).type(DataType::c32).plane_offset(100).build();
  EXPECT_EQ(planar.plane_offset(), 100);
  EXPECT_EQ(planar.size_in_bytes(), 124);
  EXPECT_EQ(layout(INT64_MAX, INT64_MAX).build().size_in_bytes(), SIZE_MAX);
}

TEST_P(LtDescriptors, BuildersNameTheSetterAtFault) {
  EXPECT_REFUSED(LtMatrixLayout::builder(backend()).rows(2).build(), "columns is not set");
  EXPECT_REFUSED(layout(-1, 2).build(), "rows is -1", "at least 0");
  EXPECT_REFUSED(layout(5, 2).leading_dimension(4).build(), "leading_dimension is 4", "at least 5");
  EXPECT_REFUSED(layout(5, 2).type(DataType::untyped).build(), "type is not one");
  EXPECT_REFUSED(LtMatmulDescriptor::builder(backend()).compute_type(DataType::bf16).build(),
                 "compute_type", "one of f32, f64, f16, i32");
  EXPECT_REFUSED(LtMatmulPreference::builder(backend()).alignment_b(24).build(),
                 "alignment_b is 24", "a power of 2");

  auto matrix = layout(2, 3).build();
  const int senseless = 99;
  cublas_lt::matrix_layout_set_attribute(backend(), matrix, CUBLASLT_MATRIX_LAYOUT_ORDER,
                                         &senseless, 4);
  EXPECT_REFUSED(matrix.order(), "the attribute has NVIDIA's value 99");
  matrix.close();
  EXPECT_EQ(matrix.to_string(), "closed layout");
  EXPECT_REFUSED(matrix.rows(), "matLayout");
}

TEST_P(LtDescriptors, AMatmulDescriptorReadsBackWhatItWasGiven) {
  EXPECT_EQ(LtMatmulDescriptor::builder(backend()).build().to_string(),
            "matmul compute f32, scale f32");
  const auto product = LtMatmulDescriptor::builder(backend())
                           .allow_tf32(true)
                           .scale_type(DataType::c32)
                           .pointer_mode(LtPointerMode::alpha_vector_beta_host)
                           .operation_a(LtOperation::adjoint)
                           .operation_b(LtOperation::transpose)
                           .epilogue(LtEpilogue::gelu_aux_bias)
                           .alpha_batch_stride(3)
                           .bias_batch_stride(5)
                           .auxiliary_leading_dimension(8)
                           .auxiliary_batch_stride(16)
                           .fast_accumulation(true)
                           .build();
  EXPECT_EQ(product.to_string(),
            "matmul compute f32 with tf32, scale c32, pointer mode alpha_vector_beta_host, a "
            "adjoint, b transpose, epilogue gelu_aux_bias");
  EXPECT_TRUE(product.compute_type() == DataType::f32 && product.allows_tf32() &&
              product.scale_type() == DataType::c32 && product.allows_fast_accumulation());
  EXPECT_TRUE(product.operation_a() == LtOperation::adjoint &&
              product.operation_b() == LtOperation::transpose);
  EXPECT_TRUE(product.pointer_mode() == LtPointerMode::alpha_vector_beta_host &&
              product.epilogue() == LtEpilogue::gelu_aux_bias);
  EXPECT_EQ((std::array{product.alpha_batch_stride(), product.bias_batch_stride(),
                        product.auxiliary_leading_dimension(), product.auxiliary_batch_stride()}),
            (std::array<std::int64_t, 4>{3, 5, 8, 16}));
  EXPECT_EQ(get_attribute<CUBLASLT_MATMUL_DESC_COMPUTE_TYPE>(backend(), product),
            CUBLAS_COMPUTE_32F_FAST_TF32);
  EXPECT_EQ(get_attribute<CUBLASLT_MATMUL_DESC_EPILOGUE>(backend(), product),
            CUBLASLT_EPILOGUE_GELU_AUX_BIAS);
  set_attribute<CUBLASLT_MATMUL_DESC_COMPUTE_TYPE>(backend(), product, CUBLAS_COMPUTE_64F_PEDANTIC);
  EXPECT_EQ(product.compute_type(), DataType::f64);
}

TEST_P(LtDescriptors, AMatmulDescriptorGivesBackItsViews) {
  // The addresses are only stored, so they need no device.
  std::array<float, 9> memory{};
  const auto at = [&](int i) { return View<float>::borrow(backend(), &memory[i], 1); };
  const auto product = LtMatmulDescriptor::builder(backend())
                           .bias(at(0))
                           .auxiliary(at(1))
                           .a_scale(at(2))
                           .b_scale(at(3))
                           .c_scale(at(4))
                           .d_scale(at(5))
                           .auxiliary_scale(at(6))
                           .d_amax(at(7))
                           .auxiliary_amax(at(8))
                           .build();
  const std::array views{
      product.bias(),          product.auxiliary(), product.a_scale(),         product.b_scale(),
      product.c_scale(),       product.d_scale(),   product.auxiliary_scale(), product.d_amax(),
      product.auxiliary_amax()};
  for (std::size_t i = 0; i < views.size(); ++i) EXPECT_EQ(views[i].region().address, &memory[i]);
  EXPECT_EQ(product.epilogue(), LtEpilogue::bias);
  EXPECT_EQ(get_attribute<CUBLASLT_MATMUL_DESC_AMAX_D_POINTER>(backend(), product), &memory[7]);

  set_attribute<CUBLASLT_MATMUL_DESC_BIAS_POINTER>(backend(), product, &memory[3]);
  EXPECT_EQ(product.bias().size(), 0);
  set_attribute<CUBLASLT_MATMUL_DESC_BIAS_POINTER>(backend(), product, at(4));
  EXPECT_EQ(product.bias().region().address, &memory[4]);
  EXPECT_REFUSED(LtMatmulDescriptor::builder(backend())
                     .bias(Buffer<float>::allocate(other_than(backend()), 1))
                     .build(),
                 "bias");
}

TEST_P(LtDescriptors, PreferencesAndTransformsReadBackWhatTheyWereGiven) {
  const auto plain = LtMatmulPreference::builder(backend()).build();
  EXPECT_EQ(plain.to_string(), "preference workspace limit 0, alignments [256, 256, 256, 256]");
  EXPECT_FALSE(plain.is_deterministic());
  const auto preference = LtMatmulPreference::builder(backend())
                              .workspace_limit(std::size_t{1} << 33)
                              .deterministic(true)
                              .alignment_a(2)
                              .alignment_b(4)
                              .alignment_c(8)
                              .alignment_d(16)
                              .max_waves(1.5F)
                              .build();
  EXPECT_EQ(preference.workspace_limit(), std::size_t{1} << 33);
  EXPECT_TRUE(preference.is_deterministic());
  EXPECT_EQ((std::array{preference.alignment_a(), preference.alignment_b(),
                        preference.alignment_c(), preference.alignment_d()}),
            (std::array{2, 4, 8, 16}));
  EXPECT_EQ(preference.max_waves(), 1.5F);

  const auto transform = LtTransformDescriptor::builder(backend())
                             .scale_type(DataType::f64)
                             .pointer_mode(LtPointerMode::device)
                             .operation_b(LtOperation::transpose)
                             .build();
  EXPECT_EQ(transform.to_string(), "transform scale f64, pointer mode device, b transpose");
  EXPECT_TRUE(transform.scale_type() == DataType::f64 &&
              transform.pointer_mode() == LtPointerMode::device);
  EXPECT_TRUE(transform.operation_a() == LtOperation::none &&
              transform.operation_b() == LtOperation::transpose);
}

TEST_P(LtDescriptors, AnAlgorithmIsConfiguredByValue) {
  const cublasLtMatmulAlgo_t blank{};
  auto algorithm = set_attribute<CUBLASLT_ALGO_CONFIG_SPLITK_NUM>(backend(), blank, 4);
  algorithm = set_attribute<CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID>(backend(), algorithm, 3);
  EXPECT_EQ(get_attribute<CUBLASLT_ALGO_CONFIG_SPLITK_NUM>(backend(), algorithm), 4);
  EXPECT_EQ(get_attribute<CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID>(backend(), algorithm), 3);
  EXPECT_REFUSED(set_attribute<CUBLASLT_ALGO_CONFIG_ID>(backend(), blank, 1), "");
  EXPECT_REFUSED(get_attribute<CUBLASLT_ALGO_CAP_SPLITK_SUPPORT>(backend(), blank), "");
}

#if CUBLAS_VERSION >= 130100
TEST_P(LtDescriptors, AnEmulationDescriptorNeedsCuda13AndLivesAsLongAsItsProduct) {
  using Emulation = Owned<cublasLtEmulationDesc_t>;
  if (cublas_lt::get_version(backend()) < 130100) {
    EXPECT_EQ(error_of([] { Emulation{backend()}; }).kind(), ErrorKind::unavailable);
    return;
  }
  expect_attributes<cublasLtEmulationDescAttributes_t, cublasLtEmulationDesc_t>(
      backend(), Emulation(backend()), cublas_lt::try_emulation_desc_get_attribute,
      cublas_lt::try_emulation_desc_set_attribute,
      {{0, 4}, {1, 4, 0xFFFF}, {2, 4}, {3, 4}, {4, 4}, {5, 8}});
  const auto product = LtMatmulDescriptor::builder(backend()).build();
  Emulation emulation(backend());
  set_attribute<CUBLASLT_EMULATION_DESC_FIXEDPOINT_MAX_MANTISSA_BIT_COUNT>(backend(), emulation,
                                                                           40);
  float wrong_type = 0;
  EXPECT_REFUSED(set_attribute<CUBLASLT_EMULATION_DESC_FIXEDPOINT_MANTISSA_BIT_COUNT_POINTER>(
                     backend(), emulation, View<float>::borrow(backend(), &wrong_type, 1)),
                 "view", "at least 1 i32");
  set_attribute<CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR>(backend(), product, emulation);
  emulation.close();
  auto* kept = get_attribute<CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR>(backend(), product);
  EXPECT_EQ(
      get_attribute<CUBLASLT_EMULATION_DESC_FIXEDPOINT_MAX_MANTISSA_BIT_COUNT>(backend(), kept),
      40);
}
#endif

TEST_P(LtDescriptors, TheLibraryAnswersWithoutAHandle) {
  EXPECT_EQ(cublas_lt::get_version(backend()) / 10000,
            cublas_lt::get_property(backend(), MAJOR_VERSION));
  EXPECT_GE(cublas_lt::get_cudart_version(backend()), 12000);
  EXPECT_STREQ(cublas_lt::get_status_name(backend(), CUBLAS_STATUS_NOT_SUPPORTED),
               "CUBLAS_STATUS_NOT_SUPPORTED");
  const std::size_t capacity = cublas_lt::heuristics_cache_get_capacity(backend());
  cublas_lt::heuristics_cache_set_capacity(backend(), 5);
  EXPECT_EQ(cublas_lt::heuristics_cache_get_capacity(backend()), 32);
  cublas_lt::heuristics_cache_set_capacity(backend(), capacity);
  EXPECT_TRUE(cublas_lt::try_matrix_layout_destroy(backend(), nullptr).ok());
  EXPECT_REFUSED(cublas_lt::destroy(backend(), nullptr), "");
  std::array<int, 1> ids{};
  const Error error = error_of([&] {
    cublas_lt::matmul_algo_get_ids(backend(), nullptr, CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F,
                                   CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, 1, ids);
  });
  EXPECT_EQ(error.status(), CUBLAS_STATUS_NOT_INITIALIZED);
}

INSTANTIATE_FOR(LtDescriptors, no_device);

class LtWithoutADriver : public BackendTest {};

TEST_P(LtWithoutADriver, TheHandleFailsWithNvidiasStatus) {
  const Error error = error_of([] { CublasLt{backend()}; });
  EXPECT_EQ(error.details().function, "cublasLtCreate");
  EXPECT_EQ(error.details().status_name, "CUBLAS_STATUS_NOT_INITIALIZED");
}

TEST_P(LtWithoutADriver, ExtentsAreReadBackFromNvidiasLayouts) {
  std::array<float, 16> memory{};
  const auto matrix = LtMatrixLayout::builder(backend())
                          .rows(2)
                          .columns(2)
                          .leading_dimension(3)
                          .batch_count(2)
                          .build();
  const auto product = LtMatmulDescriptor::builder(backend()).build();
  const auto d = View<float>::borrow(backend(), memory.data(), 10);
  EXPECT_REFUSED(
      cublas_lt::matmul(backend(), nullptr, product, 1.0F, memory.data(), matrix, memory.data(),
                        matrix, 0.0F, nullptr, matrix, d, matrix, nullptr, nullptr, 0, nullptr),
      "D holds 10 f32", "at least 11 f32");
}

TEST_P(LtWithoutADriver, TheLoggerChecksItsLevel) {
  EXPECT_REFUSED(cublas_lt::logger_set_level(backend(), -1), "level = -1");
}

INSTANTIATE_FOR(LtWithoutADriver, no_driver);

}  // namespace
}  // namespace ferrule::testing
