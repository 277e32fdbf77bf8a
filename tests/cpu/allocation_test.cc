#include <cudnn.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "tests/cpu/support.h"

namespace {

std::atomic<bool> memory_is_exhausted = false;

}  // namespace

void* operator new(std::size_t bytes) {
  void* memory = memory_is_exhausted ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

#define REFERENCE(function) ENTRY(Engine::reference, function)

namespace ferrule::cpu {
namespace {

template <class Call>
auto without_memory(Call call) {
  memory_is_exhausted = true;
  const auto status = call();
  memory_is_exhausted = false;
  return status;
}

struct Allocation : testing::Test {
  void SetUp() override {
    REFERENCE(cudnnCreate)(&handle);
    REFERENCE(cudnnCreateTensorDescriptor)(&tensor);
    REFERENCE(cudnnSetTensor4dDescriptor)(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 1, 1);
    REFERENCE(cudnnCreatePoolingDescriptor)(&pooling);
    REFERENCE(cudnnSetPooling2dDescriptor)(pooling, CUDNN_POOLING_MAX, CUDNN_PROPAGATE_NAN, 1, 1, 0,
                                           0, 1, 1);
  }

  void TearDown() override {
    REFERENCE(cudnnDestroyPoolingDescriptor)(pooling);
    REFERENCE(cudnnDestroyTensorDescriptor)(tensor);
    REFERENCE(cudnnDestroy)(handle);
  }

  cudnnStatus_t add() {
    return REFERENCE(cudnnAddTensor)(handle, &one, tensor, &one, &one, tensor, &sum);
  }

  // The reference loops allocate for this.
  cudnnStatus_t pool_backward() {
    return REFERENCE(cudnnPoolingBackward)(handle, pooling, &one, tensor, &one, tensor, &one,
                                           tensor, &one, &one, tensor, &sum);
  }

  cudnnHandle_t handle = nullptr;
  cudnnTensorDescriptor_t tensor = nullptr;
  cudnnPoolingDescriptor_t pooling = nullptr;
  float one = 1;
  float sum = 0;
};

constexpr cudnnStatus_t kNoMemory = CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;

TEST_F(Allocation, AnIdleStreamNeedsNone) {
  EXPECT_EQ(without_memory([&] { return add(); }), CUDNN_STATUS_SUCCESS);
  float copy = 0;
  EXPECT_EQ(without_memory([&] {
              return REFERENCE(cudaMemcpy)(&copy, &sum, sizeof sum, cudaMemcpyDeviceToHost);
            }),
            cudaSuccess);
  EXPECT_EQ(copy, 1);
}

TEST_F(Allocation, ItsFailureIsAStatusAndLeavesTheStreamUsable) {
  cudnnTensorDescriptor_t other = nullptr;
  EXPECT_EQ(without_memory([&] { return REFERENCE(cudnnCreateTensorDescriptor)(&other); }),
            kNoMemory);
  EXPECT_EQ(other, nullptr);
  EXPECT_TRUE(refused(without_memory([&] { return pool_backward(); }), kNoMemory, "memory"));

  Gate gate(nullptr, Engine::reference);
  EXPECT_EQ(without_memory([&] { return add(); }), kNoMemory);
  EXPECT_EQ(add(), CUDNN_STATUS_SUCCESS);
  EXPECT_EQ(gate.finish(), cudaSuccess);
  EXPECT_EQ(sum, 1);
}

TEST_F(Allocation, ItsFailureInQueuedWorkIsReportedByTheNextSynchronisation) {
  cudaEvent_t done = nullptr;
  REFERENCE(cudaEventCreate)(&done);
  Gate gate(nullptr, Engine::reference);
  EXPECT_EQ(pool_backward(), CUDNN_STATUS_SUCCESS);
  REFERENCE(cudaEventRecord)(done, nullptr);
  const cudaError_t status = without_memory([&] {
    gate.open();
    return REFERENCE(cudaEventSynchronize)(done);
  });
  EXPECT_TRUE(refused(status, cudaErrorMemoryAllocation, "queued"));
  EXPECT_EQ(sum, 0);
  REFERENCE(cudaEventDestroy)(done);
}

}  // namespace
}  // namespace ferrule::cpu
