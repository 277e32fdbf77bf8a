#include <ferrule/cublas/cublas.h>
#include <ferrule/runtime/buffer.h>

#include <climits>
#include <random>
#include <set>

#include "tests/support/backends.h"
#include "tests/support/refusals.h"

namespace ferrule::testing {
namespace {

using Floats = std::vector<float>;

class BlasChecks : public BackendTest {
 protected:
  static Buffer<float> ones(std::size_t size) {
    return Buffer<float>::copy_of(backend(), Floats(size, 1));
  }

  Cublas blas{backend()};
};

TEST_P(BlasChecks, GemmTakesExactExtentsAndNoLess) {
  // With m 2, n 3 and k 4, and every leading dimension 5.
  for (const auto operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    const std::size_t a = operation == CUBLAS_OP_N ? 17 : 9;
    const std::size_t b = operation == CUBLAS_OP_N ? 14 : 18;
    const auto c = ones(12);
    const auto gemm = [&](const AnyView& left, const AnyView& right, const AnyView& out) {
      cublas::sgemm(backend(), blas, operation, operation, 2, 3, 4, 1.0F, left, 5, right, 5, 0.0F,
                    out, 5);
    };
    EXPECT_REFUSED(gemm(ones(a - 1), ones(b), c), "A holds", "at least " + std::to_string(a));
    EXPECT_REFUSED(gemm(ones(a), ones(b - 1), c), "B holds", "at least " + std::to_string(b));
    EXPECT_REFUSED(gemm(ones(a), ones(b), c.subview(0, 11)), "C holds 11 f32 elements (44 bytes)",
                   "at least 12 f32 elements (48 bytes), from m 2, n 3, ldc 5");
    EXPECT_EQ(c.to_host(), Floats(12, 1));
    gemm(ones(a), ones(b), c);
    EXPECT_EQ(c.to_host(), (Floats{4, 4, 1, 1, 1, 4, 4, 1, 1, 1, 4, 4}));
  }
}

TEST_P(BlasChecks, GemvTakesExactExtentsAndNoLess) {
  // With m 2, n 3, lda 4, incx -2 and incy 3.
  for (const auto operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    const std::size_t x = operation == CUBLAS_OP_N ? 5 : 3;
    const std::size_t y = operation == CUBLAS_OP_N ? 4 : 7;
    const auto gemv = [&](const AnyView& a, const AnyView& in, const AnyView& out) {
      cublas::sgemv(backend(), blas, operation, 2, 3, 1.0F, a, 4, in, -2, 0.0F, out, 3);
    };
    EXPECT_REFUSED(gemv(ones(9), ones(x), ones(y)), "A holds 9", "at least 10");
    EXPECT_REFUSED(gemv(ones(10), ones(x - 1), ones(y)), "x holds",
                   "at least " + std::to_string(x));
    EXPECT_REFUSED(gemv(ones(10), ones(x), ones(y - 1)), "y holds",
                   "at least " + std::to_string(y));
    EXPECT_NO_THROW(gemv(ones(10), ones(x), ones(y)));
  }
}

TEST_P(BlasChecks, AxpyAndScalTakeExactExtentsAndNoLess) {
  EXPECT_REFUSED(cublas::sscal(backend(), blas, 4, 2.0F, ones(1), 1),
                 "x holds 1 f32 element (4 bytes)", "at least 4 f32 elements (16 bytes)");
  EXPECT_REFUSED(cublas::sscal(backend(), blas, 4, 2.0F, ones(6), 2), "x holds 6", "at least 7");
  EXPECT_NO_THROW(cublas::sscal(backend(), blas, 4, 2.0F, ones(7), 2));
  EXPECT_REFUSED(cublas::saxpy(backend(), blas, 3, 2.0F, ones(4), -2, ones(7), 3), "x holds 4");
  EXPECT_REFUSED(cublas::saxpy(backend(), blas, 3, 2.0F, ones(5), -2, ones(6), 3), "y holds 6");
  EXPECT_NO_THROW(cublas::saxpy(backend(), blas, 3, 2.0F, ones(5), -2, ones(7), 3));
}

TEST_P(BlasChecks, ExtentsDoNotWrap) {
  const auto x = ones(4);
  const std::int64_t half = std::int64_t{1} << 32;
  EXPECT_REFUSED(cublas::sscal(backend(), blas, 65537, 2.0F, x, 65536), "x holds 4");
  EXPECT_REFUSED(cublas::saxpy(backend(), blas, 3, 2.0F, x, INT_MIN, x, 1), "x holds 4");
  EXPECT_REFUSED(cublas::sscal_64(backend(), blas, half + 1, 2.0F, x, half), "x holds 4");
  EXPECT_REFUSED(cublas::sscal_64(backend(), blas, INT64_MAX / 2 + 1, 2.0F, x, 1), "x holds 4");
  EXPECT_REFUSED(cublas::saxpy_64(backend(), blas, 3, 2.0F, x, INT64_MIN, x, 1), "x holds 4");
}

TEST_P(BlasChecks, TheLibrarysRefusalIsTracedToItsArgument) {
  const auto a = ones(6);
  const auto c = ones(4);
  const auto gemm = [&](int m, int lda, int ldb, int ldc) {
    cublas::sgemm(backend(), blas, CUBLAS_OP_N, CUBLAS_OP_N, m, 2, 3, 1.0F, a, lda, a, ldb, 0.0F, c,
                  ldc);
  };
  EXPECT_REFUSED(gemm(2, 2, 2, 2), "ldb is 2", "at least 3, from k 3");
  EXPECT_REFUSED(gemm(2, 1, 3, 2), "lda is 1", "at least 2, from m 2");
  EXPECT_REFUSED(gemm(2, 2, 3, 1), "ldc is 1", "at least 2, from m 2");
  EXPECT_REFUSED(gemm(-1, 2, 3, 2), "m is -1", "at least 0");
  EXPECT_REFUSED(cublas::sgemv(backend(), blas, CUBLAS_OP_N, 2, 3, 1.0F, a, 2, a, 0, 0.0F, c, 1),
                 "incx is 0");
  const Error error = error_of([&] { gemm(2, 2, 2, 2); });
  EXPECT_EQ(error.status(), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(error.details().function, "cublasSgemm");
  EXPECT_EQ(error.details().status_name, "CUBLAS_STATUS_INVALID_VALUE");
  EXPECT_EQ(c.to_host(), Floats(4, 1));
}

TEST_P(BlasChecks, MemoryMustBeOfTheRightKindTypeAndBackend) {
  const auto scale = [&](const Pointer<float>& x) {
    cublas::sscal(backend(), blas, 2, 3.0F, x, 1);
  };
  Floats host = {1, 2};
  EXPECT_REFUSED(scale(host), "x is in host memory", "device memory");
  EXPECT_REFUSED(scale(Buffer<double>::zeros(backend(), 2)), "x has type f64", "f32");
  EXPECT_REFUSED(scale(Buffer<float>::zeros(other_than(backend()), 2)), "x belongs to the");
  EXPECT_REFUSED(scale(nullptr), "x is null");
  EXPECT_EQ(host, (Floats{1, 2}));
  EXPECT_NO_THROW(scale(Buffer<std::byte>::zeros(backend(), 8)));
  EXPECT_REFUSED(scale(Buffer<std::byte>::zeros(backend(), 7)), "x holds 7 bytes");
}

TEST_P(BlasChecks, RawPointersAndHandlesGetThrough) {
  const auto x = ones(3);
  const float alpha = 2;
  cublas::sscal(backend(), blas.get(), 2, &alpha, x.data() + 1, 1);
  cublas::sscal(backend(), blas, 2, alpha, std::span(x.data(), 2), 1);
  EXPECT_REFUSED(cublas::sscal(backend(), blas, 3, alpha, std::span(x.data(), 2), 1), "x holds 2");
  EXPECT_EQ(x.to_host(), (Floats{2, 4, 2}));
}

TEST_P(BlasChecks, ScalarsFollowThePointerMode) {
  const auto x = ones(2);
  const auto alpha = Buffer<float>::copy_of(backend(), {5});
  EXPECT_REFUSED(cublas::sscal(backend(), blas, 2, alpha, x, 1), "alpha is in device memory");
  cublas::set_pointer_mode(backend(), blas, CUBLAS_POINTER_MODE_DEVICE);
  EXPECT_REFUSED(cublas::sscal(backend(), blas, 2, 5.0F, x, 1), "alpha is in host memory");
  EXPECT_REFUSED(blas.scal(5, x), "alpha is in host memory");
  cublas::sscal(backend(), blas, 2, alpha, x, 1);
  EXPECT_EQ(x.to_host(), Floats(2, 5));
}

TEST_P(BlasChecks, MethodsNameTheirOwnArguments) {
  const auto x = ones(6);
  const auto a = x.row_major(2, 3);
  const auto doubles = Buffer<double>::zeros(backend(), 6);
  const auto foreign = Buffer<float>::zeros(other_than(backend()), 6);
  EXPECT_REFUSED(blas.gemm(a, a, a), "b is 2 x 3", "3 rows, from a 2 x 3");
  EXPECT_REFUSED(blas.gemm(a, a.transposed(), a), "c is 2 x 3", "2 x 2");
  EXPECT_REFUSED(blas.gemm(a, doubles.row_major(3, 2), a), "b has type f64", "f32, like a");
  EXPECT_REFUSED(blas.gemm(a, foreign.row_major(3, 2), a), "b belongs to the");
  EXPECT_REFUSED(blas.gemv(a, x, ones(2)), "x has 6 elements", "3, like the columns of a");
  EXPECT_REFUSED(blas.gemv(a, ones(3), x), "y has 6 elements", "2, like the rows of a");
  EXPECT_REFUSED(blas.axpy(1, ones(5), x), "y has 6 elements", "5, like x");
  EXPECT_REFUSED(blas.scal(1, Buffer<std::int32_t>::zeros(backend(), 2)), "x has type i32");
  blas.close();
  EXPECT_REFUSED(blas.scal(2, x), "handle has been closed");
  EXPECT_EQ(x.to_host(), Floats(6, 1));
}

TEST_P(BlasChecks, AnOutputMayNotOverlapAnInput) {
  const auto x = ones(8);
  const auto square = x.row_major(2, 2);
  const auto other = ones(4).row_major(2, 2);
  EXPECT_REFUSED(blas.gemm(square, other, square), "c overlaps a");
  EXPECT_REFUSED(blas.gemm(other, square.transposed(), square), "c overlaps b");
  EXPECT_REFUSED(blas.gemv(square, ones(2), x.subview(3, 2)), "y overlaps a");
  EXPECT_REFUSED(blas.gemv(other, x.strided(2, 1), x.strided(2, -1)), "y overlaps x");
  EXPECT_REFUSED(blas.axpy(1, x.subview(0, 4), x.subview(1, 4)), "y overlaps x");
  EXPECT_EQ(x.to_host(), Floats(8, 1));

  blas.axpy(1, x, x);
  blas.gemm(x.row_major(2, 2, 4), other, x.subview(2, 6).row_major(2, 2, 4));
  EXPECT_EQ(x.to_host(), (Floats{2, 2, 4, 4, 2, 2, 4, 4}));
}

TEST_P(BlasChecks, OverlapIsRefusedExactlyWhereAnElementIsShared) {
  const auto memory = ones(40);
  const auto b = ones(4).row_major(2, 2);
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int trial = 0; trial < 200; ++trial) {
    std::set<std::size_t> elements;
    const auto block = [&] {
      const std::size_t offset = random() % 12;
      const std::size_t step = 2 + random() % 6;
      for (std::size_t i = 0; i < 6; ++i) elements.insert(offset + i / 2 * step + i % 2);
      return memory.subview(offset, 20).row_major(3, 2, static_cast<std::int64_t>(step));
    };
    const MatrixView a = block();
    const MatrixView c = block();
    if (elements.size() == 12) {
      EXPECT_NO_THROW(blas.gemm(a, b, c));
    } else {
      EXPECT_REFUSED(blas.gemm(a, b, c), "c overlaps a");
    }
  }
}

INSTANTIATE_FOR_EVERY_BACKEND(BlasChecks);

}  // namespace
}  // namespace ferrule::testing
