#pragma once

#include <ferrule/cudnn/backend_descriptor.h>
#include <ferrule/cudnn/cudnn.h>
#include <ferrule/cudnn/graph_operations.h>
#include <ferrule/runtime/algorithm_search.h>
#include <ferrule/runtime/any_view.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ferrule {

namespace detail {
struct GraphModel;
}  // namespace detail

struct GraphOptions {
  AlgorithmSearch search = AlgorithmSearch::heuristic;
  /// Chooses only among engines that give the same bits on every run.
  bool deterministic = false;
  /// Lets a GPU round the f32 inputs of convolutions and matmuls to 10 bits of mantissa.
  bool allow_tf32 = false;
  /// The type that convolutions and matmuls sum in. By default f64 in a graph with an f64 input,
  /// i32 for i8 operands, and otherwise f32.
  std::optional<DataType> compute_type;
  /// The most bytes of workspace that the engine may need.
  std::size_t workspace_limit = std::size_t{1} << 30;
  /// Used instead of one that the graph allocates. Its size is then the limit.
  std::optional<AnyView> workspace;
};

struct GraphRunOptions {
  /// Used instead of the graph's. Runs that may overlap, on two streams, must not share one.
  std::optional<AnyView> workspace;
};

/// Operations that cuDNN runs as one, with the plan that was chosen for them. `get()` gives that
/// execution plan. One thread at a time may use the graphs that were built with one handle.
class FERRULE_API Graph : public Owned<cudnnBackendDescriptor_t> {
 public:
  /// Each operation checks its operands and returns its result. A result that is not made an
  /// output is virtual: it has no buffer, and is f32 (f64 in a graph of f64) unless it is cast.
  /// Copies of a builder are the same builder.
  class FERRULE_API Builder {
   public:
    Builder(const Builder&) = default;
    Builder& operator=(const Builder&) = default;
    ~Builder() = default;

    /// Dims are N, C and then the spatial ones, whatever the layout. The name is for messages.
    GraphTensor input(std::string_view name, List<std::int64_t> dims,
                      const GraphTensorOptions& options = {}, CallSite site = CallSite::here());
    /// Strides count elements, and take the place of the layout.
    GraphTensor strided_input(std::string_view name, List<std::int64_t> dims,
                              List<std::int64_t> strides, const GraphTensorOptions& options = {},
                              CallSite site = CallSite::here());
    /// With the descriptor's type, dims and strides, such as those of another layer's output.
    GraphTensor input_like(std::string_view name, const TensorDescriptor& descriptor,
                           CallSite site = CallSite::here());
    /// A constant operand for pointwise operations.
    GraphTensor scalar(double value);
    /// Has a result written to a buffer. Later operations may still read it.
    void output(std::string_view name, GraphTensor result, const GraphTensorOptions& options = {},
                CallSite site = CallSite::here());
    void strided_output(std::string_view name, GraphTensor result, List<std::int64_t> strides,
                        const GraphTensorOptions& options = {}, CallSite site = CallSite::here());

    /// With 1 to 3 spatial dims. w is [K, C / groups, ...], from which the groups follow.
    GraphTensor convolution_forward(GraphTensor x, GraphTensor w, const GraphSweep& sweep,
                                    CallSite site = CallSite::here());
    GraphTensor convolution_backward_data(GraphTensor w, GraphTensor dy, List<std::int64_t> dx_dims,
                                          const GraphSweep& sweep,
                                          CallSite site = CallSite::here());
    GraphTensor convolution_backward_filter(GraphTensor x, GraphTensor dy,
                                            List<std::int64_t> dw_dims, const GraphSweep& sweep,
                                            CallSite site = CallSite::here());

    /// [B..., M, K] times [B..., K, N]. A batch dim of 1 is repeated.
    GraphTensor matmul(GraphTensor a, GraphTensor b, CallSite site = CallSite::here());

    /// The operands have as many dims as each other, and those of size 1 are repeated.
    GraphTensor pointwise(PointwiseMode mode, List<GraphTensor> operands,
                          const PointwiseOptions& options = {}, CallSite site = CallSite::here());
    /// The same values, rounded to that type.
    GraphTensor cast(GraphTensor x, DataType type, CallSite site = CallSite::here());

    /// The result has size 1 along these axes.
    GraphTensor reduce(ReduceTensorOp op, GraphTensor x, List<int> axes,
                       CallSite site = CallSite::here());

