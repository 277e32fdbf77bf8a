// The methods of levels 1 and 2.

#include <cmath>

#include "tests/cublas/operands.h"

namespace ferrule::testing::dense {
namespace {

constexpr std::array kStorages{TriangleStorage::full, TriangleStorage::banded,
                               TriangleStorage::packed};

double magnitude(Value value) { return std::abs(value.real()) + std::abs(value.imag()); }

class BlasVectors : public BlasTest {
 protected:
  Operand<VectorView> scalar(DataType type, Value value = 0) {
    return vector(type, single(value), 1);
  }

  using Product = std::function<void(const VectorView&, const VectorView&, const GemvOptions&)>;

  void expect_product(DataType type, DataType output, const Dense& a, const Product& multiply) {
    const Dense x = draw(type, a.columns);
    const Dense y = draw(type, a.rows);
    for (const Value beta : {Value(0), draw_scalar(type)}) {
      const Value alpha = draw_scalar(type);
      const auto from = vector(type, x);
      const auto to = vector(output, previous(output, y, beta));
      multiply(from.view, to.view, {alpha, beta});
      EXPECT_TRUE(to.holds(alpha * (a * x) + beta * y));
      EXPECT_TRUE(from.holds(x));
    }
  }

  // Symmetric or Hermitian, with the form's bandwidth.
  Dense draw_mirrored(DataType type, int size, TriangleForm form, bool is_hermitian) {
    const Dense half = form.cut(draw(type, size, size));
    return half + half.mirrored(is_hermitian);
  }
};

TEST_P(BlasVectors, AxpyAndScalTakeScalarsFromEitherSide) {
  for (const DataType type : kFloatTypes) {
    const DataType scalar_type = is_half(type) ? DataType::f32 : type;
    const Dense x = draw(type, 9);
    const Dense y = draw(type, 9);
    const Value alpha = draw_scalar(type);
    const auto from = vector(type, x);
    const auto to = vector(type, y);
    blas.axpy(alpha, from.view, to.view);
    EXPECT_TRUE(to.holds(alpha * x + y));
    blas.axpy(scalar(scalar_type, -alpha).memory(), from.view, to.view);
    EXPECT_TRUE(to.holds(y));
    blas.scal(alpha, from.view);
    blas.scal(-2, from.view);
    EXPECT_TRUE(from.holds(-2.0 * alpha * x));
    blas.scal(scalar(scalar_type, alpha).memory(), to.view);
    blas.scal(scalar(real_type(scalar_type), 0.5).memory(), to.view);
    EXPECT_TRUE(to.holds(0.5 * alpha * y));
  }
}

TEST_P(BlasVectors, CopyAndSwap) {
  for (const DataType type : kClassicTypes) {
    const Dense x = draw(type, 7);
    const Dense y = draw(type, 7);
    const auto first = vector(type, x, -2);
    const auto second = vector(type, y, 3);
    blas.swap(first.view, second.view);
    EXPECT_TRUE(first.holds(y));
    EXPECT_TRUE(second.holds(x));
    blas.copy(first.view, second.view);
    EXPECT_TRUE(second.holds(y));
  }
}

TEST_P(BlasVectors, SumsAreReturnedOrWritten) {
  for (const DataType type : kFloatTypes) {
    for (const int n : {0, 1, 13}) {
      const Dense x = draw(type, n);
      const Dense y = draw(type, n);
      const VectorView u = vector(type, x, -2).view;
      const VectorView v = vector(type, y).view;
      const auto expect = [&](Value returned, const Stored& written, const Dense& expected) {
        EXPECT_TRUE(is_near(single(returned), expected, type));
        EXPECT_TRUE(written.holds(expected));
      };
      const auto sum = scalar(type, kNaN);
      blas.dotc(u, v, sum.memory());
      expect(blas.dotc(u, v), sum, x.adjoint() * y);
      blas.dotu(u, u, sum.memory());
      expect(blas.dotu(u, u), sum, x.transposed() * x);
      if (!is_complex(type)) {
        blas.dot(u, v, sum.memory());
        expect(blas.dot(u, v), sum, x.transposed() * y);
      }
      const auto norm = scalar(real_type(type), kNaN);
      blas.nrm2(u, norm.memory());
      expect(blas.nrm2(u), norm, single(std::sqrt((x.adjoint() * x)(0))));
      if (is_half(type)) continue;
      double total = 0;
      for (const Value value : x.values) total += magnitude(value);
      blas.asum(u, norm.memory());
      expect(blas.asum(u), norm, single(total));
    }
  }
}

TEST_P(BlasVectors, PositionsCountFromOneAndTakeTheFirstOfEquals) {
  for (const DataType type : kClassicTypes) {
    // As a complex number, the fourth is the largest only by |real| + |imag|.
    const Value large = is_complex(type) ? Value(4, -4) : Value(-8);
    const std::array<Value, 6> values{2, 1, 7, large, -1, -large};
    const VectorView x = vector(type, {6, 1, [&](int i, int) { return values[i]; }}, 2).view;
    EXPECT_EQ(blas.iamax(x), 4);
    EXPECT_EQ(blas.iamin(x), 2);
    EXPECT_EQ(blas.iamax(x.memory().subview(0, 0)), 0);
    for (const DataType index : {DataType::i32, DataType::i64}) {
      const auto result = scalar(index, -1);
      blas.iamax(x, result.memory());
      EXPECT_TRUE(result.holds(single(4)));
      blas.iamin(x, result.memory());
      EXPECT_TRUE(result.holds(single(2)));
    }
  }
}

TEST_P(BlasVectors, RotTurnsEachPair) {
  for (const DataType type : kFloatTypes) {
    for (const DataType sine_type : {type, real_type(type)}) {
      const Dense x = draw(type, 6);
      const Dense y = draw(type, 6);
      const Value s = draw_scalar(sine_type);
      for (const bool is_on_device : {false, true}) {
        const auto u = vector(type, x);
        const auto v = vector(type, y);
        if (is_on_device) {
          blas.rot(u.view, v.view, scalar(real_type(type), 0.25).memory(),
                   scalar(sine_type, s).memory());
        } else {
          blas.rot(u.view, v.view, {.c = 0.25, .s = s});
        }
        EXPECT_TRUE(u.holds(0.25 * x + s * y));
        EXPECT_TRUE(v.holds(0.25 * y + -std::conj(s) * x));
      }
    }
  }
}

TEST_P(BlasVectors, RotgClearsTheSecondNumber) {
  for (const DataType type : kClassicTypes) {
    const Value a = draw_scalar(type);
    const Value b = 3.0 * draw_scalar(type);
    const auto expect_rotation = [&](Value c, Value s, Value r) {
      EXPECT_TRUE(is_near(single(c * a + s * b), single(r), type));
      EXPECT_TRUE(is_near(single(c * b), single(std::conj(s) * a), type));
      EXPECT_TRUE(is_near(single(std::norm(c) + std::norm(s)), single(1), type));
    };
    const GivensRotation rotation = blas.rotg(a, b);
    expect_rotation(rotation.c, rotation.s, rotation.r);
    const auto r = scalar(type, a);
    const auto c = scalar(real_type(type));
    const auto s = scalar(type);
    blas.rotg(r.memory(), scalar(type, b).memory(), c.memory(), s.memory());
    expect_rotation(c.read()(0), s.read()(0), r.read()(0));
  }
}

TEST_P(BlasVectors, AModifiedRotationClearsTheSecondNumberAndKeepsTheLength) {
  for (const DataType type : kRealTypes) {
    // These reach all four of BLAS's flags.
    for (const auto& given :
         {std::array{2.0, 3.0, 4.0, 1.0}, std::array{2.0, 3.0, 0.5, 2.0},
          std::array{2.0, 3.0, 1.0, 0.0}, std::array{0x1p-26, 0x1p-28, 1., 1.}}) {
      const auto [d1, d2, x1, y1] = given;
      const double length = d1 * x1 * x1 + d2 * y1 * y1;
      const auto expect_cleared = [&](const Stored& x, const Stored& y, Value scale, Value first) {
        EXPECT_TRUE(x.holds(single(first)));
        EXPECT_TRUE(y.holds(single(0)));
        EXPECT_TRUE(is_near(single(scale * first * first / length), single(1), type));
      };
      const ModifiedGivensRotation rotation = blas.rotmg(d1, d2, x1, y1);
      auto x = scalar(type, x1);
      auto y = scalar(type, y1);
      blas.rotm(x.view, y.view, rotation);
      expect_cleared(x, y, rotation.d1, rotation.x1);

      x = scalar(type, x1);
      y = scalar(type, y1);
      const auto scale = scalar(type, d1);
      const auto first = scalar(type, x1);
      const AnyView parameters = AnyView::allocate(backend(), type, 5);
      blas.rotmg(scale.memory(), scalar(type, d2).memory(), first.memory(), y.memory(), parameters);
      blas.rotm(x.view, y.view, parameters);
      expect_cleared(x, y, scale.read()(0), first.read()(0));
    }
  }
}

TEST_P(BlasVectors, GemvTakesEveryLayoutAndType) {
  for (const DataType type : kFloatTypes) {
    for (const Layout layout : layouts_of(type)) {
      for (const auto& [m, n] : {std::pair(5, 7), std::pair(4, 0), std::pair(0, 3)}) {
        const Dense a = draw(type, m, n);
        const MatrixView full = matrix(type, a, layout).view;
        SCOPED_TRACE(full.to_string());
        const Product multiply = [&](auto&... rest) { blas.gemv(full, rest...); };
        expect_product(type, type, a, multiply);
        if (is_half(type)) {
          expect_product(type, DataType::f32, a, multiply);
          continue;
        }
        const BandView narrow = band(type, a, layout, 1, 2).view;
        SCOPED_TRACE(narrow.to_string());
        expect_product(type, type, banded(a, 1, 2),
                       [&](auto&... rest) { blas.gemv(narrow, rest...); });
      }
    }
  }
}

TEST_P(BlasVectors, SymmetricAndHermitianProducts) {
  for (const DataType type : kClassicTypes) {
    for (const TriangleForm form : triangle_forms_of(type, kStorages)) {
      const Dense hermitian = draw_mirrored(type, 5, form, true);
      const TriangleView a = triangle(type, hermitian, form).view;
      SCOPED_TRACE(a.to_string());
      expect_product(type, type, hermitian, [&](auto&... rest) { blas.hemv(a, rest...); });
      if (is_complex(type) && form.storage != TriangleStorage::full) continue;
      const Dense symmetric = draw_mirrored(type, 5, form, false);
      const TriangleView b = triangle(type, symmetric, form).view;
      expect_product(type, type, symmetric, [&](auto&... rest) { blas.symv(b, rest...); });
    }
  }
}

TEST_P(BlasVectors, TriangularProductsAndSolutions) {
  for (const DataType type : kClassicTypes) {
    for (const TriangleForm form : triangle_forms_of(type, kStorages)) {
      for (const bool is_unit : {false, true}) {
        const Dense stored = form.cut(draw_dominant(type, 5, 5));
        const Dense a = is_unit ? stored + -1.0 * banded(stored, 0, 0) + identity(5) : stored;
        const TriangleView whole = triangle(type, stored, form).view;
        const TriangleView view = is_unit ? whole.with_unit_diagonal() : whole;
        SCOPED_TRACE(view.to_string());
        const Dense x = draw(type, 5);
        const auto product = vector(type, x);
        blas.trmv(view, product.view);
        EXPECT_TRUE(product.holds(a * x));
        const auto solution = vector(type, a * x);
        blas.trsv(view, solution.view);
        EXPECT_TRUE(solution.holds(x));
      }
    }
  }
}

TEST_P(BlasVectors, OuterProducts) {
  for (const DataType type : kClassicTypes) {
    for (const Layout layout : layouts_of(type)) {
      const Dense a = draw(type, 3, 5);
      const Dense x = draw(type, 3);
      const Dense y = draw(type, 5);
      const Value alpha = draw_scalar(type);
      for (const bool conjugates : {false, true}) {
        const auto sum = matrix(type, a, layout);
        (blas.*(conjugates ? &Cublas::gerc : &Cublas::ger))(alpha, vector(type, x).view,
                                                            vector(type, y).view, sum.view, {});
        EXPECT_TRUE(sum.holds(a + alpha * (x * y.mirrored(conjugates)))) << sum.view.to_string();
      }
    }
  }
}

TEST_P(BlasVectors, SymmetricAndHermitianUpdates) {
  for (const DataType type : kClassicTypes) {
    for (const TriangleForm form :
         triangle_forms_of(type, {TriangleStorage::full, TriangleStorage::packed})) {
      for (const bool is_hermitian : {false, true}) {
        if (is_complex(type) && !is_hermitian && form.storage != TriangleStorage::full) continue;
        Dense a = draw_mirrored(type, 4, form, is_hermitian);
        const Dense x = draw(type, 4);
        const Dense y = draw(type, 4);
        const VectorView u = vector(type, x).view;
        const VectorView v = vector(type, y).view;
        const Value alpha = draw_scalar(type);
        const auto sum = triangle(type, a, form);
        SCOPED_TRACE(sum.view.to_string());

        is_hermitian ? blas.her(alpha.real(), u, sum.view) : blas.syr(alpha, u, sum.view);
        a = a + (is_hermitian ? alpha.real() : alpha) * (x * x.mirrored(is_hermitian));
        EXPECT_TRUE(sum.holds(form.cut(a)));

        is_hermitian ? blas.her2(alpha, u, v, sum.view) : blas.syr2(alpha, u, v, sum.view);
        const Dense p = alpha * (x * y.mirrored(is_hermitian));
        EXPECT_TRUE(sum.holds(form.cut(a + p + p.mirrored(is_hermitian))));
      }
    }
  }
}

INSTANTIATE_FOR_EVERY_BACKEND(BlasVectors);

}  // namespace
}  // namespace ferrule::testing::dense
