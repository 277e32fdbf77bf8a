#pragma once

#include <cublas_v2.h>

#include "cpu/problems/tensor.h"

// Each serves all the element types and both index widths of its routine.
namespace ferrule::cpu::entry::blas {

template <class T>
void scal(cublasHandle_t handle, Index n, const T* alpha, T* x, Index incx);

template <class T>
void axpy(cublasHandle_t handle, Index n, const T* alpha, const T* x, Index incx, T* y, Index incy);

template <class T>
void gemv(cublasHandle_t handle, cublasOperation_t trans, Index m, Index n, const T* alpha,
          const T* a, Index lda, const T* x, Index incx, const T* beta, T* y, Index incy);

template <class T>
void gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Index m,
          Index n, Index k, const T* alpha, const T* a, Index lda, const T* b, Index ldb,
          const T* beta, T* c, Index ldc);

}  // namespace ferrule::cpu::entry::blas
