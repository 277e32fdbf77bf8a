#include "cublas/internal/blas_call.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cublas/internal/handle_state.h"
#include "runtime/internal/rules.h"

namespace ferrule::detail {
namespace {

constexpr std::size_t kSmallestScratch = 4096;

std::string names_of(TypeSet types) {
  std::string names;
  for (std::uint64_t bits = types.bits(); bits != 0; bits &= bits - 1) {
    if (!names.empty()) names += std::has_single_bit(bits) ? " or " : ", ";
    names += name_of(static_cast<DataType>(std::countr_zero(bits)));
  }
  return names;
}

std::string layout_of(const MatrixView& matrix) {
  return text(is_by_row(matrix) ? "row-major" : "column-major",
              matrix.is_conjugated() ? " and conjugated" : "");
}

// Of a handle's own modes only TF32 is overruled, so that a pedantic one stays so.
cublasMath_t math_mode(cublasMath_t found, bool allows_tf32, bool keeps_sums_wide) {
  constexpr int kWideSums = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  int mode = found & ~kWideSums;
  if (allows_tf32) {
    mode = CUBLAS_TF32_TENSOR_OP_MATH;
  } else if (mode == CUBLAS_TF32_TENSOR_OP_MATH || mode == CUBLAS_TENSOR_OP_MATH) {
    mode = CUBLAS_DEFAULT_MATH;
  }
  return static_cast<cublasMath_t>(mode | (keeps_sums_wide ? kWideSums : found & kWideSums));
}

}  // namespace

bool is_being_captured(Backend backend, cudaStream_t stream) {
  constexpr cudaStreamCaptureStatus kNone = cudaStreamCaptureStatusNone;
  return cudart::try_stream_is_capturing(backend, stream, {}).value_or(kNone) != kNone;
}

std::string shape_of(const MatrixView& matrix) {
  return text(matrix.rows(), " x ", matrix.columns());
}

DataType BlasCall::common_type(std::initializer_list<Operand> operands, TypeSet allowed) const {
  const Operand& first = *operands.begin();
  for (const Operand& operand : operands) {
    require_one_of(operand, allowed);
    require_type(operand.name, operand.memory, first.memory.type(), first.name);
  }
  return first.memory.type();
}

void BlasCall::require_one_of(const Operand& operand, TypeSet allowed) const {
  require_usable(operand.name, operand.memory);
  if (!allowed.has(operand.memory.type())) {
    refuse({operand.name, text("has type ", name_of(operand.memory.type())), names_of(allowed)});
  }
  if (operand.batch_count != 1) {
    refuse({operand.name, text("is a batch of ", operand.batch_count), "a single matrix"});
  }
}

void BlasCall::require_elements(const char* name, const AnyView& view, TypeSet allowed,
                                std::int64_t size) const {
  require_one_of({name, view}, allowed);
  if (std::cmp_equal(view.size(), size)) return;
  refuse({name, text("has ", view.size(), " elements"), text(size)});
}

void BlasCall::require_size(const char* name, const VectorView& vector, std::int64_t size,
                            const char* source) const {
  if (vector.size() == size) return;
  refuse({name, text("has ", vector.size(), " elements"), text(size, ", like ", source)});
}

void BlasCall::require_shape(const char* name, const MatrixView& matrix, std::int64_t rows,
                             std::int64_t columns, const char* source) const {
  if (matrix.rows() == rows && matrix.columns() == columns) return;
  refuse({name, "is " + shape_of(matrix), text(rows, " x ", columns, ", from ", source)});
}

void BlasCall::require_product(const MatrixView& a, const MatrixView& b,
                               const MatrixView& c) const {
  if (b.rows() != a.columns()) {
    refuse({"b", "is " + shape_of(b), text(a.columns(), " rows, from a ", shape_of(a))});
  }
  if (c.rows() != a.rows() || c.columns() != b.columns()) {
    refuse({"c", "is " + shape_of(c),
            text(a.rows(), " x ", b.columns(), ", from a ", shape_of(a), ", b ", shape_of(b))});
  }
}

void BlasCall::require_apart(const char* output_name, const Footprint& output,
                             const char* input_name, const Footprint& input) const {
  if (!overlap(output, input)) return;
  refuse({output_name, text("overlaps ", input_name), "memory of its own"});
}

void BlasCall::require_stored_diagonal(const char* name, const TriangleView& triangle) const {
  if (!triangle.has_unit_diagonal()) return;
  refuse({name, "has a unit diagonal", "a stored one, as only triangular matrices may lack it"});
}

void BlasCall::require_full(const char* name, const TriangleView& triangle) const {
  if (triangle.storage() == TriangleStorage::full) return;
  refuse({name, triangle.storage() == TriangleStorage::packed ? "is packed" : "is banded",
          "a triangle of a full matrix"});
}

cublasOperation_t BlasCall::operation(const char* name, const MatrixView& input,
                                      const char* output_name, const MatrixView& output) const {
  const bool transposes = input.order() != output.order();
  if (input.is_conjugated() == output.is_conjugated()) {
    return transposes ? CUBLAS_OP_T : CUBLAS_OP_N;
  }
  if (!transposes) refuse_conjugation(name, input, output_name, output);
  return CUBLAS_OP_C;
}

void BlasCall::require_alike(const char* name, const MatrixView& matrix, const char* other_name,
                             const MatrixView& other) const {
  if (matrix.order() == other.order() && matrix.is_conjugated() == other.is_conjugated()) return;
  refuse({name, "is " + layout_of(matrix), text(layout_of(other), ", like ", other_name)});
}

void BlasCall::refuse_conjugation(const char* name, const MatrixView& matrix,
                                  const char* other_name, const MatrixView& other) const {
  refuse({name, text("is ", layout_of(matrix), " where ", other_name, " is ", layout_of(other)),
          "operands that are stored in one order, since cuBLAS conjugates only as it transposes"});
}

Number BlasCall::scalar(const char* name, DataType type, Complex value) const {
  if (value.imag != 0 && !kComplexes.has(type)) {
    refuse({name, "has an imaginary part", "a real number"});
  }
  if (type == DataType::i32 &&
      (value.real != std::trunc(value.real) || value.real < INT32_MIN || value.real > INT32_MAX)) {
    refuse({name, text("is ", value.real), "a whole number that fits i32"});
  }
  return Number(type, value);
}

cudaStream_t BlasCall::stream() const { return cublas::get_stream(backend_, handle_, {}); }

AnyView BlasCall::scratch(DataType type, std::size_t size) const {
  cudaStream_t current = stream();
  // The graph would go on using the scratch, and the host's copy of a table, after this call.
  if (is_being_captured(backend_, current)) {
    refuse({"the stream", "is being captured",
            "operands that need no table of pointers and no conjugated copy"});
  }
  auto& state = Access::resource(handle_)->attachment<BlasHandleState>();
  const std::size_t bytes = size * size_of(type);
  if (state.scratch.size() < bytes || state.scratch.size() == 0 ||
      state.scratch_stream != current || current == cudaStreamPerThread) {
    state.scratch = AnyView::allocate(backend_, DataType::untyped,
                                      std::bit_ceil(std::max(bytes, kSmallestScratch)), site_);
    state.scratch_stream = current;
  }
  mark_used(state.scratch);
  return state.scratch.subview(0, bytes, site_).reinterpreted(type, site_);
}

void BlasCall::mark_used(const AnyView& memory) const {
  mark_region_used(stream_of(handle_), memory.region());
}

void BlasCall::mark_workspace_used() const {
  Access::resource(handle_)->mark_kept_used_on(stream_of(handle_));
}

void BlasCall::set_modes() {
  const cublasPointerMode_t pointers = cublas::get_pointer_mode(backend_, handle_, {});
  const cublasPointerMode_t wanted_pointers =
      has_device_scalars_ ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
  if (pointers != wanted_pointers) {
    cublas::set_pointer_mode(backend_, handle_, wanted_pointers, site_);
    found_pointer_mode_ = found_pointer_mode_.value_or(pointers);
  }
  const cublasMath_t math = cublas::get_math_mode(backend_, handle_, {});
  if (const cublasMath_t wanted = math_mode(math, allows_tf32_, keeps_sums_wide_); math != wanted) {
    cublas::set_math_mode(backend_, handle_, wanted, site_);
    found_math_mode_ = found_math_mode_.value_or(math);
  }
  has_modes_to_set_ = false;
}

void BlasCall::restore_modes() const noexcept {
  if (found_pointer_mode_) {
    static_cast<void>(cublas::try_set_pointer_mode(backend_, handle_, *found_pointer_mode_, site_));
  }
  if (found_math_mode_) {
    static_cast<void>(cublas::try_set_math_mode(backend_, handle_, *found_math_mode_, site_));
  }
}

void BlasCall::refuse_wide() const {
  refuse({"a size or a leading dimension", "does not fit int",
          "less than 2^31, since cuBLAS has no 64-bit form of this routine"});
}

void BlasCall::refuse_form() const {
  refuse({"a", "is complex, symmetric and not in full storage",
          "a real, Hermitian or full one, since cuBLAS has no such routine"});
}

}  // namespace ferrule::detail
