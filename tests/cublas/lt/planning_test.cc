// How algorithms and workspaces are chosen, on a library that has several and needs a workspace.

#include <ferrule/cublas/lt.h>
#include <ferrule/runtime/buffer.h>

#include <array>
#include <cstdlib>
#include <thread>
#include <vector>

#include "tests/support/heap/heap.h"
#include "tests/support/refusals.h"
#include "tests/support/stand_in.h"
#include "tests/support/stream_hold.h"

#define REFERENCE(function) StandIn::reference<decltype(function)>(#function)

namespace ferrule::testing {
namespace {

using Floats = std::vector<float>;

struct Algorithm {
  std::size_t workspace;
  std::uint32_t alignment;
  std::uint32_t reduction_scheme;
  float milliseconds;
};

// In the order of the heuristic, which is not that of their speed.
constexpr std::array<Algorithm, 4> kAlgorithms{
    {{4096, 16, CUBLASLT_REDUCTION_SCHEME_INPLACE, 3},
     {1024, 16, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 2},
     {512, 16, CUBLASLT_REDUCTION_SCHEME_NONE, 1},
     {0, 4, CUBLASLT_REDUCTION_SCHEME_NONE, 9}}};

struct Seen {
  int searches = 0;
  int allocations = 0;
  int waits = 0;
  std::uint64_t algorithm = 0;
  const void* workspace = nullptr;
  cudaStream_t stream = nullptr;
  int compute_type = 0;
};

thread_local Seen seen;

cublasStatus_t rank(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t,
                    cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                    cublasLtMatmulPreference_t preference, int wanted,
                    cublasLtMatmulHeuristicResult_t* results, int* count) {
  ++seen.searches;
  const Backend plain = Backend::reference();
  const auto limit =
      cublas_lt::get_attribute<CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES>(plain, preference);
  const auto alignment =
      cublas_lt::get_attribute<CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES>(plain, preference);
  const auto schemes =
      cublas_lt::get_attribute<CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK>(plain, preference);
  *count = 0;
  for (std::uint64_t id = 0; id < kAlgorithms.size() && *count < wanted; ++id) {
    const Algorithm& algorithm = kAlgorithms[id];
    if (algorithm.workspace > limit || algorithm.alignment > alignment ||
        (algorithm.reduction_scheme & ~schemes) != 0)
      continue;
    results[(*count)++] = {.algo = {{id}}, .workspaceSize = algorithm.workspace};
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t check(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t,
                     cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                     const cublasLtMatmulAlgo_t* algorithm,
                     cublasLtMatmulHeuristicResult_t* result) {
  ++seen.searches;
  result->workspaceSize = kAlgorithms.at(algorithm->data[0]).workspace;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t multiply(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor, const void* alpha,
                        const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                        cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                        cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                        const cublasLtMatmulAlgo_t* chosen, void* workspace, std::size_t bytes,
                        cudaStream_t stream) {
  static auto* const kReference = REFERENCE(cublasLtMatmul);
  const Algorithm& algorithm = kAlgorithms.at(chosen->data[0]);
  if (bytes < algorithm.workspace || reinterpret_cast<std::uintptr_t>(a) % algorithm.alignment != 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  seen.algorithm = chosen->data[0];
  seen.workspace = workspace;
  seen.stream = stream;
  seen.compute_type =
      cublas_lt::get_attribute<CUBLASLT_MATMUL_DESC_COMPUTE_TYPE>(Backend::reference(), descriptor);
  return kReference(handle, descriptor, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d,
                    d_layout, nullptr, workspace, bytes, stream);
}

cudaError_t elapsed(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  *milliseconds = kAlgorithms.at(seen.algorithm).milliseconds;
  return cudaSuccess;
}

Backend demanding_backend() {
  static const Backend kBackend =
      StandIn::over_reference()
          .with("cublasLtMatmulAlgoGetHeuristic", rank)
          .with("cublasLtMatmulAlgoCheck", check)
          .with("cublasLtMatmul", multiply)
          .with("cudaEventElapsedTime", elapsed)
          .with(
              "cudaMallocAsync",
              +[](void** address, std::size_t bytes, cudaStream_t stream) {
                ++seen.allocations;
                return REFERENCE(cudaMallocAsync)(address, bytes, stream);
              })
          .with(
              "cudaMalloc",
              +[](void** address, std::size_t bytes) {
                ++seen.allocations;
                return REFERENCE(cudaMalloc)(address, bytes);
              })
          .with(
              "cudaStreamSynchronize",
              +[](cudaStream_t stream) {
                ++seen.waits;
                return REFERENCE(cudaStreamSynchronize)(stream);
              })
          .with(
              "cudaEventSynchronize",
              +[](cudaEvent_t event) {
                ++seen.waits;
                return REFERENCE(cudaEventSynchronize)(event);
              })
          .with(
              "cudaDeviceSynchronize",
              +[] {
                ++seen.waits;
                return REFERENCE(cudaDeviceSynchronize)();
              })
          .backend();
  return kBackend;
}

class LtPlanning : public ::testing::Test {
 protected:
  LtPlanning() { seen = {}; }

  [[nodiscard]] Buffer<float> floats(const Floats& values) const {
    return Buffer<float>::copy_of(backend, values);
  }
  static MatrixView square(const AnyView& memory) { return memory.column_major(2, 2); }
  std::uint64_t chosen(const LtMatmulOptions& options = {}) {
    lt.matmul(square(a), square(b), square(d), options);
    return seen.algorithm;
  }
  PreparedMatmul prepared(const LtMatmulOptions& options = {}) {
    return lt.prepare_matmul(square(a), square(b), square(d), options);
  }

  Backend backend = demanding_backend();
  CublasLt lt{backend};
  Buffer<float> a = floats({1, 0, 0, 1});
  Buffer<float> b = floats({1, 2, 3, 4});
  Buffer<float> d = floats({0, 0, 0, 0});
  Stream first{backend, {.non_blocking = true}};
  Stream second{backend, {.non_blocking = true}};
};

TEST_F(LtPlanning, OneSearchAndOneWorkspaceServeEveryLikeProduct) {
  EXPECT_EQ(chosen(), 0);
  const auto before = heap_allocations();
  chosen({.alpha = 2});
  EXPECT_EQ(heap_allocations(), before);
  lt.matmul(square(b), square(a), square(d), {.beta = 1});
  EXPECT_EQ(seen.searches, 1);
  EXPECT_EQ(seen.allocations, 1);
  EXPECT_EQ(d.to_host(), (Floats{3, 6, 9, 12}));

  lt.set_stream(first);
  chosen();
  EXPECT_EQ(seen.stream, first.get());
  EXPECT_EQ(seen.searches, 1);
  EXPECT_EQ(seen.allocations, 2);
}

TEST_F(LtPlanning, OptionsNarrowTheChoice) {
  EXPECT_EQ(chosen({.deterministic = true}), 1);
  EXPECT_EQ(chosen({.workspace_limit = 1023}), 2);
  EXPECT_EQ(chosen({.workspace_limit = 0}), 3);
  EXPECT_EQ(seen.compute_type, CUBLAS_COMPUTE_32F);
  chosen({.allow_tf32 = true});
  EXPECT_EQ(seen.compute_type, CUBLAS_COMPUTE_32F_FAST_TF32);

  const auto workspace = Buffer<float>::allocate(backend, 256);
  EXPECT_EQ(chosen({.workspace = workspace}), 1);
  EXPECT_EQ(seen.workspace, workspace.data());

  // Partial sums in an f16 output would lose the precision of the compute type.
  const auto half = [&] {
    return square(Buffer<float>::zeros(backend, 2).reinterpreted(DataType::f16));
  };
  lt.matmul(half(), half(), half());
  EXPECT_EQ(seen.algorithm, 1);
  const MatrixView odd =
      square(Buffer<float>::zeros(backend, 3).reinterpreted(DataType::f16).subview(1, 4));
  EXPECT_REFUSED(lt.matmul(odd, half(), half()), "options allow no algorithm");
}

TEST_F(LtPlanning, ACachedAlgorithmIsNotGivenMemoryThatIsLessAligned) {
  const auto shifted = floats({9, 1, 0, 0, 1}).subview(1, 4);
  EXPECT_EQ(chosen(), 0);
  lt.matmul(square(shifted), square(b), square(d));
  EXPECT_EQ(seen.algorithm, 3);
  // With a row-major output, b is the library's A.
  lt.matmul(square(b), square(shifted), d.row_major(2, 2));
  EXPECT_EQ(seen.algorithm, 3);
  EXPECT_EQ(d.to_host(), (Floats{1, 3, 2, 4}));
  EXPECT_REFUSED(prepared().run(first, shifted, b, d), "a is aligned to 4 bytes", "at least 16");
}

TEST_F(LtPlanning, AMeasuredSearchFindsTheFastestAndLeavesTheOutputAlone) {
  d.copy_from_host({10, 10, 10, 10});
  EXPECT_EQ(chosen({.beta = 1, .search = AlgorithmSearch::measured}), 2);
  EXPECT_EQ(d.to_host(), (Floats{11, 12, 13, 14}));
  seen = {};
  EXPECT_EQ(chosen({.search = AlgorithmSearch::measured}), 2);
  EXPECT_EQ(seen.searches + seen.waits, 0);
}

TEST_F(LtPlanning, TheCheckedCallRefusesAWorkspaceThatTheAlgorithmWouldOverrun) {
  const auto layout = LtMatrixLayout::of(square(a));
  const auto descriptor = LtMatmulDescriptor::builder(backend).build();
  const auto workspace = Buffer<std::byte>::allocate(backend, 1024);
  const cublasLtMatmulAlgo_t algorithm{{1}};
  const auto call = [&](const Pointer<void>& memory, std::size_t size) {
    cublas_lt::matmul(backend, lt, descriptor, 1.0F, a, layout, b, layout, 0.0F, d, layout, d,
                      layout, &algorithm, memory, size, nullptr);
  };
  EXPECT_EXTENT("lt_workspace_view", "workspaceSizeInBytes", 1024, call(workspace, size));
  EXPECT_REFUSED(call(workspace.data(), 1000), "workspaceSizeInBytes is 1000", "at least 1024");
  EXPECT_REFUSED(call(workspace.data() + 8, 1000), "workspace is 8 bytes past");
}

TEST_F(LtPlanning, APreparedProductNeverAllocatesSearchesOrWaits) {
  const PreparedMatmul product = prepared({.bias = floats({0, 0})});
  EXPECT_EQ(
      product.to_string(),
      "prepared matmul of 2 x 2 f32 by 2 x 2 f32 into 2 x 2 f32, with 4096 bytes of workspace");
  lt.close();
  const auto other_a = floats({2, 0, 0, 2});
  const auto other_d = floats({0, 0, 0, 0});
  const PreparedMatmulOptions other_bias{.bias = floats({10, 20})};
  seen = {};
  product.run(first, a, b, d);
  product.run(second, other_a, b, other_d, other_bias);
  EXPECT_EQ(seen.stream, second.get());
  // By now the table is filled, and the memory knows its streams.
  const auto before = heap_allocations();
  product.run(first, a, b, d);
  product.run(second, other_a, b, other_d, other_bias);
  EXPECT_EQ(heap_allocations(), before);
  EXPECT_EQ(seen.searches + seen.allocations + seen.waits, 0);
  EXPECT_EQ(d.to_host(), (Floats{1, 2, 3, 4}));
  EXPECT_EQ(other_d.to_host(), (Floats{12, 24, 16, 28}));
}

TEST_F(LtPlanning, RunsThatShareAWorkspaceTakeTurnsAndOthersDoNot) {
  const PreparedMatmul product = prepared();
  const auto other_d = floats({0, 0, 0, 0});
  const auto workspace = Buffer<std::byte>::allocate(backend, product.workspace_bytes());
  StreamHold hold(first);
  product.run(first, a, b, d);
  product.run(second, a, b, other_d, {.workspace = workspace});
  EXPECT_EQ(seen.workspace, workspace.data());
  second.synchronize();
  product.run(second, b, b, other_d);
  EXPECT_FALSE(second.is_idle());
  EXPECT_TRUE(hold.release());
  EXPECT_EQ(other_d.to_host(), (Floats{7, 10, 15, 22}));
}

TEST_F(LtPlanning, ThreadsShareAPreparedProduct) {
  const PreparedMatmul product = prepared({.beta = 1, .bias = floats({0, 0})});
  const auto work = [&](const Stream& stream, float bias) {
    const auto sum = floats({0, 0, 0, 0});
    const PreparedMatmulOptions options{.bias = floats({bias, bias})};
    for (int i = 0; i < 100; ++i) product.run(stream, a, b, sum, options);
    EXPECT_EQ(sum.to_host()[0], 100 * (1 + bias));
  };
  std::thread other([&] { work(first, 1); });
  work(second, 2);
  other.join();
}

TEST_F(LtPlanning, ACapturedRunOutlivesAllThatMadeIt) {
  PreparedMatmul product = prepared({.beta = 1, .bias = floats({10, 20})});
  product.run(second, a, b, d);
  second.synchronize();
  const CapturedGraph graph = first.capture([&] { product.run(first, a, b, d); });
  lt.set_stream(first);
  EXPECT_REFUSED(first.capture([&] { chosen(); }), "the stream is being captured",
                 "a PreparedMatmul");
  product.close();
  lt.close();
  a.close();
  graph.launch(second);
  graph.launch(second);
  EXPECT_EQ(d.to_host(), (Floats{33, 66, 39, 72}));
}

TEST_F(LtPlanning, ARunIsCheckedAgainstWhatWasPrepared) {
  PreparedMatmul product = prepared();
  EXPECT_REFUSED(product.run(first, a.subview(0, 3), b, d), "a holds 3 elements",
                 "at least 4, for 2 x 2 f32");
  EXPECT_REFUSED(product.run(first, a, Buffer<double>::zeros(backend, 4), d), "b has type f64");
  EXPECT_REFUSED(product.run(first, a, b, b), "d overlaps b");
  EXPECT_REFUSED(product.run(first, a, b, d, d, {}), "c is given");
  EXPECT_REFUSED(product.run(first, a, b, d, {.bias = a.subview(0, 2)}), "options.bias is set");
  EXPECT_REFUSED(product.run(first, a, b, d, {.workspace = floats({0})}),
                 "options.workspace holds 4 bytes", "at least 4096");
  const PreparedMatmul with_c =
      lt.prepare_matmul(square(a), square(b), square(a), square(d), {.beta = 1});
  with_c.run(first, a, b, b, d, {});
  EXPECT_EQ(d.to_host(), (Floats{2, 4, 6, 8}));
  product.close();
  EXPECT_REFUSED(product.run(first, a, b, d), "the prepared matmul ");
}

TEST_F(LtPlanning, ABorrowedHandleStaysItsMakers) {
  CublasLt(backend, lt.get(), Ownership::borrowed).matmul(square(a), square(b), square(d));
  chosen({.beta = 1});
  EXPECT_EQ(d.to_host(), (Floats{2, 4, 6, 8}));
}

}  // namespace
}  // namespace ferrule::testing
