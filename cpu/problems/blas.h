#pragma once

#include "cpu/problems/tensor.h"

namespace ferrule::cpu {

// Element (i, j) is data[i * row_stride + j * column_stride], so a transpose swaps the strides.
template <class T>
struct Matrix {
  T* data = nullptr;
  Index row_stride = 1;
  Index column_stride = 1;
};

// Element i is data[i * stride]. With a negative stride, data is the highest address.
template <class T>
struct Vector {
  T* data = nullptr;
  Index stride = 1;
};

// c (m x n) takes a (m x k) times b (k x n). With k or alpha 0, a and b are not read.
template <class T>
struct Gemm {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
  Blend<T> blend;
};

// y (m) takes a (m x n) times x (n). With alpha 0, a and x are not read.
template <class T>
struct Gemv {
  Index m = 0;
  Index n = 0;
  Matrix<const T> a;
  Vector<const T> x;
  Vector<T> y;
  Blend<T> blend;
};

// y += alpha * x
template <class T>
struct Axpy {
  Index n = 0;
  T alpha = 1;
  Vector<const T> x;
  Vector<T> y;
};

// x *= alpha
template <class T>
struct Scal {
  Index n = 0;
  T alpha = 1;
  Vector<T> x;
};

}  // namespace ferrule::cpu
