#include <ferrule/ferrule.h>

#include "tests/support/backends.h"

#ifdef __cpp_exceptions
#error "This test must be built with -fno-exceptions."
#endif

namespace ferrule::testing {
namespace {

class WithoutExceptions : public BackendTest {};

TEST_P(WithoutExceptions, TryFormsReturnValuesAndErrors) {
  const Result<cublasHandle_t> created = cublas::try_create(backend());
  ASSERT_TRUE(created.ok());
  EXPECT_EQ(created.error(), nullptr);
  const Owned<cublasHandle_t> blas(backend(), created.value());
  const auto x = Buffer<float>::copy_of(backend(), {1, 2});

  const int line = __LINE__ + 1;
  const Status refused = cublas::try_sscal(backend(), blas, 3, 2.0F, x, 1);
  ASSERT_FALSE(refused.ok());
  EXPECT_EQ(refused.error()->kind(), ErrorKind::invalid_argument);
  EXPECT_EQ(refused.error()->details().argument_name, "x");
  EXPECT_EQ(refused.error()->details().line, line);

  EXPECT_TRUE(cublas::try_sscal(backend(), blas, 2, 2.0F, x, 1).ok());
  EXPECT_EQ(x.to_host(), (std::vector<float>{2, 4}));
}

TEST_P(WithoutExceptions, ALibrarysOwnFailureIsReturnedToo) {
  const Result<void*> memory = cudart::try_malloc(backend(), 1UL << 46);
  ASSERT_FALSE(memory.ok());
  EXPECT_EQ(memory.value_or(nullptr), nullptr);
  EXPECT_EQ(memory.error()->kind(), ErrorKind::out_of_memory);
  EXPECT_EQ(memory.error()->details().status_name, "cudaErrorMemoryAllocation");

  const Owned<cudnnLRNDescriptor_t> lrn(backend());
  const Status status = cudnn::try_set_lrn_descriptor(backend(), lrn, 17, 1, 1, 1);
  ASSERT_FALSE(status.ok());
  EXPECT_EQ(status.error()->details().argument, "lrnN is 17");
}

INSTANTIATE_FOR_EVERY_BACKEND(WithoutExceptions);

}  // namespace
}  // namespace ferrule::testing
