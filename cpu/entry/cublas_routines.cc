#include "cpu/entry/cublas_routines.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "cpu/entry/arguments.h"
#include "cpu/entry/cublas_handle.h"

namespace ferrule::cpu::entry::blas {
namespace {

// An alpha or a beta. On the host it is read at the call, and on the device when the work runs.
template <class T>
class Scalar {
 public:
  Scalar(const CublasHandle& state, const T* pointer, const char* name) {
    if (state.pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
      on_device_ = state.device->resolve(pointer, 1, name);
    } else {
      value_ = non_null(pointer, name);
    }
  }

  bool is_known_to_be_zero() const { return on_device_ == nullptr && value_ == 0; }
  T read() const { return on_device_ != nullptr ? *on_device_ : value_; }

 private:
  T value_ = 0;
  const T* on_device_ = nullptr;
};

// A column-major matrix as it is stored.
struct Storage {
  Index rows;
  Index columns;
  Index leading_dimension;
  bool transposed;
};

bool transposes(cublasOperation_t operation, const char* name) {
  require_enum(operation, CUBLAS_OP_C, name);
  return operation != CUBLAS_OP_N;
}

// `rows` and `columns` are those of the matrix as it is used.
Storage storage_of(bool transposed, Index rows, Index columns, Index leading_dimension,
                   const char* name) {
  if (transposed) std::swap(rows, columns);
  require_at_least(leading_dimension, std::max<Index>(rows, 1), name);
  return {rows, columns, leading_dimension, transposed};
}

template <class T>
Matrix<T> matrix_at(const Device& device, T* data, const Storage& storage, const char* name) {
  const auto& [rows, columns, step, transposed] = storage;
  data = device.resolve(data, saturating_multiply_add(columns - 1, step, rows), name);
  return transposed ? Matrix<T>{data, step, 1} : Matrix<T>{data, 1, step};
}

template <class T>
Vector<T> vector_at(const Device& device, T* data, Index n, Index increment, const char* name) {
  const Index step = std::abs(std::max(increment, -std::numeric_limits<Index>::max()));
  const Index extent = saturating_multiply_add(n - 1, step, 1);
  data = device.resolve(data, extent, name);
  // BLAS is given the lowest address even when it walks downwards.
  return {increment < 0 ? data + (extent - 1) : data, increment};
}

// Submits a Gemm or a Gemv.
template <class Problem, class T>
void submit_blended(const CublasHandle& state, const Problem& problem, const Scalar<T>& alpha,
                    const Scalar<T>& beta) {
  state.device->streams().submit(state.stream, [device = state.device, problem, alpha, beta] {
    Problem complete = problem;
    complete.blend = {alpha.read(), beta.read()};
    device->solve(complete);
  });
}

}  // namespace

template <class T>
void scal(cublasHandle_t handle, Index n, const T* alpha, T* x, Index incx) {
  const CublasHandle& state = state_of(handle);
  if (n <= 0 || incx <= 0) return;
  Device* device = state.device;
  const Scalar factor(state, alpha, "alpha");
  const Vector<T> scaled = vector_at(*device, x, n, incx, "x");
  device->streams().submit(state.stream, [=] { device->solve(Scal<T>{n, factor.read(), scaled}); });
}

template <class T>
void axpy(cublasHandle_t handle, Index n, const T* alpha, const T* x, Index incx, T* y,
          Index incy) {
  const CublasHandle& state = state_of(handle);
  if (n <= 0) return;
  Device* device = state.device;
  const Scalar factor(state, alpha, "alpha");
  if (factor.is_known_to_be_zero()) return;
  const Vector<const T> added = vector_at(*device, x, n, incx, "x");
  const Vector<T> sum = vector_at(*device, y, n, incy, "y");
  device->streams().submit(state.stream, [=] {
    if (factor.read() != 0) device->solve(Axpy<T>{n, factor.read(), added, sum});
  });
}

template <class T>
void gemv(cublasHandle_t handle, cublasOperation_t trans, Index m, Index n, const T* alpha,
          const T* a, Index lda, const T* x, Index incx, const T* beta, T* y, Index incy) {
  const CublasHandle& state = state_of(handle);
  const bool transposed = transposes(trans, "trans");
  require_at_least(m, 0, "m");
  require_at_least(n, 0, "n");
  Gemv<T> problem{.m = transposed ? n : m, .n = transposed ? m : n};
  const Storage a_storage = storage_of(transposed, problem.m, problem.n, lda, "lda");
  require(incx != 0, "incx is 0");
  require(incy != 0, "incy is 0");
  if (m == 0 || n == 0) return;

  const Scalar product_factor(state, alpha, "alpha");
  const Scalar y_factor(state, beta, "beta");
  if (!product_factor.is_known_to_be_zero()) {
    problem.a = matrix_at(*state.device, a, a_storage, "A");
    problem.x = vector_at(*state.device, x, problem.n, incx, "x");
  }
  problem.y = vector_at(*state.device, y, problem.m, incy, "y");
  submit_blended(state, problem, product_factor, y_factor);
}

template <class T>
void gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Index m,
          Index n, Index k, const T* alpha, const T* a, Index lda, const T* b, Index ldb,
          const T* beta, T* c, Index ldc) {
  const CublasHandle& state = state_of(handle);
  require_at_least(m, 0, "m");
  require_at_least(n, 0, "n");
  require_at_least(k, 0, "k");
  const Storage a_storage = storage_of(transposes(transa, "transa"), m, k, lda, "lda");
  const Storage b_storage = storage_of(transposes(transb, "transb"), k, n, ldb, "ldb");
  const Storage c_storage = storage_of(false, m, n, ldc, "ldc");
  if (m == 0 || n == 0) return;

  const Scalar product_factor(state, alpha, "alpha");
  const Scalar c_factor(state, beta, "beta");
  Gemm<T> problem{.m = m, .n = n, .k = product_factor.is_known_to_be_zero() ? 0 : k};
  if (problem.k > 0) {
    problem.a = matrix_at(*state.device, a, a_storage, "A");
    problem.b = matrix_at(*state.device, b, b_storage, "B");
  }
  problem.c = matrix_at(*state.device, c, c_storage, "C");
  submit_blended(state, problem, product_factor, c_factor);
}

template decltype(scal<float>) scal<float>;
template decltype(scal<double>) scal<double>;
template decltype(axpy<float>) axpy<float>;
template decltype(axpy<double>) axpy<double>;
template decltype(gemv<float>) gemv<float>;
template decltype(gemv<double>) gemv<double>;
template decltype(gemm<float>) gemm<float>;
template decltype(gemm<double>) gemm<double>;

}  // namespace ferrule::cpu::entry::blas
