#pragma once

#include <cublasLt.h>
#include <ferrule/cublas/lt_calls.h>
#include <ferrule/cublas/lt_types.h>
#include <ferrule/runtime/matrix_view.h>
#include <ferrule/runtime/owned.h>
#include <ferrule/runtime/setters.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace ferrule {

/// How a matrix, or a batch of them, lies in memory.
class FERRULE_API LtMatrixLayout : public Owned<cublasLtMatrixLayout_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// f32 by default.
    Builder& type(DataType value) { return set(type_, value); }
    /// The rows and the columns have no default.
    Builder& rows(std::int64_t count) { return set(rows_, count); }
    Builder& columns(std::int64_t count) { return set(columns_, count); }
    /// column_major by default.
    Builder& order(LtOrder value) { return set(order_, value); }
    /// By default there are no gaps. With 0, C is one row or column that is broadcast.
    Builder& leading_dimension(std::int64_t elements) { return set(leading_dimension_, elements); }
    /// 1 by default.
    Builder& batch_count(int count) { return set(batch_count_, count); }
    /// By default each matrix is where the one before would go on. With 0 they are all one.
    Builder& batch_stride(std::int64_t elements) { return set(batch_stride_, elements); }
    /// strided by default.
    Builder& batch_mode(LtBatchMode value) { return set(batch_mode_, value); }
    /// From the real parts to the imaginary ones. 0 by default, for interleaved parts.
    Builder& plane_offset(std::int64_t bytes) { return set(plane_offset_, bytes); }
    [[nodiscard]] LtMatrixLayout build(CallSite site = CallSite::here()) const;

   private:
    friend LtMatrixLayout;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    DataType type_ = DataType::f32;
    std::optional<std::int64_t> rows_;
    std::optional<std::int64_t> columns_;
    LtOrder order_ = LtOrder::column_major;
    std::optional<std::int64_t> leading_dimension_;
    int batch_count_ = 1;
    std::optional<std::int64_t> batch_stride_;
    LtBatchMode batch_mode_ = LtBatchMode::strided;
    std::int64_t plane_offset_ = 0;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  /// The layout of a view that is not conjugated.
  static LtMatrixLayout of(const MatrixView& matrix, CallSite site = CallSite::here());
  LtMatrixLayout(Backend backend, cublasLtMatrixLayout_t layout, Ownership ownership)
      : Owned(backend, layout, ownership) {}

  [[nodiscard]] DataType type(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t rows(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t columns(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtOrder order(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t leading_dimension(CallSite site = CallSite::here()) const;
  [[nodiscard]] int batch_count(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t batch_stride(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtBatchMode batch_mode(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t plane_offset(CallSite site = CallSite::here()) const;
  /// Of the whole batch, or of its table of addresses.
  [[nodiscard]] std::size_t size_in_bytes(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;
};

/// What a product computes. It keeps alive the views that it is given, and the checked `matmul`
/// refuses one that is too short or of the wrong type.
class FERRULE_API LtMatmulDescriptor : public Owned<cublasLtMatmulDesc_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// The type that sums are kept in: f32, which is the default, f64, f16 or i32.
    Builder& compute_type(DataType value) { return set(compute_type_, value); }
    /// Lets a GPU round f32 inputs to 10 bits of mantissa, for speed. Off by default.
    Builder& allow_tf32(bool allowed) { return set(allow_tf32_, allowed); }
    /// The type of alpha and beta. By default the compute type.
    Builder& scale_type(DataType value) { return set(scale_type_, value); }
    /// host by default.
    Builder& pointer_mode(LtPointerMode value) { return set(pointer_mode_, value); }
    /// Between the vectors of alpha_vector_beta_host. 0 by default.
    Builder& alpha_batch_stride(std::int64_t elements) { return set(alpha_stride_, elements); }
    /// Both are none by default.
    Builder& operation_a(LtOperation value) { return set(operation_a_, value); }
    Builder& operation_b(LtOperation value) { return set(operation_b_, value); }
    /// By default `bias` if a bias is given, and otherwise none.
    Builder& epilogue(LtEpilogue value) { return set(epilogue_, value); }
    /// A value for each row of D, or room for a gradient.
    Builder& bias(const AnyView& view) { return set(bias_, view); }
    /// 0 by default.
    Builder& bias_batch_stride(std::int64_t elements) { return set(bias_stride_, elements); }
    /// GELU's input, or ReLU's mask. The leading dimension and stride of a mask count bits.
    Builder& auxiliary(const AnyView& view) { return set(auxiliary_, view); }
    Builder& auxiliary_leading_dimension(std::int64_t elements) {
      return set(auxiliary_leading_dimension_, elements);
    }
    /// 0 by default.
    Builder& auxiliary_batch_stride(std::int64_t elements) {
      return set(auxiliary_stride_, elements);
    }
    /// For FP8: an f32 on the device that multiplies the matrix. Without one, 1.
    Builder& a_scale(const AnyView& view) { return set(a_scale_, view); }
    Builder& b_scale(const AnyView& view) { return set(b_scale_, view); }
    Builder& c_scale(const AnyView& view) { return set(c_scale_, view); }
    Builder& d_scale(const AnyView& view) { return set(d_scale_, view); }
    Builder& auxiliary_scale(const AnyView& view) { return set(auxiliary_scale_, view); }
    /// For FP8: an f32 on the device that gets the matrix's largest magnitude, before its scale.
    Builder& d_amax(const AnyView& view) { return set(d_amax_, view); }
    Builder& auxiliary_amax(const AnyView& view) { return set(auxiliary_amax_, view); }
    /// Lets an FP8 product sum with less precision. Off by default.
    Builder& fast_accumulation(bool allowed) { return set(fast_accumulation_, allowed); }
    [[nodiscard]] LtMatmulDescriptor build(CallSite site = CallSite::here()) const;

   private:
    friend LtMatmulDescriptor;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    DataType compute_type_ = DataType::f32;
    bool allow_tf32_ = false;
    std::optional<DataType> scale_type_;
    LtPointerMode pointer_mode_ = LtPointerMode::host;
    LtOperation operation_a_ = LtOperation::none;
    LtOperation operation_b_ = LtOperation::none;
    std::optional<LtEpilogue> epilogue_;
    bool fast_accumulation_ = false;
    std::int64_t alpha_stride_ = 0;
    std::int64_t bias_stride_ = 0;
    std::int64_t auxiliary_leading_dimension_ = 0;
    std::int64_t auxiliary_stride_ = 0;
    std::optional<AnyView> bias_, auxiliary_;
    std::optional<AnyView> a_scale_, b_scale_, c_scale_, d_scale_, auxiliary_scale_;
    std::optional<AnyView> d_amax_, auxiliary_amax_;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  LtMatmulDescriptor(Backend backend, cublasLtMatmulDesc_t descriptor, Ownership ownership);

  [[nodiscard]] DataType compute_type(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool allows_tf32(CallSite site = CallSite::here()) const;
  [[nodiscard]] DataType scale_type(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtPointerMode pointer_mode(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t alpha_batch_stride(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtOperation operation_a(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtOperation operation_b(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtEpilogue epilogue(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t bias_batch_stride(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t auxiliary_leading_dimension(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::int64_t auxiliary_batch_stride(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool allows_fast_accumulation(CallSite site = CallSite::here()) const;
  /// This view and those below are empty unless the address was set from one.
  [[nodiscard]] AnyView bias(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView auxiliary(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView a_scale(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView b_scale(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView c_scale(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView d_scale(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView auxiliary_scale(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView d_amax(CallSite site = CallSite::here()) const;
  [[nodiscard]] AnyView auxiliary_amax(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;
};

/// What the heuristic may choose from.
class FERRULE_API LtMatmulPreference : public Owned<cublasLtMatmulPreference_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// 0 by default.
    Builder& workspace_limit(std::size_t bytes) { return set(workspace_limit_, bytes); }
    /// Rules out the algorithms that add partial sums in place. Off by default.
    Builder& deterministic(bool required) { return set(deterministic_, required); }
    /// What each matrix's address is a multiple of. 256 by default.
    Builder& alignment_a(int bytes) { return set(alignment_a_, bytes); }
    Builder& alignment_b(int bytes) { return set(alignment_b_, bytes); }
    Builder& alignment_c(int bytes) { return set(alignment_c_, bytes); }
    Builder& alignment_d(int bytes) { return set(alignment_d_, bytes); }
    /// How many times over an algorithm may fill the device. 0 by default, for no limit.
    Builder& max_waves(float count) { return set(max_waves_, count); }
    [[nodiscard]] LtMatmulPreference build(CallSite site = CallSite::here()) const;

   private:
    friend LtMatmulPreference;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    std::size_t workspace_limit_ = 0;
    bool deterministic_ = false;
    int alignment_a_ = 256;
    int alignment_b_ = 256;
    int alignment_c_ = 256;
    int alignment_d_ = 256;
    float max_waves_ = 0;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  LtMatmulPreference(Backend backend, cublasLtMatmulPreference_t preference, Ownership ownership)
      : Owned(backend, preference, ownership) {}

  [[nodiscard]] std::size_t workspace_limit(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool is_deterministic(CallSite site = CallSite::here()) const;
  [[nodiscard]] int alignment_a(CallSite site = CallSite::here()) const;
  [[nodiscard]] int alignment_b(CallSite site = CallSite::here()) const;
  [[nodiscard]] int alignment_c(CallSite site = CallSite::here()) const;
  [[nodiscard]] int alignment_d(CallSite site = CallSite::here()) const;
  [[nodiscard]] float max_waves(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;
};

/// What a transform computes.
class FERRULE_API LtTransformDescriptor : public Owned<cublasLtMatrixTransformDesc_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// The type of alpha, of beta and of the sum. f32 by default.
    Builder& scale_type(DataType value) { return set(scale_type_, value); }
    /// host by default.
    Builder& pointer_mode(LtPointerMode value) { return set(pointer_mode_, value); }
    /// Both are none by default.
    Builder& operation_a(LtOperation value) { return set(operation_a_, value); }
    Builder& operation_b(LtOperation value) { return set(operation_b_, value); }
    [[nodiscard]] LtTransformDescriptor build(CallSite site = CallSite::here()) const;

   private:
    friend LtTransformDescriptor;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    DataType scale_type_ = DataType::f32;
    LtPointerMode pointer_mode_ = LtPointerMode::host;
    LtOperation operation_a_ = LtOperation::none;
    LtOperation operation_b_ = LtOperation::none;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  LtTransformDescriptor(Backend backend, cublasLtMatrixTransformDesc_t descriptor,
                        Ownership ownership)
      : Owned(backend, descriptor, ownership) {}

  [[nodiscard]] DataType scale_type(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtPointerMode pointer_mode(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtOperation operation_a(CallSite site = CallSite::here()) const;
  [[nodiscard]] LtOperation operation_b(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;
};

}  // namespace ferrule
