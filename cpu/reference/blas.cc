#include "cpu/reference/loops.h"
#include "cpu/reference/reference.h"

namespace ferrule::cpu::reference {
namespace {

template <class T>
T& at(const Matrix<T>& matrix, Index row, Index column) {
  return matrix.data[row * matrix.row_stride + column * matrix.column_stride];
}

template <class T>
T& at(const Vector<T>& vector, Index i) {
  return vector.data[i * vector.stride];
}

template <class T>
Matrix<T> as_column(const Vector<T>& vector) {
  return {.data = vector.data, .row_stride = vector.stride};
}

}  // namespace

template <class T>
void run(const Gemm<T>& problem) {
  const auto& [m, n, k, a, b, c, blend] = problem;
  const Index terms = blend.alpha == 0 ? 0 : k;
  // An empty sum adds nothing, even when alpha is not finite.
  const Blend<T> applied{.alpha = terms == 0 ? T{0} : blend.alpha, .beta = blend.beta};
  for (Index column = 0; column < n; ++column) {
    for (Index row = 0; row < m; ++row) {
      double sum = 0;
      for (Index i = 0; i < terms; ++i) sum += double{at(a, row, i)} * at(b, i, column);
      store(at(c, row, column), sum, applied);
    }
  }
}

template <class T>
void run(const Gemv<T>& problem) {
  const auto& [m, n, a, x, y, blend] = problem;
  run(Gemm<T>{m, 1, n, a, as_column(x), as_column(y), blend});
}

template <class T>
void run(const Axpy<T>& problem) {
  const Blend<T> blend{.alpha = problem.alpha, .beta = 1};
  for (Index i = 0; i < problem.n; ++i) store(at(problem.y, i), at(problem.x, i), blend);
}

template <class T>
void run(const Scal<T>& problem) {
  for (Index i = 0; i < problem.n; ++i) at(problem.x, i) *= problem.alpha;
}

template void run(const Gemm<float>&);
template void run(const Gemm<double>&);
template void run(const Gemv<float>&);
template void run(const Gemv<double>&);
template void run(const Axpy<float>&);
template void run(const Axpy<double>&);
template void run(const Scal<float>&);
template void run(const Scal<double>&);

}  // namespace ferrule::cpu::reference
