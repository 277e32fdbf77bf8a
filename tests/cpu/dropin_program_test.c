// A C program that has never heard of Ferrule: a GEMM and then a ReLU, queued on one stream.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(condition, #condition)
#define CALL(call) REQUIRE((call) == 0)

static void require(int condition, const char* text) {
  if (condition) return;
  (void)fprintf(stderr, "not true: %s\n", text);
  abort();
}

static void wait_for(void* semaphore) { sem_wait(semaphore); }

int main(void) {
  const float one = 1;
  const float zero = 0;
  const float matrix[4] = {1, -2, 3, 4};
  // Its square is -5, -10, 15, 10.
  const float expected[4] = {0, 0, 15, 10};
  float result[4] = {0};

  cudaStream_t stream = NULL;
  cublasHandle_t blas = NULL;
  cudnnHandle_t dnn = NULL;
  cudnnTensorDescriptor_t tensor = NULL;
  cudnnActivationDescriptor_t relu = NULL;
  void* a = NULL;
  void* c = NULL;
  CALL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CALL(cublasCreate(&blas));
  CALL(cublasSetStream(blas, stream));
  CALL(cudnnCreate(&dnn));
  CALL(cudnnSetStream(dnn, stream));
  CALL(cudnnCreateTensorDescriptor(&tensor));
  CALL(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 2, 2));
  CALL(cudnnCreateActivationDescriptor(&relu));
  CALL(cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_NOT_PROPAGATE_NAN, 0));
  CALL(cudaMalloc(&a, sizeof matrix));
  CALL(cudaMalloc(&c, sizeof result));

  // With the stream held, the answer is right only if the three libraries share its queue.
  sem_t gate;
  CALL(sem_init(&gate, 0, 0));
  CALL(cudaLaunchHostFunc(stream, wait_for, &gate));
  CALL(cudaMemcpyAsync(a, matrix, sizeof matrix, cudaMemcpyHostToDevice, stream));
  CALL(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a, 2, a, 2, &zero, c, 2));
  CALL(cudnnActivationForward(dnn, relu, &one, tensor, c, &zero, tensor, c));
  REQUIRE(cudaStreamQuery(stream) == cudaErrorNotReady);
  CALL(sem_post(&gate));
  CALL(cudaMemcpyAsync(result, c, sizeof result, cudaMemcpyDeviceToHost, stream));
  CALL(cudaStreamSynchronize(stream));
  for (int i = 0; i < 4; ++i) REQUIRE(result[i] == expected[i]);

  CALL(cudaFree(a));
  CALL(cudaFree(c));
  CALL(cudnnDestroyActivationDescriptor(relu));
  CALL(cudnnDestroyTensorDescriptor(tensor));
  CALL(cudnnDestroy(dnn));
  CALL(cublasDestroy(blas));
  CALL(cudaStreamDestroy(stream));
  return EXIT_SUCCESS;
}
