#pragma once

#include <cublas_v2.h>
#include <ferrule/cublas/calls.h>
#include <ferrule/runtime/matrix_view.h>
#include <ferrule/runtime/owned.h>
#include <ferrule/runtime/scaling.h>
#include <ferrule/runtime/stream.h>
#include <ferrule/runtime/vector_view.h>

namespace ferrule {

struct GemmOptions {
  double alpha = 1;
  double beta = 0;
};

/// A cuBLAS handle. Operands are all f32 or all f64, and matrices may be of either order.
/// An output may not overlap an input. One thread at a time may use it.
class FERRULE_API Cublas : public Owned<cublasHandle_t> {
 public:
  explicit Cublas(Backend backend, CallSite site = CallSite::here());

  /// Later work is queued on the stream, which the handle keeps alive.
  void set_stream(const Stream& stream, CallSite site = CallSite::here());

  /// c = alpha * a * b + beta * c
  void gemm(const MatrixView& a, const MatrixView& b, const MatrixView& c,
            const GemmOptions& options = {}, CallSite site = CallSite::here());
  /// y = alpha * a * x + beta * y
  void gemv(const MatrixView& a, const VectorView& x, const VectorView& y,
            const Scaling& scaling = {}, CallSite site = CallSite::here());
  /// y = alpha * x + y, where y may be x itself.
  void axpy(double alpha, const VectorView& x, const VectorView& y,
            CallSite site = CallSite::here());
  /// x = alpha * x
  void scal(double alpha, const VectorView& x, CallSite site = CallSite::here());
};

}  // namespace ferrule
