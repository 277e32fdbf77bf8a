#include <ferrule/runtime/logging.h>

#include <string>

#include "tests/cublas/calls/fixture.h"

namespace ferrule::testing::blas_calls {
namespace {

class BlasCallRefusals : public Fixture {
 protected:
  AnyView a = zeros(64);
  AnyView b = zeros(64);
  AnyView c = zeros(64);
  AnyView t = table({a});
  AnyView ints = zeros(64, DataType::i32);
};

TEST_P(BlasCallRefusals, Level2NamesTheArgumentAtFault) {
  EXPECT_REFUSED(cublas::sgemv_64(on, h, kT, 3, 2, 1.0F, a, 2, b, 1, 0.0F, c, 1), "lda is 2",
                 "at least 3, from m 3");
  EXPECT_REFUSED(cublas::sgbmv(on, h, kN, 3, 3, 1, 2, 1.0F, a, 3, b, 1, 0.0F, c, 1), "lda is 3",
                 "at least 4, from kl 1 and ku 2");
  EXPECT_REFUSED(cublas::sgbmv(on, h, kN, 3, 3, 1, -1, 1.0F, a, 3, b, 1, 0.0F, c, 1), "ku is -1");
  EXPECT_REFUSED(cublas::ssymv(on, h, kLower, 3, 1.0F, a, 3, b, 1, 0.0F, c, 0), "incy is 0");
  EXPECT_REFUSED(cublas::ssbmv(on, h, kLower, 3, 2, 1.0F, a, 2, b, 1, 0.0F, c, 1), "lda is 2",
                 "at least 3, from k 2");
  EXPECT_REFUSED(cublas::sspmv(on, h, kLower, 3, 1.0F, a, b, 0, 0.0F, c, 1), "incx is 0");
  EXPECT_REFUSED(cublas::strsv(on, h, kLower, kN, kNonUnit, 3, a, 2, b, 1), "lda is 2",
                 "at least 3, from n 3");
  EXPECT_REFUSED(cublas::stbmv(on, h, kLower, kN, kNonUnit, 3, -1, a, 2, b, 1), "k is -1");
  EXPECT_REFUSED(cublas::stpmv(on, h, CUBLAS_FILL_MODE_FULL, kN, kNonUnit, 3, a, b, 1), "uplo is 2",
                 "CUBLAS_FILL_MODE_LOWER or");
  EXPECT_REFUSED(cublas::sger(on, h, 2, 3, 1.0F, b, 1, c, 0, a, 2), "incy is 0");
  EXPECT_REFUSED(cublas::ssyr(on, h, kUpper, 3, 1.0F, b, 1, a, 2), "lda is 2");
  EXPECT_REFUSED(cublas::sspr(on, h, kUpper, -1, 1.0F, b, 1, a), "n is -1");
  EXPECT_REFUSED(cublas::ssyr2(on, h, kUpper, 3, 1.0F, b, 1, c, 0, a, 3), "incy is 0");
  EXPECT_REFUSED(cublas::sspr2(on, h, kUpper, 3, 1.0F, b, 0, c, 1, a), "incx is 0");
  EXPECT_REFUSED(cublas::sgemv_batched(on, h, kN, 2, 3, 1.0F, t, 2, t, 1, 0.0F, t, 1, -1),
                 "batchCount is -1");
}

TEST_P(BlasCallRefusals, Level3NamesTheArgumentAtFault) {
  EXPECT_REFUSED(cublas::sgemm(on, h, kN, CUBLAS_OP_CONJG, 2, 3, 4, 1.0F, a, 2, b, 4, 0.0F, c, 2),
                 "transb is 3");
  EXPECT_REFUSED(cublas::sgemm_strided_batched(on, h, kN, kT, 2, 3, 4, 1.0F, a, 2, 0, b, 2, 0, 0.0F,
                                               c, 2, 6, 2),
                 "ldb is 2", "at least 3, from n 3");
  EXPECT_REFUSED(
      cublas::sgemm_grouped_batched(on, h, {kN, kT}, {kN, kN}, {2, 2}, {2, 2}, {3, 3}, {1, 1}, t,
                                    {2, 2}, t, {3, 3}, {0, 0}, t, {2, 2}, 2, {0, 1}),
      "lda_array is 2 in group 1", "at least 3, from k_array 3");
  EXPECT_REFUSED(cublas::ssymm(on, h, kRight, kLower, 2, 3, 1.0F, a, 2, b, 2, 0.0F, c, 2),
                 "lda is 2", "at least 3, from n 3");
  EXPECT_REFUSED(cublas::ssyrk(on, h, kLower, kT, 2, 3, 1.0F, a, 2, 0.0F, c, 2), "lda is 2",
                 "at least 3, from k 3");
  EXPECT_REFUSED(cublas::ssyrkx(on, h, kLower, kN, 3, 2, 1.0F, a, 3, b, 2, 0.0F, c, 3), "ldb is 2",
                 "at least 3, from n 3");
  EXPECT_REFUSED(cublas::strmm(on, h, kLeft, kLower, kN, kNonUnit, 2, 3, 1.0F, a, 2, b, 2, c, 1),
                 "ldc is 1");
  EXPECT_REFUSED(cublas::strsm(on, h, kLeft, kLower, kN, kNonUnit, 2, 3, 1.0F, a, 2, b, 1),
                 "ldb is 1");
}

TEST_P(BlasCallRefusals, ExtensionsNameTheArgumentAtFault) {
  Floats host(9);
  EXPECT_REFUSED(cublas::sgeam(on, h, kN, kT, 2, 3, 1.0F, a, 2, 1.0F, b, 2, c, 2), "ldb is 2",
                 "at least 3, from n 3");
  EXPECT_REFUSED(cublas::sdgmm(on, h, kLeft, 2, 3, a, 2, b, 1, c, 1), "ldc is 1");
  EXPECT_REFUSED(cublas::stpttr(on, h, kLower, 3, b, a, 2), "lda is 2");
  EXPECT_REFUSED(cublas::sgetrf_batched(on, h, 3, t, 3, ints, ints, -1), "batchSize is -1");
  EXPECT_REFUSED(cublas::sgetri_batched(on, h, 3, t, 3, nullptr, t, 2, ints, 1), "ldc is 2");
  EXPECT_REFUSED(cublas::smatinv_batched(on, h, 33, t, 33, t, 33, ints, 1), "n is 33",
                 "at most 32");
  EXPECT_REFUSED(cublas::sgetrs_batched(on, h, kN, 3, 1, t, 3, nullptr, t, 2, 1), "ldb is 2");
  EXPECT_REFUSED(cublas::sgeqrf_batched(on, h, 3, 2, t, 2, t, 1), "lda is 2");
  EXPECT_REFUSED(cublas::set_vector(on, 3, 4, host, 1, a, 0), "incy is 0", "at least 1");
  EXPECT_REFUSED(cublas::get_matrix(on, 3, 2, 0, a, 3, host, 3), "elemSize is 0");
  EXPECT_REFUSED(cublas::set_workspace(on, h, a.subview(1, 8), 32), "workspace is misaligned");
  EXPECT_REFUSED(cublas::set_sm_count_target(on, h, -1), "smCountTarget is -1");
}

TEST_P(BlasCallRefusals, WhatIsNotSupportedNamesItsArgumentToo) {
  const AnyView any = zeros(512, DataType::untyped);
  const auto expect_unsupported = [](const Status& status, const char* argument) {
    const Error error = error_of([&] { status.check(); });
    EXPECT_EQ(error.kind(), ErrorKind::not_supported) << error.what();
    EXPECT_EQ(error.details().argument_name, argument) << error.what();
  };
  const auto gemm = [&](cudaDataType left, cudaDataType right, cudaDataType result) {
    return cublas::try_gemm_ex(on, h, kN, kN, 4, 4, 4, 1.0F, any, left, 4, any, right, 4, 0.0F, any,
                               result, 4, kCompute32, kAlgo);
  };
  expect_unsupported(gemm(kF16, kF32, kF32), "Btype");
  expect_unsupported(gemm(kF32, kF32, kF16), "Ctype");
  expect_unsupported(gemm(kF64, kF64, kF64), "computeType");
  expect_unsupported(cublas::try_axpy_ex(on, h, 2, 1.0F, kF32, any, kF16, 1, any, kF32, 1, kF32),
                     "yType");
  expect_unsupported(cublas::try_sgels_batched(on, h, kN, 2, 3, 1, t, 3, t, 3, nullptr, 1), "m");
}

TEST_P(BlasCallRefusals, ScalarsHaveTheTypeOfTheComputation) {
  const AnyView any = zeros(64, DataType::untyped);
  const AnyView result = zeros(64, DataType::untyped);
  const auto gemm = [&](const Scalar<void>& alpha, cudaDataType type, cublasComputeType_t compute) {
    cublas::gemm_ex(on, h, kN, kN, 1, 1, 1, alpha, any, type, 1, any, type, 1, alpha, result, type,
                    1, compute, kAlgo);
  };
  EXPECT_REFUSED(gemm(1.0, kF32, kCompute32), "alpha has type f64", "f32");
  EXPECT_REFUSED(gemm(1.0F, kF16, CUBLAS_COMPUTE_16F), "alpha has type f32", "f16");
  EXPECT_REFUSED(gemm(1.0F, kC32, CUBLAS_COMPUTE_32F_FAST_TF32), "alpha has type f32", "c32");
  EXPECT_REFUSED(gemm(1.0F, CUDA_R_32I, CUBLAS_COMPUTE_32I), "alpha has type f32", "i32");
  EXPECT_NO_THROW(gemm(1.0F, kF16, kCompute32));
}

TEST_P(BlasCallRefusals, ResultsFollowThePointerMode) {
  const auto x = floats({3, 4});
  const auto result = floats({0});
  Floats parameters(5);
  EXPECT_EQ(cublas::sdot(on, h, 2, x, 1, x, 1), 25);
  EXPECT_REFUSED(cublas::sdot(on, h, 2, x, 1, x, 1, result), "result is in device memory");
  cublas::set_pointer_mode(on, h, CUBLAS_POINTER_MODE_DEVICE);
  EXPECT_REFUSED(cublas::sdot(on, h, 2, x, 1, x, 1), "result is in host memory");
  EXPECT_REFUSED(cublas::srotm(on, h, 2, a, 1, b, 1, parameters), "param is in host memory");
  cublas::sasum(on, h, 2, x, 1, result);
  EXPECT_EQ(result.to_host(), Floats{7});
}

TEST_P(BlasCallRefusals, ExtentsDoNotWrap) {
  constexpr std::int64_t kHalf = std::int64_t{1} << 32;
  Floats host(4);
  EXPECT_REFUSED(cublas::stpmv(on, h, kLower, kN, kNonUnit, 65536, a, b, 1), "AP holds 64");
  EXPECT_REFUSED(cublas::stpmv_64(on, h, kLower, kN, kNonUnit, INT64_MAX, a, b, 1), "AP holds 64",
                 "at least 2^64 bytes");
  EXPECT_REFUSED(cublas::stbmv_64(on, h, kLower, kN, kNonUnit, kHalf + 1, 0, a, kHalf, b, 1),
                 "A holds 64");
  EXPECT_REFUSED(cublas::sgemm_strided_batched(on, h, kN, kN, 1, 1, 1, 1.0F, a, 1, 0, b, 1, 0, 0.0F,
                                               c, 1, INT64_MAX / 2 + 1, 5),
                 "C holds 64");
  EXPECT_REFUSED(cublas::sgetrf_batched(on, h, 65536, static_cast<float**>(t.region().address),
                                        65536, ints, ints, 65536),
                 "P holds 64");
  EXPECT_REFUSED(cublas::set_vector_64(on, kHalf, kHalf, host, 1, a, 1), "x holds 4");
}

TEST_P(BlasCallRefusals, WhatIsNotTouchedMayBeNull) {
  const float zero = 0;
  const AnyView complexes = zeros(4, DataType::c32);
  const AnyView halves = zeros(4, DataType::f16);
  EXPECT_NO_THROW(cublas::sgemm(on, h, kN, kN, 2, 2, 0, 1.0F, nullptr, 2, nullptr, 1, 0.0F, c, 2));
  EXPECT_NO_THROW(cublas::sgemm(on, h, kN, kN, 2, 2, 2, &zero, nullptr, 2, nullptr, 2, 0.0F, c, 2));
  EXPECT_NO_THROW(cublas::cgemm(on, h, kN, kN, 2, 2, 2, cuComplex{0, -0.0F}, nullptr, 2, nullptr, 2,
                                kZero, complexes, 2));
  EXPECT_NO_THROW(cublas::hgemm(on, h, kN, kN, 2, 2, 2, __half(0.0F), nullptr, 2, nullptr, 2,
                                __half(0.0F), halves, 2));
  EXPECT_NO_THROW(cublas::gemm_ex(on, h, kN, kN, 2, 2, 2, 0.0F, nullptr, kF16, 2, nullptr, kF16, 2,
                                  0.0F, c, kF32, 2, kCompute32, kAlgo));
  EXPECT_NO_THROW(cublas::sgemm_batched(on, h, kN, kN, 2, 2, 2, 1.0F, nullptr, 2, nullptr, 2, 0.0F,
                                        nullptr, 2, 0));
  EXPECT_NO_THROW(cublas::sgeam(on, h, kT, kN, 2, 2, 1.0F, a, 2, 0.0F, nullptr, 2, c, 2));
  EXPECT_NO_THROW(
      cublas::strsm(on, h, kLeft, kLower, kN, kNonUnit, 2, 0, 1.0F, nullptr, 2, nullptr, 2));
  EXPECT_NO_THROW(cublas::sger(on, h, 0, 2, 1.0F, nullptr, 1, nullptr, 1, nullptr, 1));
  EXPECT_EQ(cublas::sdot(on, h, 0, nullptr, 1, nullptr, 1), 0);
  EXPECT_EQ(cublas::isamax(on, h, 5, nullptr, 0), 0);
  EXPECT_REFUSED(cublas::cgemm(on, h, kN, kN, 2, 2, 2, cuComplex{0, 1}, nullptr, 2, nullptr, 2,
                               kZero, complexes, 2),
                 "A is null");
}

TEST_P(BlasCallRefusals, ANegativeStrideNeedsARawPointer) {
  const auto x = floats({2, 3});
  const auto y = floats({0, 0});
  const auto square = [&](const Pointer<const float>& last, int count) {
    cublas::sgemm_strided_batched(on, h, kN, kN, 1, 1, 1, 1.0F, last, 1, -1, x, 1, 0, 0.0F, y, 1, 1,
                                  count);
  };
  EXPECT_REFUSED(square(x.subview(1, 1), 2), "A has nothing before its first element");
  EXPECT_NO_THROW(square(x, 1));
  square(x.data() + 1, 2);
  EXPECT_EQ(y.to_host(), (Floats{6, 4}));
}

INSTANTIATE_FOR_EVERY_BACKEND(BlasCallRefusals);

using BlasCpuRefusals = Fixture;

TEST_P(BlasCpuRefusals, TheExCallsTakeOnlyWhatTheManualLists) {
  const AnyView memory = zeros(256, DataType::untyped);
  char* const p = static_cast<char*>(memory.region().address);
  const std::array<double, 2> scalar{1, 0};
  const void* const one = scalar.data();
  const auto status_of = [](const Status& status) {
    return status.ok() ? CUBLAS_STATUS_SUCCESS : status.error()->status();
  };
  const auto gemm = [&](cublasHandle_t handle, int m, void* a, cudaDataType from, cudaDataType to,
                        cublasComputeType_t compute, int algo = kAlgo) {
    return status_of(cublas::try_gemm_ex(on, handle, kT, kN, m, 1, 4, one, a, from, 4, p, from, 4,
                                         one, p + 128, to, 1, compute,
                                         static_cast<cublasGemmAlgo_t>(algo)));
  };
  constexpr auto kLacking = CUBLAS_STATUS_NOT_SUPPORTED;
  constexpr auto kFast = CUBLAS_COMPUTE_32F_FAST_16F;
  EXPECT_EQ(gemm(h.get(), 1, p, kF32, kF32, kFast), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(gemm(h.get(), 1, p, kF16, kF32, kFast), kLacking);
  EXPECT_EQ(gemm(h.get(), 1, p + 4, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I),
            CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(gemm(h.get(), 1, p + 1, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I), kLacking);
  EXPECT_EQ(gemm(h.get(), 1, p, kF32, kF32, kCompute32, 50), CUBLAS_STATUS_INVALID_VALUE);
  // The handle comes before the types, and they before the sizes.
  EXPECT_EQ(gemm(nullptr, -1, p, kF64, kF32, kCompute32), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(gemm(h.get(), -1, p, kF64, kF32, kCompute32), kLacking);
  EXPECT_EQ(status_of(cublas::try_scal_ex(on, nullptr, 1, one, kF16, p, kF16, 1, kF16)),
            CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(status_of(cublas::try_scal_ex(on, h, 1, one, kF16, p, kF16, 1, kF16)), kLacking);
  EXPECT_EQ(status_of(cublas::try_scal_ex(on, h, 1, one, kF32, p, kC32, 1, kF32)), kLacking);
  EXPECT_EQ(status_of(cublas::try_iamax_ex(on, h, 1, p, CUDA_R_32I, 1)), kLacking);
}

TEST_P(BlasCpuRefusals, NoGroupIsBegunUnlessAllAreSound) {
  const auto x = floats({2});
  const auto y = floats({1});
  const auto inputs = table({x, x});
  const auto outputs = table({y, AnyView()});
  // Work that is held reports its fault when it is waited for.
  const Error error = error_of([&] {
    cublas::sgemm_grouped_batched(on, h, {kN, kN}, {kN, kN}, {1, 1}, {1, 1}, {1, 1}, {1, 1}, inputs,
                                  {1, 1}, inputs, {1, 1}, {0, 0}, outputs, {1, 1}, 2, {1, 1});
    on.synchronize();
  });
  EXPECT_EQ(error.details().library_message, "C[0] is null");
  EXPECT_EQ(y.to_host(), Floats{1});
}

TEST(BlasStrictRefusals, AScalarMustBeWhereThePointerModeSays) {
  const Backend on = Backend::reference({.strict = true});
  const Owned<cublasHandle_t> h(on);
  const auto x = Buffer<float>::copy_of(on, {2});
  const auto says = [](const Status& status, const char* words) {
    return !status.ok() &&
           status.error()->details().library_message.find(words) != std::string::npos;
  };
  EXPECT_TRUE(says(cublas::try_sgemm(on, h, kN, kN, 1, 1, 1, 1.0F, x, 1, x, 1, x.data(), x, 1),
                   "beta is a device pointer"));
  EXPECT_TRUE(says(cublas::try_snrm2(on, h, 1, x, 1, x.data()), "result is a device pointer"));
  cublas::set_pointer_mode(on, h, CUBLAS_POINTER_MODE_DEVICE);
  const float on_host = 3;
  EXPECT_TRUE(says(cublas::try_sscal(on, h, 1, &on_host, x, 1), "alpha is a host pointer"));
  EXPECT_EQ(x.to_host(), Floats{2});
}

INSTANTIATE_FOR(BlasCpuRefusals, cpu_backend);

using BlasCallEffects = Fixture;

TEST_P(BlasCallEffects, AHandleKeepsItsWorkspaceUntilItGetsAnother) {
  const AnyView memory = zeros(4096, DataType::untyped);
  bool is_freed = false;
  auto workspace = Buffer<std::byte>::adopt(on, static_cast<std::byte*>(memory.region().address),
                                            4096, [&](void* /*address*/) { is_freed = true; });
  cublas::set_workspace(on, h, workspace, 4096);
  workspace.close();
  EXPECT_FALSE(is_freed);
  cublas::set_workspace(on, h, nullptr, 0);
  EXPECT_TRUE(is_freed);
}

TEST_P(BlasCallEffects, SettingsAreReadBack) {
  EXPECT_EQ(cublas::get_atomics_mode(on, h), CUBLAS_ATOMICS_NOT_ALLOWED);
  cublas::set_atomics_mode(on, h, CUBLAS_ATOMICS_ALLOWED);
  EXPECT_EQ(cublas::get_atomics_mode(on, h), CUBLAS_ATOMICS_ALLOWED);
  cublas::set_sm_count_target(on, h, 2);
  EXPECT_EQ(cublas::get_sm_count_target(on, h), 2);
}

TEST_P(BlasCallEffects, CopiesAreTracedWithoutTheirGaps) {
  Floats host(16);
  const AnyView device = zeros(16);
  std::vector<std::string> lines;
  set_log_sink([&](LogLevel /*level*/, std::string_view line) {
    lines.emplace_back(line.substr(0, line.find(" on ")));
  });
  const Trace before = on.trace();
  on.set_trace({.copies = true});
  EXPECT_NO_THROW(cublas::set_vector(on, 3, 4, host, 2, device, 3));
  EXPECT_NO_THROW(cublas::get_matrix(on, 2, 3, 4, device, 5, host, 6));
  on.set_trace(before);
  set_log_sink(nullptr);
  EXPECT_EQ(lines,
            (std::vector<std::string>{"copy of 12 bytes, host to device, by cublasSetVector",
                                      "copy of 24 bytes, device to host, by cublasGetMatrix"}));
}

INSTANTIATE_FOR_EVERY_BACKEND(BlasCallEffects);

using BlasWithoutADriver = BackendTest;

TEST_P(BlasWithoutADriver, AHandleCannotBeMade) {
  const Error error = error_of([] { cublas::create(backend()); });
  EXPECT_EQ(error.details().status_name, "CUBLAS_STATUS_NOT_INITIALIZED");
}

TEST_P(BlasWithoutADriver, AnXtHandleHoldsItsSettings) {
  const Owned<cublasXtHandle_t> xt(backend());
  cublas_xt::set_block_dim(backend(), xt, 96);
  EXPECT_EQ(cublas_xt::get_block_dim(backend(), xt), 96);
  EXPECT_REFUSED(cublas_xt::set_block_dim(backend(), xt, 0), "blockDim is 0");
  cublas_xt::set_pinning_mem_mode(backend(), xt, CUBLASXT_PINNING_ENABLED);
  EXPECT_EQ(cublas_xt::get_pinning_mem_mode(backend(), xt), CUBLASXT_PINNING_ENABLED);
}

TEST_P(BlasWithoutADriver, VersionsAgree) {
  const int major = cublas::get_property(backend(), MAJOR_VERSION);
  EXPECT_EQ(cublas::get_version(backend(), nullptr) / 10000, major);
  EXPECT_EQ(cublas::get_cudart_version(backend()) / 1000, major);
}

TEST_P(BlasWithoutADriver, ANullHandleIsRefusedBeforeTheOtherArguments) {
  const Error error = error_of([] {
    cublas::sgemm(backend(), nullptr, kN, kN, -1, 0, 0, 1.0F, nullptr, 1, nullptr, 1, 0.0F, nullptr,
                  1);
  });
  EXPECT_EQ(error.status(), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(error.details().argument_name, "");
}

TEST_P(BlasWithoutADriver, CopiesCheckTheirArgumentsFirst) {
  Floats host(9);
  float* device = host.data();
  EXPECT_REFUSED(cublas::set_vector(backend(), 3, 4, host, 0, device, 1), "incx is 0");
  EXPECT_REFUSED(cublas::get_vector(backend(), 3, 0, device, 1, host, 1), "elemSize is 0");
  EXPECT_REFUSED(cublas::set_matrix(backend(), -1, 2, 4, host, 1, device, 1), "rows is -1");
  EXPECT_NO_THROW(cublas::set_matrix(backend(), 0, 2, 4, nullptr, 1, nullptr, 1));
}

TEST_P(BlasWithoutADriver, TheLoggersCallbackIsReadBack) {
  const cublasLogCallback callback = [](const char* /*message*/) {};
  cublas::set_logger_callback(backend(), callback);
  const cublasLogCallback found = cublas::get_logger_callback(backend());
  cublas::set_logger_callback(backend(), nullptr);
  EXPECT_EQ(found, callback);
}

INSTANTIATE_FOR(BlasWithoutADriver, no_driver);

}  // namespace
}  // namespace ferrule::testing::blas_calls
