#pragma once

#include <ferrule/cudnn/tensor.h>
#include <ferrule/runtime/any_view.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ferrule {

class Cudnn;

enum class OpTensorOp : std::uint8_t { add, multiply, min, max, sqrt, one_minus };

struct OpTensorOptions {
  double alpha1 = 1;
  double alpha2 = 1;
  double beta = 0;
};

/// An operation on the elements of one or two tensors.
class FERRULE_API OpTensorDescriptor : public Owned<cudnnOpTensorDescriptor_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// add by default.
    Builder& op(OpTensorOp value) { return set(op_, value); }
    /// The type that it computes in. By default f32, which Cudnn widens to f64 for f64 data.
    Builder& compute_type(DataType value) { return set(compute_type_, value); }
    /// Whether a NaN wins a minimum or a maximum. On by default.
    Builder& propagate_nan(bool propagate) { return set(propagate_nan_, propagate); }
    [[nodiscard]] OpTensorDescriptor build(CallSite site = CallSite::here()) const;

   private:
    friend OpTensorDescriptor;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    OpTensorOp op_ = OpTensorOp::add;
    std::optional<DataType> compute_type_;
    bool propagate_nan_ = true;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  OpTensorDescriptor(Backend backend, cudnnOpTensorDescriptor_t descriptor, Ownership ownership)
      : Owned(backend, descriptor, ownership) {}

  [[nodiscard]] OpTensorOp op(CallSite site = CallSite::here()) const;
  [[nodiscard]] DataType compute_type(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool propagates_nan(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;

 private:
  OpTensorDescriptor(Backend backend, CallSite site) : Owned(backend, site) {}

  friend Cudnn;
  bool compute_type_follows_data_ = false;
};

enum class ReduceTensorOp : std::uint8_t {
  sum,
  product,
  min,
  max,
  /// The largest magnitude.
  abs_max,
  mean,
  norm1,
  norm2,
  product_without_zeros,
};

struct ReduceTensorOptions {
  double alpha = 1;
  double beta = 0;
  /// Receives a u32 or an i32 for each element of c: the place of its winner among the elements
  /// that it was reduced from. The descriptor must have been built with `indices(true)`.
  std::optional<AnyView> indices = {};
  /// Used instead of the handle's own workspace.
  std::optional<AnyView> workspace = {};
};

/// A reduction along some of a tensor's dims.
class FERRULE_API ReduceTensorDescriptor : public Owned<cudnnReduceTensorDescriptor_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// sum by default.
    Builder& op(ReduceTensorOp value) { return set(op_, value); }
    /// The type that it computes in. By default f32, which Cudnn widens to f64 for f64 data.
    Builder& compute_type(DataType value) { return set(compute_type_, value); }
    /// Whether a NaN wins a minimum or a maximum. On by default.
    Builder& propagate_nan(bool propagate) { return set(propagate_nan_, propagate); }
    /// Whether min, max or abs_max also says where it found each result. Off by default.
    Builder& indices(bool wanted) { return set(indices_, wanted); }
    [[nodiscard]] ReduceTensorDescriptor build(CallSite site = CallSite::here()) const;

   private:
    friend ReduceTensorDescriptor;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    ReduceTensorOp op_ = ReduceTensorOp::sum;
    std::optional<DataType> compute_type_;
    bool propagate_nan_ = true;
    bool indices_ = false;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  ReduceTensorDescriptor(Backend backend, cudnnReduceTensorDescriptor_t descriptor,
                         Ownership ownership)
      : Owned(backend, descriptor, ownership) {}

  [[nodiscard]] ReduceTensorOp op(CallSite site = CallSite::here()) const;
  [[nodiscard]] DataType compute_type(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool propagates_nan(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool has_indices(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;

 private:
  ReduceTensorDescriptor(Backend backend, CallSite site) : Owned(backend, site) {}

  friend Cudnn;
  bool compute_type_follows_data_ = false;
};

/// Folding moves blocks of the spatial dims into the channels, and unfolding moves them back.
enum class FoldDirection : std::uint8_t { fold, unfold };

/// A change of a tensor's layout, padding or folding. It is for 4 dims unless a list says
/// otherwise.
class FERRULE_API TensorTransformDescriptor : public Owned<cudnnTensorTransformDescriptor_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// Of the output. nchw by default.
    Builder& layout(TensorLayout value) { return set(layout_, value); }
    /// Zeros to add, one count for each dim of the tensor. 0 by default.
    Builder& padding_before(List<int> values) { return set(padding_before_, values); }
    /// 0 by default.
    Builder& padding_after(List<int> values) { return set(padding_after_, values); }
    /// The size of a block, one for each spatial dim. 1 by default.
    Builder& fold(List<int> values) { return set(fold_, values); }
    /// fold by default.
    Builder& direction(FoldDirection value) { return set(direction_, value); }
    [[nodiscard]] TensorTransformDescriptor build(CallSite site = CallSite::here()) const;

   private:
    friend TensorTransformDescriptor;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    TensorLayout layout_ = TensorLayout::nchw;
    std::vector<int> padding_before_;
    std::vector<int> padding_after_;
    std::vector<int> fold_;
    FoldDirection direction_ = FoldDirection::fold;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  TensorTransformDescriptor(Backend backend, cudnnTensorTransformDescriptor_t descriptor,
                            Ownership ownership)
      : Owned(backend, descriptor, ownership) {}

  [[nodiscard]] TensorLayout layout(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::vector<int> padding_before(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::vector<int> padding_after(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::vector<int> fold(CallSite site = CallSite::here()) const;
  [[nodiscard]] FoldDirection direction(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;

  /// The output for this input, in its type.
  [[nodiscard]] TensorDescriptor output_descriptor(const TensorDescriptor& x_desc,
                                                   CallSite site = CallSite::here()) const;

 private:
  TensorTransformDescriptor(Backend backend, CallSite site) : Owned(backend, site) {}

  // cuDNN gives neither of these back.
  int rank_ = 4;
  TensorLayout vectorised_as_ = TensorLayout::nchw_x4;
};

}  // namespace ferrule
