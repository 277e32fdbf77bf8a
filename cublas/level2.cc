// The methods of Cublas on a matrix and vectors. Where cuBLAS sees the conjugate of the matrix, the
// whole equation is conjugated, which costs only passes over the vectors.

#include <ferrule/cublas/cublas.h>

#include <cstdlib>
#include <tuple>

#include "cublas/internal/products.h"

namespace ferrule {
namespace {

using detail::BlasCall;
using detail::conjugate_if;
using detail::is_by_row;
using detail::kComplexes;
using detail::Number;
using detail::stored_columns;
using detail::stored_operation;
using detail::stored_rows;
using detail::stored_triangle;

void conjugate(BlasCall& call, const VectorView& x) {
  if (x.size() == 0) return;
  const DataType real = detail::real_part_of(x.memory().type());
  const AnyView parts = x.memory().reinterpreted(real, call.site());
  const std::int64_t step = x.size() == 1 ? 1 : 2 * std::abs(x.increment());
  call.run(FERRULE_REAL_FORMS(scal), real, x.size(), Number(real, -1),
           parts.subview(1, parts.size() - 1, call.site()), step);
}

// Copies x to one half of the scratch, so that a call can have two.
VectorView conjugated_copy(BlasCall& call, const VectorView& x, std::size_t half = 0) {
  const auto size = static_cast<std::size_t>(x.size());
  const DataType type = x.memory().type();
  VectorView copy = call.scratch(type, 2 * size).subview(half * size, size, call.site());
  call.run(FERRULE_COMPLEX_FORMS(copy), type, x.size(), x.memory(), x.increment(), copy.memory(),
           copy.increment());
  conjugate(call, copy);
  return copy;
}

// The operands of y = alpha * a * x + beta * y, as cuBLAS must be given them.
class Product {
 public:
  Product(BlasCall& call, DataType scalar_type, bool conjugates, const VectorView& x,
          const VectorView& y, const GemvOptions& options)
      : alpha(call.scalar("alpha", scalar_type, conjugate_if(conjugates, options.alpha))),
        beta(call.scalar("beta", scalar_type, conjugate_if(conjugates, options.beta))),
        input(conjugates ? conjugated_copy(call, x) : x),
        call_(call),
        conjugated_output_(conjugates ? &y : nullptr) {
    if (conjugates && options.beta != 0) conjugate(call, y);
  }

  void finish() const {
    if (conjugated_output_ != nullptr) conjugate(call_, *conjugated_output_);
  }

  Number alpha;
  Number beta;
  VectorView input;

