// The handle's settings, the lifetime of what it uses, and what its methods refuse.

#include <ferrule/runtime/captured_graph.h>

#include <set>

#include "tests/cublas/operands.h"
#include "tests/support/refusals.h"
#include "tests/support/stand_in.h"
#include "tests/support/stream_hold.h"

namespace ferrule::testing::dense {
namespace {

using Floats = std::vector<float>;

class BlasHandle : public BlasTest {
 protected:
  static Buffer<float> ones(std::size_t size) {
    return Buffer<float>::copy_of(backend(), Floats(size, 1));
  }
  static AnyView zeros(DataType type, std::size_t size) {
    return Buffer<std::byte>::zeros(backend(), size * size_of(type)).reinterpreted(type);
  }
};

TEST_P(BlasHandle, TheManualsExample) {
  const auto a = Buffer<double>::copy_of(backend(), {1, 2, 3, 4, 5, 6});
  const auto c = Buffer<double>::zeros(backend(), 4);
  const auto x = Buffer<double>::copy_of(backend(), {3, 0});
  const auto length = Buffer<double>::allocate(backend(), 1);

  const auto gram = TriangleView::lower(c.row_major(2, 2));
  blas.syrk(a.row_major(2, 3), gram, {.alpha = 0.5});  // The lower half of a * transpose(a) / 2.
  blas.trmv(gram.transposed(), x);                     // Now as an upper triangular matrix.
  blas.nrm2(x, length);                                // Stays on the device.
  const double sum = blas.asum(x);                     // Waits.

  EXPECT_EQ(c.to_host(), (Values{7, 0, 16, 38.5}));
  EXPECT_TRUE(are_close({length.to_host()[0], sum}, {21, 21}, 1e-14));
}

TEST_P(BlasHandle, AForeignHandleKeepsItsModesAndGetsItsStreamBack) {
  const Stream theirs(backend());
  cublasHandle_t raw = cublas::create(backend());
  cublas::set_stream(backend(), raw, theirs);
  cublas::set_pointer_mode(backend(), raw, CUBLAS_POINTER_MODE_DEVICE);
  cublas::set_math_mode(backend(), raw, CUBLAS_TF32_TENSOR_OP_MATH);
  const auto x = ones(4);
  {
    Cublas borrowed(backend(), raw, Ownership::borrowed);
    borrowed.scal(3, x);
    EXPECT_EQ(x.to_host(), Floats(4, 3));
    borrowed.set_stream(Stream(backend()));
    EXPECT_EQ(borrowed.dot(x, x), 36);
    EXPECT_REFUSED(borrowed.scal({0, 1}, x), "alpha has an imaginary part");
  }
  EXPECT_EQ(cublas::get_stream(backend(), raw), theirs.get());
  EXPECT_EQ(cublas::get_pointer_mode(backend(), raw), CUBLAS_POINTER_MODE_DEVICE);
  EXPECT_EQ(cublas::get_math_mode(backend(), raw), CUBLAS_TF32_TENSOR_OP_MATH);
  Cublas adopted(backend(), raw, Ownership::adopted);
  EXPECT_EQ(adopted.asum(x), 12);
}

TEST_P(BlasHandle, IsDeterministicUntilTold) {
  EXPECT_TRUE(blas.is_deterministic());
  blas.set_deterministic(false);
  EXPECT_FALSE(blas.is_deterministic());
  EXPECT_EQ(cublas::get_atomics_mode(backend(), blas), CUBLAS_ATOMICS_ALLOWED);
}

TEST_P(BlasHandle, ListsAndResultsOnTheDeviceWaitForNothing) {
  const Stream stream(backend(), {.non_blocking = true});
  blas.set_stream(stream);
  auto a = Buffer<float>::copy_of(backend(), {2, 3});
  const auto c = ones(2);
  const auto d = ones(2);
  const auto sum = ones(1);
  const auto work = [&] {
    const auto one = [](const AnyView& all, int i) { return all.subview(i, 1).row_major(1, 1); };
    // The second call reuses the memory of the first one's tables.
    blas.gemm({one(a, 0), one(a, 1)}, {one(a, 1), one(a, 1)}, {one(c, 1), one(c, 0)});
    blas.gemm({one(c, 0), one(c, 1)}, {one(a, 0), one(a, 0)}, {one(d, 0), one(d, 1)});
    blas.dot(c, d, sum);
  };
  // A GPU waits when it first loads a kernel.
  work();
  for (const AnyView& output : std::array<AnyView, 3>{c, d, sum}) output.zero();
  StreamHold hold(stream);
  work();
  a.close();
  EXPECT_TRUE(hold.release());
  EXPECT_EQ(d.to_host(), (Floats{18, 12}));
  EXPECT_EQ(sum.to_host(), Floats{9 * 18 + 6 * 12});
}

TEST_P(BlasHandle, ACaptureTakesStridedBatchesButNoTables) {
  Stream stream(backend(), {.non_blocking = true});
  blas.set_stream(stream);
  blas.set_workspace(zeros(DataType::untyped, 4 << 20));
  const MatrixView a = ones(8).row_major(2, 2).batched(2);
  const auto c = ones(8);
  const MatrixView products = c.row_major(2, 2).batched(2);
  blas.gemm(a, a, products);
  stream.begin_capture();
  blas.gemm(a, a, products, {.beta = 1});
  EXPECT_REFUSED(blas.trsm(TriangleView::lower(a), products), "the stream is being captured");
  stream.end_capture().launch(stream);
  EXPECT_EQ(c.to_host(), Floats(8, 4));
}

TEST_P(BlasHandle, TypesAndOptionsAreRefusedByName) {
  using enum DataType;
  const auto square = [](DataType type) { return zeros(type, 16).row_major(4, 4); };
  const auto gemm = [&](DataType input, DataType output, const GemmOptions& options) {
    blas.gemm(square(input), square(input), square(output), options);
  };
  EXPECT_REFUSED(gemm(f16, bf16, {}), "c has type bf16", "f32 or f16");
  EXPECT_REFUSED(gemm(u8, i32, {}), "a has type u8");
  EXPECT_REFUSED(gemm(f32, f32, {.beta = {0, 1}}), "beta has an imaginary part");
  EXPECT_REFUSED(gemm(f32, f32, {.compute_type = f64}), "compute_type is f64", "f32");
  EXPECT_REFUSED(gemm(f16, f32, {.compute_type = f16}), "compute_type is f16", "f32");
  EXPECT_REFUSED(gemm(i8, i32, {.alpha = 0.5}), "alpha is 0.5", "a whole number");
  EXPECT_REFUSED(blas.gemm(zeros(i8, 32).row_major(4, 4, 5), square(i8), square(i32)),
                 "a is 4 x 4");
  EXPECT_REFUSED(blas.herk(square(c32), TriangleView::lower(square(c32)), {.alpha = {1, 1}}),
                 "alpha has an imaginary part");
  EXPECT_REFUSED(blas.dot(zeros(c32, 2), zeros(c32, 2)), "x has type c32");
  EXPECT_REFUSED(blas.nrm2(zeros(c32, 2), zeros(c32, 1)), "result has type c32", "f32");
  EXPECT_REFUSED(blas.asum(ones(2), ones(2)), "result has 2 elements", "1");
  EXPECT_REFUSED(blas.iamax(ones(2).strided(2, -1)), "the increment of x is -1");
  EXPECT_REFUSED(blas.gemm_grouped({square(f32)}, {square(f32)}, {square(f32)}, {.alphas = {1, 2}}),
                 "alphas has 2 values");
  EXPECT_REFUSED(blas.set_workspace(ones(300).subview(1, 256)), "workspace is misaligned");
}

TEST_P(BlasHandle, ShapesAndLayoutsAreRefusedByName) {
  const auto square = [] { return zeros(DataType::c32, 4).column_major(2, 2); };
  const auto pair = [] { return zeros(DataType::c32, 2); };
  const auto info = zeros(DataType::i32, 1);
  const auto lower = TriangleView::lower(square());
  const auto packed =
      TriangleView::packed(zeros(DataType::c32, 3), 2, Triangle::upper, MatrixOrder::column_major);
  EXPECT_REFUSED(TriangleView::upper(ones(6).row_major(2, 3)), "matrix is 2 x 3", "a square");
  EXPECT_REFUSED(TriangleView::packed(ones(5), 3, Triangle::lower, MatrixOrder::row_major),
                 "memory holds 5", "at least 6");
  EXPECT_REFUSED(BandView::row_major(ones(11), 3, 9, 1, 2), "memory holds 11", "at least 12");
  EXPECT_REFUSED(BandView::column_major(ones(9), 3, 3, INT64_MAX, INT64_MAX), "memory holds 9");
  EXPECT_REFUSED(blas.gemm(square().adjoint(), square(), square().transposed()),
                 "a is row-major and conjugated where c is row-major");
  EXPECT_REFUSED(blas.symm(lower, square().transposed(), square()), "b is row-major",
                 "column-major, like c");
  EXPECT_REFUSED(blas.symv(packed, pair(), pair()), "a is packed");
  EXPECT_REFUSED(blas.trsm(packed, square()), "a is packed");
  EXPECT_REFUSED(blas.hemv(lower.with_unit_diagonal(), pair(), pair()), "a has a unit diagonal");
  EXPECT_REFUSED(blas.copy(lower, packed), "c is the upper triangle");
  EXPECT_REFUSED(blas.gemv(square().batched(2, 0), pair(), pair()), "a is a batch of 2");
  EXPECT_REFUSED(blas.gemm(square().batched(2, 0), square(), square()), "a is a batch of 2",
                 "1, like c");
  EXPECT_REFUSED(blas.getrf({square(), square().transposed()}, {}, info), "a[1] is 2 x 2");
  EXPECT_REFUSED(blas.getrf(square(), info, info), "pivots has 1 elements", "2");
  EXPECT_REFUSED(blas.getrs(square(), {}, square().transposed()), "b is 2 x 2", "column-major");
  EXPECT_REFUSED(blas.gels(ones(6).column_major(2, 3), ones(2).column_major(2, 1), info),
                 "a is 2 x 3", "no more columns");
  EXPECT_REFUSED(blas.matinv(ones(1089).row_major(33, 33), ones(1089).row_major(33, 33), info),
                 "a is 33 x 33");
  EXPECT_REFUSED(blas.getrf(ones(1).column_major(1, 1, std::int64_t{1} << 32), {}, info),
                 "a size or a leading dimension does not fit int");
  const AnyView halves = zeros(DataType::f16, 64);
  const MatrixView aligned = halves.row_major(2, 2);
  EXPECT_REFUSED(
      blas.gemm({aligned, halves.subview(5, 4).row_major(2, 2)}, {aligned, aligned},
                {halves.subview(16, 4).row_major(2, 2), halves.subview(32, 4).row_major(2, 2)}),
      "a has a misaligned matrix");
}

TEST_P(BlasHandle, NoOutputMayOverlap) {
  const auto x = ones(8);
  const MatrixView square = x.row_major(2, 2);
  const MatrixView other = ones(4).row_major(2, 2);
  EXPECT_REFUSED(blas.dot(x, x, x.subview(7, 1)), "result overlaps x");
  EXPECT_REFUSED(blas.swap(x, x), "y overlaps x");
  EXPECT_REFUSED(blas.trmv(TriangleView::lower(square), square.row(0)), "x overlaps a");
  EXPECT_REFUSED(blas.ger(1, square.row(0), ones(2), square), "a overlaps x");
  EXPECT_REFUSED(blas.syrk(square, TriangleView::lower(square)), "c overlaps a");
  EXPECT_REFUSED(blas.geam(1, square.transposed(), 1, other, square), "c overlaps a");
  EXPECT_REFUSED(blas.gemm(other, other, square.batched(2, 0)), "c has matrices that overlap");
  EXPECT_REFUSED(
      blas.gemm_grouped({other, square}, {other, other}, {square, ones(4).row_major(2, 2)}),
      "c overlaps a");
  EXPECT_REFUSED(blas.geqrf(square.transposed(), x.subview(3, 2)), "a overlaps tau");
  EXPECT_EQ(x.to_host(), Floats(8, 1));
}

TEST_P(BlasHandle, BatchesOverlapExactlyWhereAWrittenElementIsShared) {
  const auto memory = ones(80);
  const MatrixView b = Buffer<float>::zeros(backend(), 4).row_major(2, 2);
  int refusals = 0;
  constexpr int kTrials = 300;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto draw_batch = [&](std::set<int>& elements) {
      const int offset = draws.between(0, 20);
      const int step = draws.between(2, 9);
      const int stride = draws.between(0, 14);
      for (int i = 0; i < 12; ++i)
        elements.insert(offset + i / 4 * stride + i / 2 % 2 * step + i % 2);
      return memory.subview(offset, 50).row_major(2, 2, step).batched(3, stride);
    };
    std::set<int> elements;
    const MatrixView a = draw_batch(elements);
    const std::size_t read = elements.size();
    const MatrixView c = draw_batch(elements);
    const bool is_apart = elements.size() == read + 12;
    EXPECT_EQ(accepts([&] { blas.gemm(a, b, c); }), is_apart);
    refusals += is_apart ? 0 : 1;
  }
  EXPECT_GT(refusals, 0);
  EXPECT_LT(refusals, kTrials);
}

INSTANTIATE_FOR_EVERY_BACKEND(BlasHandle);

std::vector<cublasMath_t> math_modes;
std::vector<std::size_t> workspace_sizes;

template <class... Rest>
cublasStatus_t note_math_mode(cublasHandle_t handle, Rest... /*rest*/) {
  return StandIn::reference<decltype(cublasGetMathMode)>("cublasGetMathMode")(
      handle, &math_modes.emplace_back());
}

template <class... Rest>
auto* math_mode_noter(cublasStatus_t (* /*like*/)(cublasHandle_t, Rest...)) {
  return note_math_mode<Rest...>;
}

cublasStatus_t note_workspace(cublasHandle_t /*handle*/, void* /*workspace*/, std::size_t bytes) {
  workspace_sizes.push_back(bytes);
  return CUBLAS_STATUS_SUCCESS;
}

TEST(BlasSettings, Tf32IsOnOnlyForTheCallThatAsks) {
  const Backend backend =
      StandIn::over_reference()
          .with("cublasSgemm_v2", math_mode_noter(static_cast<decltype(&cublasSgemm)>(nullptr)))
          .backend();
  const MatrixView a = Buffer<float>::zeros(backend, 1).row_major(1, 1);
  const MatrixView c = Buffer<float>::zeros(backend, 1).row_major(1, 1);
  math_modes.clear();
  Cublas blas(backend);
  blas.gemm(a, a, c, {.allow_tf32 = true});
  blas.gemm(a, a, c);
  Cublas borrowed(backend, blas.get(), Ownership::borrowed);
  for (const cublasMath_t mode : {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH}) {
    cublas::set_math_mode(backend, blas, mode);
    borrowed.gemm(a, a, c);
  }
  EXPECT_EQ(math_modes, (std::vector{CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_DEFAULT_MATH,
                                     CUBLAS_DEFAULT_MATH, CUBLAS_PEDANTIC_MATH}));
}

TEST(BlasSettings, TheWorkspaceFollowsTheHandleToAStreamThatWaitsItsTurn) {
  const Backend backend =
      StandIn::over_reference().with("cublasSetWorkspace_v2", note_workspace).backend();
  const Stream first(backend, {.non_blocking = true});
  const Stream second(backend, {.non_blocking = true});
  workspace_sizes.clear();
  Cublas blas(backend);
  blas.set_stream(first);
  blas.set_workspace(Buffer<float>::allocate(backend, 256));
  StreamHold hold(first);
  blas.set_stream(second);
  EXPECT_FALSE(second.is_idle());
  EXPECT_TRUE(hold.release());
  EXPECT_EQ(workspace_sizes, (std::vector<std::size_t>{1024, 1024}));
}

}  // namespace
}  // namespace ferrule::testing::dense