    /// Pooling, with one size of the window for each spatial dim.
    GraphTensor resample_forward(ResampleMode mode, GraphTensor x, List<std::int64_t> window,
                                 const GraphSweep& sweep, CallSite site = CallSite::here());
    /// x and y are the forward pass's. An average takes only its dims from x, and needs no y.
    GraphTensor resample_backward(ResampleMode mode, GraphTensor dy, GraphTensor x, GraphTensor y,
                                  List<std::int64_t> window, const GraphSweep& sweep,
                                  CallSite site = CallSite::here());
    /// Doubles each spatial dim, which is the one factor that cuDNN has.
    GraphTensor upsample_bilinear(GraphTensor x, CallSite site = CallSite::here());

    /// By the statistics of x. The bias may be left out.
    GraphTensor normalization_forward(GraphNormalizationMode mode, GraphTensor x, GraphTensor scale,
                                      GraphTensor bias,
                                      const GraphNormalizationOptions& options = {},
                                      CallSite site = CallSite::here());
    /// Has the batch normalization that gave y move these statistics towards the batch's:
    /// (1 - factor) * running + factor * batch. The variance is the unbiased one.
    void update_running_statistics(GraphTensor y, GraphTensor mean, GraphTensor variance,
                                   double factor, CallSite site = CallSite::here());
    /// scale * (x - mean) * inverse_deviation + bias, with one of each for a channel.
    GraphTensor batch_normalization_inference(GraphTensor x, GraphTensor scale, GraphTensor bias,
                                              GraphTensor mean, GraphTensor inverse_deviation,
                                              CallSite site = CallSite::here());
    /// Gives dx, from the statistics that the forward pass gave. The rms mode takes no mean.
    GraphTensor normalization_backward(GraphNormalizationMode mode, GraphTensor dy, GraphTensor x,
                                       GraphTensor scale, GraphTensor mean,
                                       GraphTensor inverse_deviation,
                                       CallSite site = CallSite::here());

    /// softmax(scale * q * k' + bias) * v, for q [B, H, S, D], k [B, G, T, D] and v [B, G, T, E],
    /// where G divides H. k must be an input. The bias repeats to [B, H, S, T], or is left out.
    GraphTensor attention(GraphTensor q, GraphTensor k, GraphTensor v, GraphTensor bias,
                          const GraphAttentionOptions& options = {},
                          CallSite site = CallSite::here());

    /// Of the operation that returned `result`.
    [[nodiscard]] GraphTensor side_result(GraphTensor result, SideResult which,
                                          CallSite site = CallSite::here()) const;
    [[nodiscard]] std::vector<std::int64_t> dims(GraphTensor tensor,
                                                 CallSite site = CallSite::here()) const;
    /// Of an input or an output, for the methods of Cudnn.
    [[nodiscard]] TensorDescriptor descriptor(GraphTensor tensor,
                                              CallSite site = CallSite::here()) const;
    /// A line for each input, operation and output.
    [[nodiscard]] std::string to_string() const;

    /// The finalized operation graph, for a caller who chooses an engine. It needs no device.
    [[nodiscard]] BackendDescriptor operation_graph(const GraphOptions& options = {},
                                                    CallSite site = CallSite::here()) const;
    /// Chooses an engine, makes its plan, and allocates its workspace. Graphs that are alike and
    /// have one handle share a plan. Where no engine fits, the error is `not_supported`.
    [[nodiscard]] Graph build(const Cudnn& handle, const GraphOptions& options = {},
                              CallSite site = CallSite::here()) const;

   private:
    friend Graph;
    explicit Builder(Backend backend);

    std::shared_ptr<detail::GraphModel> model_;
  };

  static Builder builder(Backend backend) { return Builder(backend); }

  /// Queues the graph on the stream of any handle of its device. It takes a buffer for each input
  /// and output, in the order that they were declared in. It never allocates device memory,
  /// searches or waits, so it can be captured.
  void execute(const Cudnn& handle, List<AnyView> buffers, const GraphRunOptions& options = {},
               CallSite site = CallSite::here()) const;

  [[nodiscard]] std::size_t workspace_bytes(CallSite site = CallSite::here()) const;
  /// cuDNN's global index of the engine.
  [[nodiscard]] std::int64_t engine(CallSite site = CallSite::here()) const;
  [[nodiscard]] std::string to_string() const;

 private:
  struct State;
  explicit Graph(State built);
  [[nodiscard]] State& state(const char* method, CallSite site) const;
};

}  // namespace ferrule
