#pragma once

#include <ferrule/cudnn/filter.h>
#include <ferrule/cudnn/tensor.h>
#include <ferrule/runtime/algorithm_search.h>
#include <ferrule/runtime/any_view.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ferrule {

namespace detail {
class ConvolutionPlanner;
}  // namespace detail

/// Neural networks use cross-correlation. A true convolution mirrors the filter.
enum class ConvolutionMode : std::uint8_t { cross_correlation, convolution };

/// cuDNN's algorithms for all three passes. A pass refuses one that it does not have.
enum class ConvolutionAlgorithm : std::uint8_t {
  automatic,
  // Forward only.
  implicit_gemm,
  implicit_precomp_gemm,
  gemm,
  direct,
  // Every pass.
  fft,
  fft_tiling,
  winograd,
  winograd_nonfused,
  // Backward only, and algo_3 for the filter alone.
  algo_0,
  algo_1,
  algo_3,
};

struct ConvolutionOptions {
  double alpha = 1;
  double beta = 0;
  /// By default, the first of cuDNN's ranking that meets the options below.
  ConvolutionAlgorithm algorithm = ConvolutionAlgorithm::automatic;
  /// Chooses only among algorithms that give the same bits on every run.
  bool deterministic = false;
  /// The most bytes of workspace that the algorithm may need.
  std::size_t workspace_limit = std::size_t{1} << 30;
  /// Used instead of the handle's own workspace. Its size is then the limit.
  std::optional<AnyView> workspace = {};
  /// How an automatic algorithm is chosen. A trial runs on memory of its own, never the caller's
  /// tensors.
  AlgorithmSearch search = AlgorithmSearch::heuristic;
};

/// What is added to a convolution before its activation.
struct ConvolutionAddends {
  /// One for each output channel, in y's type, or in f32 where x is i8 or u8.
  AnyView bias = {};
  /// Laid out like y, which it may be.
  std::optional<AnyView> z = {};
  double z_scale = 1;
};

struct FilterAndBias {
  AnyView filter = {};
  /// One f32 for each output channel.
  std::optional<AnyView> bias = {};
};

/// What a convolution will run with.
struct ConvolutionChoice {
  ConvolutionAlgorithm algorithm = ConvolutionAlgorithm::automatic;
  std::size_t workspace_bytes = 0;
};

/// How a filter moves over its input. Padding, stride and dilation have one value for each spatial
/// dim, of which there are two unless one of them says otherwise.
class FERRULE_API ConvolutionDescriptor : public Owned<cudnnConvolutionDescriptor_t> {
 public:
  class FERRULE_API Builder : public detail::Setters<Builder> {
   public:
    /// Zeros on both sides. 0 by default.
    Builder& padding(List<int> values) { return set(padding_, values); }
    /// 1 by default.
    Builder& stride(List<int> values) { return set(stride_, values); }
    /// 1 by default.
    Builder& dilation(List<int> values) { return set(dilation_, values); }
    /// 1 by default.
    Builder& groups(int count) { return set(groups_, count); }
    /// cross_correlation by default.
    Builder& mode(ConvolutionMode value) { return set(mode_, value); }
    /// The type that sums are kept in. By default f32, which Cudnn changes to f64 for f64 data
    /// and to i32 for i8 and u8.
    Builder& compute_type(DataType value) { return set(compute_type_, value); }
    /// Lets a GPU round f32 inputs to 10 bits of mantissa, for speed. Off by default.
    Builder& allow_tf32(bool allowed) { return set(allow_tf32_, allowed); }
    /// Whether the filter and the bias come from `Cudnn::reorder_filter`. Off by default.
    Builder& reordered_filter(bool reordered) { return set(reordered_filter_, reordered); }
    [[nodiscard]] ConvolutionDescriptor build(CallSite site = CallSite::here()) const;

   private:
    friend ConvolutionDescriptor;
    explicit Builder(Backend backend) : backend_(backend) {}

    Backend backend_;
    std::vector<int> padding_;
    std::vector<int> stride_;
    std::vector<int> dilation_;
    int groups_ = 1;
    ConvolutionMode mode_ = ConvolutionMode::cross_correlation;
    std::optional<DataType> compute_type_;
    bool allow_tf32_ = false;
    bool reordered_filter_ = false;
  };

  static Builder builder(Backend backend) { return Builder(backend); }
  ConvolutionDescriptor(Backend backend, cudnnConvolutionDescriptor_t descriptor,
                        Ownership ownership)
      : Owned(backend, descriptor, ownership) {}

  [[nodiscard]] std::vector<int> padding(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::vector<int> stride(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::vector<int> dilation(CallSite site = CallSite::here()) const;
  [[nodiscard]] int groups(CallSite site = CallSite::here()) const;
  [[nodiscard]] ConvolutionMode mode(CallSite site = CallSite::here()) const;
  [[nodiscard]] DataType compute_type(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool allows_tf32(CallSite site = CallSite::here()) const;
  [[nodiscard]] bool has_reordered_filter(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;

  /// The output for this input and filter, in the input's type and layout.
  [[nodiscard]] TensorDescriptor output_descriptor(const TensorDescriptor& x_desc,
                                                   const FilterDescriptor& w_desc,
                                                   CallSite site = CallSite::here()) const;

 private:
  friend detail::ConvolutionPlanner;
  ConvolutionDescriptor(Backend backend, CallSite site) : Owned(backend, site) {}

  bool compute_type_follows_data_ = false;
};

}  // namespace ferrule
