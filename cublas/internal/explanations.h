#pragma once

#include <cublas_v2.h>

#include <algorithm>

#include "runtime/internal/explanations.h"

namespace ferrule::detail::explanations {

inline Explanation unknown_operation(Named<cublasOperation_t> operation) {
  if (+operation.value >= CUBLAS_OP_N && +operation.value <= CUBLAS_OP_C) return std::nullopt;
  return Finding{operation.name, text("is ", +operation.value),
                 "CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C"};
}

template <class Int>
Explanation short_columns(Named<Int> leading_dimension, Named<Int> rows) {
  Explanation finding = below(std::max<Int>(rows.value, 1), leading_dimension);
  if (finding) finding->expected += text(", from ", rows.name, " ", rows.value);
  return finding;
}

template <class Int>
Explanation zero_increment(Named<Int> increment) {
  if (increment.value != 0) return std::nullopt;
  return Finding{increment.name, "is 0", "any other number"};
}

template <class Int>
Explanation gemv(const Call& /*call*/, Named<cublasOperation_t> trans, Named<Int> m, Named<Int> n,
                 Named<Int> lda, Named<Int> incx, Named<Int> incy) {
  return first_of({unknown_operation(trans), below(Int{0}, m), below(Int{0}, n),
                   short_columns(lda, m), zero_increment(incx), zero_increment(incy)});
}

template <class Int>
Explanation gemm(const Call& /*call*/, Named<cublasOperation_t> transa,
                 Named<cublasOperation_t> transb, Named<Int> m, Named<Int> n, Named<Int> k,
                 Named<Int> lda, Named<Int> ldb, Named<Int> ldc) {
  return first_of({unknown_operation(transa), unknown_operation(transb), below(Int{0}, m),
                   below(Int{0}, n), below(Int{0}, k),
                   short_columns(lda, transa.value == CUBLAS_OP_N ? m : k),
                   short_columns(ldb, transb.value == CUBLAS_OP_N ? k : n), short_columns(ldc, m)});
}

}  // namespace ferrule::detail::explanations