 private:
  BlasCall& call_;
  const VectorView* conjugated_output_;
};

void require_operands(const BlasCall& call, const MatrixView& elements, std::int64_t rows,
                      std::int64_t columns, const VectorView& x, const VectorView& y) {
  call.require_size("x", x, columns, "the columns of a");
  call.require_size("y", y, rows, "the rows of a");
  call.require_apart("y", y, "a", elements);
  call.require_apart("y", y, "x", x);
}

// Without columns, BLAS's gemv would return before it applies beta; its gemm does apply it.
void apply_beta(BlasCall& call, const VectorView& x, const VectorView& y,
                const GemvOptions& options) {
  const std::int64_t step = y.size() > 1 ? std::abs(y.increment()) : 1;
  detail::multiply(call, {"x", x.memory().column_major(1, 0, 0, call.site())},
                   {"a", x.memory().column_major(0, y.size(), 0, call.site())},
                   {"y", y.memory().column_major(1, y.size(), step, call.site())},
                   {.alpha = options.alpha, .beta = options.beta});
}

std::int64_t bandwidth(const TriangleView& a) { return stored_rows(a.elements()) - 1; }

void multiply_symmetric(BlasCall&& call, bool is_hermitian, const TriangleView& a,
                        const VectorView& x, const VectorView& y, const GemvOptions& options) {
  const MatrixView& stored = a.elements();
  const DataType type = call.common_type({{"a", stored}, {"x", x}, {"y", y}});
  const bool is_complex = kComplexes.has(type);
  call.require_stored_diagonal("a", a);
  if (is_complex && !is_hermitian) call.require_full("a", a);
  require_operands(call, stored, a.size(), a.size(), x, y);

  const Product p(call, type, is_complex && detail::is_seen_conjugated(stored, is_hermitian), x, y,
                  options);
  if (a.storage() == TriangleStorage::full) {
    call.run(is_hermitian ? FERRULE_FORMS_OF(ssymv, dsymv, chemv, zhemv) : FERRULE_FORMS(symv),
             type, stored_triangle(a), a.size(), p.alpha, stored.memory(),
             stored.leading_dimension(), p.input.memory(), p.input.increment(), p.beta, y.memory(),
             y.increment());
  } else if (a.storage() == TriangleStorage::banded) {
    call.run(FERRULE_FORMS_OF(ssbmv, dsbmv, chbmv, zhbmv), type, stored_triangle(a), a.size(),
             bandwidth(a), p.alpha, stored.memory(), stored.leading_dimension(), p.input.memory(),
             p.input.increment(), p.beta, y.memory(), y.increment());
  } else {
    call.run(FERRULE_FORMS_OF(sspmv, dspmv, chpmv, zhpmv), type, stored_triangle(a), a.size(),
             p.alpha, stored.memory(), p.input.memory(), p.input.increment(), p.beta, y.memory(),
             y.increment());
  }
  p.finish();
}

void apply_triangular(BlasCall&& call, bool solves, const TriangleView& a, const VectorView& x) {
  const MatrixView& stored = a.elements();
  const DataType type = call.common_type({{"a", stored}, {"x", x}});
  call.require_size("x", x, a.size(), "the columns of a");
  call.require_apart("x", x, "a", stored);

  const cublasFillMode_t triangle = stored_triangle(a);
  const cublasOperation_t operation = stored_operation(stored);
  const cublasDiagType_t diagonal = detail::diagonal_of(a);
  if (detail::is_only_conjugated(stored)) conjugate(call, x);
  if (a.storage() == TriangleStorage::full) {
    call.run(solves ? FERRULE_FORMS(trsv) : FERRULE_FORMS(trmv), type, triangle, operation,
             diagonal, a.size(), stored.memory(), stored.leading_dimension(), x.memory(),
             x.increment());
  } else if (a.storage() == TriangleStorage::banded) {
    call.run(solves ? FERRULE_FORMS(tbsv) : FERRULE_FORMS(tbmv), type, triangle, operation,
             diagonal, a.size(), bandwidth(a), stored.memory(), stored.leading_dimension(),
             x.memory(), x.increment());
  } else {
    call.run(solves ? FERRULE_FORMS(tpsv) : FERRULE_FORMS(tpmv), type, triangle, operation,
             diagonal, a.size(), stored.memory(), x.memory(), x.increment());
  }
  if (detail::is_only_conjugated(stored)) conjugate(call, x);
}

void add_outer_product(BlasCall&& call, bool conjugates_y, Complex alpha, const VectorView& x,
                       const VectorView& y, const MatrixView& a) {
  const DataType type = call.common_type({{"x", x}, {"y", y}, {"a", a}});
  call.require_size("x", x, a.rows(), "the rows of a");
  call.require_size("y", y, a.columns(), "the columns of a");
  call.require_apart("a", a, "x", x);
  call.require_apart("a", a, "y", y);
  const Number factor = call.scalar("alpha", type, conjugate_if(a.is_conjugated(), alpha));

  const bool flips_x = a.is_conjugated();
  const bool flips_y = kComplexes.has(type) && a.is_conjugated() != conjugates_y;
  const auto& [column, flips_column, row, flips_row] =
      is_by_row(a) ? std::tie(y, flips_y, x, flips_x) : std::tie(x, flips_x, y, flips_y);
  const VectorView left = flips_column ? conjugated_copy(call, column) : column;
  call.run(flips_row ? FERRULE_FORMS_OF(sger, dger, cgerc, zgerc)
                     : FERRULE_FORMS_OF(sger, dger, cgeru, zgeru),
           type, left.size(), row.size(), factor, left.memory(), left.increment(), row.memory(),
           row.increment(), a.memory(), a.leading_dimension());
}

// With a null `y`, it has rank 1.
void update_symmetric(BlasCall&& call, bool is_hermitian, Complex alpha, const VectorView& x,
                      const VectorView* y, const TriangleView& a) {
  const MatrixView& stored = a.elements();
  const VectorView& second = y == nullptr ? x : *y;
  const DataType type = call.common_type({{"x", x}, {"y", second}, {"a", stored}});
  const bool is_complex = kComplexes.has(type);
  const bool is_packed = a.storage() == TriangleStorage::packed;
  call.require_stored_diagonal("a", a);
  if (!is_packed || (is_complex && !is_hermitian)) call.require_full("a", a);
  call.require_size("x", x, a.size(), "the rows of a");
  call.require_size("y", second, a.size(), "the rows of a");
  call.require_apart("a", stored, "x", x);
  call.require_apart("a", stored, "y", second);

  const bool flips = is_complex && detail::is_seen_conjugated(stored, is_hermitian);
  const Number factor =
      call.scalar("alpha", is_hermitian && y == nullptr ? detail::real_part_of(type) : type,
                  conjugate_if(flips, alpha));
  const cublasFillMode_t triangle = stored_triangle(a);
  const VectorView u = flips ? conjugated_copy(call, x) : x;
  if (y != nullptr) {
    const VectorView v = flips ? conjugated_copy(call, *y, 1) : *y;
    if (is_packed) {
      call.run(FERRULE_FORMS_OF(sspr2, dspr2, chpr2, zhpr2), type, triangle, a.size(), factor,
               u.memory(), u.increment(), v.memory(), v.increment(), stored.memory());
    } else {
      call.run(is_hermitian ? FERRULE_FORMS_OF(ssyr2, dsyr2, cher2, zher2) : FERRULE_FORMS(syr2),
               type, triangle, a.size(), factor, u.memory(), u.increment(), v.memory(),
               v.increment(), stored.memory(), stored.leading_dimension());
    }
  } else if (is_packed) {
    call.run(FERRULE_FORMS_OF(sspr, dspr, chpr, zhpr), type, triangle, a.size(), factor, u.memory(),
             u.increment(), stored.memory());
  } else if (is_complex && is_hermitian) {
    call.run(FERRULE_COMPLEX_FORMS(her), type, triangle, a.size(), factor, u.memory(),
             u.increment(), stored.memory(), stored.leading_dimension());
  } else {
    call.run(FERRULE_FORMS(syr), type, triangle, a.size(), factor, u.memory(), u.increment(),
             stored.memory(), stored.leading_dimension());
  }
}

}  // namespace

void Cublas::gemv(const MatrixView& a, const VectorView& x, const VectorView& y,
                  const GemvOptions& options, CallSite site) {
  BlasCall call("Cublas::gemv", *this, site);
  const DataType scalar_type = detail::gemv_scalar_type(call, {"a", a}, {"x", x}, {"y", y});
  require_operands(call, a, a.rows(), a.columns(), x, y);
  if (a.columns() == 0) {
    apply_beta(call, x, y, options);
    return;
  }
  const DataType type = a.memory().type();
  const Product p(call, scalar_type, detail::is_only_conjugated(a), x, y, options);
  if (detail::kHalves.has(type)) {
    // These types have only batched routines.
    call.keep_sums_wide();
    detail::run_gemv(call, FERRULE_GEMV_FORMS(gemv_strided_batched), type, y.memory().type(),
                     stored_operation(a), stored_rows(a), stored_columns(a), p.alpha, a.memory(),
                     a.leading_dimension(), 0LL, x.memory(), x.increment(), 0LL, p.beta, y.memory(),
                     y.increment(), 0LL, std::int64_t{1});
  } else {
    call.run(FERRULE_FORMS(gemv), type, stored_operation(a), stored_rows(a), stored_columns(a),
             p.alpha, a.memory(), a.leading_dimension(), p.input.memory(), p.input.increment(),
             p.beta, y.memory(), y.increment());
  }
  p.finish();
}

void Cublas::gemv(const BandView& a, const VectorView& x, const VectorView& y,
                  const GemvOptions& options, CallSite site) {
  BlasCall call("Cublas::gemv", *this, site);
  const MatrixView& stored = a.elements();
  const DataType type = call.common_type({{"a", stored}, {"x", x}, {"y", y}});
  require_operands(call, stored, a.rows(), a.columns(), x, y);
  if (a.columns() == 0) {
    apply_beta(call, x, y, options);
    return;
  }
  const BandView seen = is_by_row(stored) ? a.transposed() : a;
  const Product p(call, type, detail::is_only_conjugated(stored), x, y, options);
  call.run(FERRULE_FORMS(gbmv), type, stored_operation(stored), seen.rows(), seen.columns(),
           seen.below(), seen.above(), p.alpha, stored.memory(), stored.leading_dimension(),
           p.input.memory(), p.input.increment(), p.beta, y.memory(), y.increment());
  p.finish();
}

void Cublas::symv(const TriangleView& a, const VectorView& x, const VectorView& y,
                  const GemvOptions& options, CallSite site) {
  multiply_symmetric({"Cublas::symv", *this, site}, false, a, x, y, options);
}

void Cublas::hemv(const TriangleView& a, const VectorView& x, const VectorView& y,
                  const GemvOptions& options, CallSite site) {
  multiply_symmetric({"Cublas::hemv", *this, site}, true, a, x, y, options);
}

void Cublas::trmv(const TriangleView& a, const VectorView& x, CallSite site) {
  apply_triangular({"Cublas::trmv", *this, site}, false, a, x);
}

void Cublas::trsv(const TriangleView& a, const VectorView& x, CallSite site) {
  apply_triangular({"Cublas::trsv", *this, site}, true, a, x);
}

void Cublas::ger(Complex alpha, const VectorView& x, const VectorView& y, const MatrixView& a,
                 CallSite site) {
  add_outer_product({"Cublas::ger", *this, site}, false, alpha, x, y, a);
}

void Cublas::gerc(Complex alpha, const VectorView& x, const VectorView& y, const MatrixView& a,
                  CallSite site) {
  add_outer_product({"Cublas::gerc", *this, site}, true, alpha, x, y, a);
}

void Cublas::syr(Complex alpha, const VectorView& x, const TriangleView& a, CallSite site) {
  update_symmetric({"Cublas::syr", *this, site}, false, alpha, x, nullptr, a);
}

void Cublas::her(double alpha, const VectorView& x, const TriangleView& a, CallSite site) {
  update_symmetric({"Cublas::her", *this, site}, true, alpha, x, nullptr, a);
}

void Cublas::syr2(Complex alpha, const VectorView& x, const VectorView& y, const TriangleView& a,
                  CallSite site) {
  update_symmetric({"Cublas::syr2", *this, site}, false, alpha, x, &y, a);
}

void Cublas::her2(Complex alpha, const VectorView& x, const VectorView& y, const TriangleView& a,
                  CallSite site) {
  update_symmetric({"Cublas::her2", *this, site}, true, alpha, x, &y, a);
}

}  // namespace ferrule
