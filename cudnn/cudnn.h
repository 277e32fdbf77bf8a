#pragma once

#include <cudnn.h>
#include <ferrule/cudnn/activation.h>
#include <ferrule/cudnn/calls.h>
#include <ferrule/cudnn/convolution.h>
#include <ferrule/cudnn/ctc_loss.h>
#include <ferrule/cudnn/dropout.h>
#include <ferrule/cudnn/filter.h>
#include <ferrule/cudnn/lrn.h>
#include <ferrule/cudnn/normalization.h>
#include <ferrule/cudnn/pooling.h>
#include <ferrule/cudnn/prepared_convolution.h>
#include <ferrule/cudnn/rnn.h>
#include <ferrule/cudnn/softmax.h>
#include <ferrule/cudnn/spatial_transformer.h>
#include <ferrule/cudnn/tensor.h>
#include <ferrule/cudnn/tensor_operations.h>
#include <ferrule/runtime/any_view.h>
#include <ferrule/runtime/owned.h>
#include <ferrule/runtime/scaling.h>
#include <ferrule/runtime/stream.h>

#include <cstddef>

namespace ferrule {

struct AddOptions {
  double alpha = 1;
  double beta = 1;
};

/// The memory that training takes besides its tensors.
struct SpaceSizes {
  /// Enough for every pass. The handle provides it unless the caller does.
  std::size_t workspace_bytes = 0;
  /// The caller's, since it carries the forward pass's results to the backward passes.
  std::size_t reserve_bytes = 0;
};

/// A cuDNN handle. Tensors come in cuDNN's order, each after its descriptor, with the output last;
/// `dy` is the gradient of `y`. An output may not overlap an input, unless the method may run in
/// place and they are the same tensor. One thread at a time may use it.
class FERRULE_API Cudnn : public Owned<cudnnHandle_t> {
 public:
  explicit Cudnn(Backend backend, CallSite site = CallSite::here());
  /// It stays on the stream that it has, until `set_stream`.
  Cudnn(Backend backend, cudnnHandle_t handle, Ownership ownership);

  /// Later work is queued on the stream, which the handle keeps alive.
  void set_stream(const Stream& stream, CallSite site = CallSite::here());

  /// The handle chooses an algorithm, remembers the choice, and reuses one workspace.
  void convolution_forward(const ConvolutionDescriptor& conv, const TensorDescriptor& x_desc,
                           const AnyView& x, const FilterDescriptor& w_desc, const AnyView& w,
                           const TensorDescriptor& y_desc, const AnyView& y,
                           const ConvolutionOptions& options = {},
                           CallSite site = CallSite::here());
  void convolution_backward_data(const ConvolutionDescriptor& conv, const FilterDescriptor& w_desc,
                                 const AnyView& w, const TensorDescriptor& dy_desc,
                                 const AnyView& dy, const TensorDescriptor& dx_desc,
                                 const AnyView& dx, const ConvolutionOptions& options = {},
                                 CallSite site = CallSite::here());
  void convolution_backward_filter(const ConvolutionDescriptor& conv,
                                   const TensorDescriptor& x_desc, const AnyView& x,
                                   const TensorDescriptor& dy_desc, const AnyView& dy,
                                   const FilterDescriptor& dw_desc, const AnyView& dw,
                                   const ConvolutionOptions& options = {},
                                   CallSite site = CallSite::here());
  /// Sums dy over all but its channels, into db of dims [1, C, 1, 1].
  void convolution_backward_bias(const TensorDescriptor& dy_desc, const AnyView& dy,
                                 const TensorDescriptor& db_desc, const AnyView& db,
                                 const Scaling& scaling = {}, CallSite site = CallSite::here());

  /// The algorithm and the workspace that each pass takes with these options.
  ConvolutionChoice choose_convolution_forward(const ConvolutionDescriptor& conv,
                                               const TensorDescriptor& x_desc,
                                               const FilterDescriptor& w_desc,
                                               const TensorDescriptor& y_desc,
                                               const ConvolutionOptions& options = {},
                                               CallSite site = CallSite::here());
  ConvolutionChoice choose_convolution_backward_data(const ConvolutionDescriptor& conv,
                                                     const FilterDescriptor& w_desc,
                                                     const TensorDescriptor& dy_desc,
                                                     const TensorDescriptor& dx_desc,
                                                     const ConvolutionOptions& options = {},
                                                     CallSite site = CallSite::here());
  ConvolutionChoice choose_convolution_backward_filter(const ConvolutionDescriptor& conv,
                                                       const TensorDescriptor& x_desc,
                                                       const TensorDescriptor& dy_desc,
                                                       const FilterDescriptor& dw_desc,
                                                       const ConvolutionOptions& options = {},
                                                       CallSite site = CallSite::here());

  /// Chooses and allocates now, so that running does neither. Alpha and beta are fixed here too.
  PreparedConvolution prepare_convolution_forward(const ConvolutionDescriptor& conv,
                                                  const TensorDescriptor& x_desc,
                                                  const FilterDescriptor& w_desc,
                                                  const TensorDescriptor& y_desc,
                                                  const ConvolutionOptions& options = {},
                                                  CallSite site = CallSite::here());
  PreparedConvolution prepare_convolution_backward_data(const ConvolutionDescriptor& conv,
                                                        const FilterDescriptor& w_desc,
                                                        const TensorDescriptor& dy_desc,
                                                        const TensorDescriptor& dx_desc,
                                                        const ConvolutionOptions& options = {},
                                                        CallSite site = CallSite::here());
  PreparedConvolution prepare_convolution_backward_filter(const ConvolutionDescriptor& conv,
                                                          const TensorDescriptor& x_desc,
                                                          const TensorDescriptor& dy_desc,
                                                          const FilterDescriptor& dw_desc,
                                                          const ConvolutionOptions& options = {},
                                                          CallSite site = CallSite::here());

  /// y = activation(alpha * convolution + bias + z_scale * z), for relu or identity. Without z,
  /// beta * y takes its place.
  void convolution_bias_activation_forward(
      const ConvolutionDescriptor& conv, const ActivationDescriptor& activation,
      const TensorDescriptor& x_desc, const AnyView& x, const FilterDescriptor& w_desc,
      const AnyView& w, const ConvolutionAddends& addends, const TensorDescriptor& y_desc,
      const AnyView& y, const ConvolutionOptions& options = {}, CallSite site = CallSite::here());
  /// Writes the patches that the filter meets as a matrix of C * R * S rows and N * P * Q columns,
  /// where R, S are the filter's spatial dims and P, Q the output's.
  void im2col(const ConvolutionDescriptor& conv, const TensorDescriptor& x_desc, const AnyView& x,
              const FilterDescriptor& w_desc, const AnyView& columns,
              CallSite site = CallSite::here());
  /// Reorders an nchw_x32 filter once, for convolutions built with `reordered_filter(true)`.
  void reorder_filter(const FilterDescriptor& w_desc, const FilterAndBias& source,
                      const FilterAndBias& reordered, CallSite site = CallSite::here());

  void pooling_forward(const PoolingDescriptor& pooling, const TensorDescriptor& x_desc,
                       const AnyView& x, const TensorDescriptor& y_desc, const AnyView& y,
                       const Scaling& scaling = {}, CallSite site = CallSite::here());
  void pooling_backward(const PoolingDescriptor& pooling, const TensorDescriptor& y_desc,
                        const AnyView& y, const TensorDescriptor& dy_desc, const AnyView& dy,
                        const TensorDescriptor& x_desc, const AnyView& x,
                        const TensorDescriptor& dx_desc, const AnyView& dx,
                        const Scaling& scaling = {}, CallSite site = CallSite::here());

  /// These may run in place.
  void activation_forward(const ActivationDescriptor& activation, const TensorDescriptor& x_desc,
                          const AnyView& x, const TensorDescriptor& y_desc, const AnyView& y,
                          const Scaling& scaling = {}, CallSite site = CallSite::here());
  void activation_backward(const ActivationDescriptor& activation, const TensorDescriptor& y_desc,
                           const AnyView& y, const TensorDescriptor& dy_desc, const AnyView& dy,
                           const TensorDescriptor& x_desc, const AnyView& x,
                           const TensorDescriptor& dx_desc, const AnyView& dx,
                           const Scaling& scaling = {}, CallSite site = CallSite::here());

  /// Across channels.
  void lrn_forward(const LrnDescriptor& lrn, const TensorDescriptor& x_desc, const AnyView& x,
                   const TensorDescriptor& y_desc, const AnyView& y, const Scaling& scaling = {},
                   CallSite site = CallSite::here());
  void lrn_backward(const LrnDescriptor& lrn, const TensorDescriptor& y_desc, const AnyView& y,
                    const TensorDescriptor& dy_desc, const AnyView& dy,
                    const TensorDescriptor& x_desc, const AnyView& x,
                    const TensorDescriptor& dx_desc, const AnyView& dx, const Scaling& scaling = {},
                    CallSite site = CallSite::here());

  /// Over a window of the spatial dims. dy and the means are laid out like x.
  void divisive_normalization_forward(const LrnDescriptor& lrn, const TensorDescriptor& x_desc,
                                      const AnyView& x, const TensorDescriptor& y_desc,
                                      const AnyView& y,
                                      const DivisiveNormalizationOptions& options = {},
                                      CallSite site = CallSite::here());
  void divisive_normalization_backward(const LrnDescriptor& lrn, const TensorDescriptor& x_desc,
                                       const AnyView& x, const AnyView& dy,
                                       const TensorDescriptor& dx_desc, const AnyView& dx,
                                       const DivisiveNormalizationOptions& options = {},
                                       CallSite site = CallSite::here());
  std::size_t divisive_normalization_workspace_bytes(const TensorDescriptor& x_desc,
                                                     CallSite site = CallSite::here());

  /// These may run in place.
  void softmax_forward(const TensorDescriptor& x_desc, const AnyView& x,
                       const TensorDescriptor& y_desc, const AnyView& y,
                       const SoftmaxOptions& options = {}, CallSite site = CallSite::here());
  void softmax_backward(const TensorDescriptor& y_desc, const AnyView& y,
                        const TensorDescriptor& dy_desc, const AnyView& dy,
                        const TensorDescriptor& dx_desc, const AnyView& dx,
                        const SoftmaxOptions& options = {}, CallSite site = CallSite::here());

  /// c = alpha * a + beta * c, with a repeated along its dims of size 1. c may be a.
  void add_tensor(const TensorDescriptor& a_desc, const AnyView& a, const TensorDescriptor& c_desc,
                  const AnyView& c, const AddOptions& options = {},
                  CallSite site = CallSite::here());
  /// The value is rounded to a floating-point type, and must be exact in an integer type.
  void set_tensor(const TensorDescriptor& y_desc, const AnyView& y, double value,
                  CallSite site = CallSite::here());
  void scale_tensor(const TensorDescriptor& y_desc, const AnyView& y, double factor,
                    CallSite site = CallSite::here());
  /// Copies to another layout or type. With a descriptor, it also pads and folds.
  void transform_tensor(const TensorDescriptor& x_desc, const AnyView& x,
                        const TensorDescriptor& y_desc, const AnyView& y,
                        const Scaling& scaling = {}, CallSite site = CallSite::here());
  void transform_tensor(const TensorTransformDescriptor& transform, const TensorDescriptor& x_desc,
                        const AnyView& x, const TensorDescriptor& y_desc, const AnyView& y,
                        const Scaling& scaling = {}, CallSite site = CallSite::here());
  void transform_filter(const TensorTransformDescriptor& transform, const FilterDescriptor& x_desc,
                        const AnyView& x, const FilterDescriptor& y_desc, const AnyView& y,
                        const Scaling& scaling = {}, CallSite site = CallSite::here());
  /// c = op(alpha1 * a, alpha2 * b) + beta * c, with b repeated along its dims of size 1. c may be
  /// a, or both a and b.
  void op_tensor(const OpTensorDescriptor& op, const TensorDescriptor& a_desc, const AnyView& a,
                 const TensorDescriptor& b_desc, const AnyView& b, const TensorDescriptor& c_desc,
                 const AnyView& c, const OpTensorOptions& options = {},
                 CallSite site = CallSite::here());
  /// For sqrt and one_minus.
  void op_tensor(const OpTensorDescriptor& op, const TensorDescriptor& a_desc, const AnyView& a,
                 const TensorDescriptor& c_desc, const AnyView& c,
                 const OpTensorOptions& options = {}, CallSite site = CallSite::here());
  /// Reduces a along the dims where c has size 1.
  void reduce_tensor(const ReduceTensorDescriptor& reduce, const TensorDescriptor& a_desc,
                     const AnyView& a, const TensorDescriptor& c_desc, const AnyView& c,
                     const ReduceTensorOptions& options = {}, CallSite site = CallSite::here());
  std::size_t reduce_tensor_workspace_bytes(const ReduceTensorDescriptor& reduce,
                                            const TensorDescriptor& a_desc,
                                            const TensorDescriptor& c_desc,
                                            CallSite site = CallSite::here());

  /// y = scale * (x - mean) / sqrt(variance + epsilon) + bias. Inference reads the running mean and
  /// variance; training uses the batch's, and updates the running ones. These may run in place.
  void batch_normalization_inference(const TensorDescriptor& x_desc, const AnyView& x,
                                     const NormalizationParameters& parameters,
                                     const TensorDescriptor& y_desc, const AnyView& y,
                                     const NormalizationOptions& options = {},
                                     CallSite site = CallSite::here());
  void batch_normalization_training(const TensorDescriptor& x_desc, const AnyView& x,
                                    const NormalizationParameters& parameters,
                                    const TensorDescriptor& y_desc, const AnyView& y,
                                    const NormalizationSaved& saved = {},
                                    const NormalizationOptions& options = {},
                                    CallSite site = CallSite::here());
  void batch_normalization_backward(const TensorDescriptor& x_desc, const AnyView& x,
                                    const NormalizationParameters& parameters,
                                    const TensorDescriptor& dy_desc, const AnyView& dy,
                                    const NormalizationGradients& gradients,
                                    const NormalizationSaved& saved = {},
                                    const NormalizationOptions& options = {},
                                    CallSite site = CallSite::here());
  SpaceSizes batch_normalization_space_sizes(const TensorDescriptor& x_desc,
                                             const TensorDescriptor& y_desc,
                                             const NormalizationOptions& options = {},
                                             CallSite site = CallSite::here());
  /// The same through cuDNN's normalisation calls, where inference can be fused too.
  void normalization_inference(const TensorDescriptor& x_desc, const AnyView& x,
                               const NormalizationParameters& parameters,
                               const TensorDescriptor& y_desc, const AnyView& y,
                               const NormalizationOptions& options = {},
                               CallSite site = CallSite::here());
  void normalization_training(const TensorDescriptor& x_desc, const AnyView& x,
                              const NormalizationParameters& parameters,
                              const TensorDescriptor& y_desc, const AnyView& y,
                              const NormalizationSaved& saved = {},
                              const NormalizationOptions& options = {},
                              CallSite site = CallSite::here());
  void normalization_backward(const TensorDescriptor& x_desc, const AnyView& x,
                              const NormalizationParameters& parameters,
                              const TensorDescriptor& dy_desc, const AnyView& dy,
                              const NormalizationGradients& gradients,
                              const NormalizationSaved& saved = {},
                              const NormalizationOptions& options = {},
                              CallSite site = CallSite::here());
  SpaceSizes normalization_space_sizes(const TensorDescriptor& x_desc,
                                       const TensorDescriptor& y_desc,
                                       const NormalizationOptions& options = {},
                                       CallSite site = CallSite::here());

  /// The reserve space takes the forward pass's mask to the backward pass. These may run in place.
  void dropout_forward(const DropoutDescriptor& dropout, const TensorDescriptor& x_desc,
                       const AnyView& x, const TensorDescriptor& y_desc, const AnyView& y,
                       const AnyView& reserve_space, CallSite site = CallSite::here());
  void dropout_backward(const DropoutDescriptor& dropout, const TensorDescriptor& dy_desc,
                        const AnyView& dy, const TensorDescriptor& dx_desc, const AnyView& dx,
                        const AnyView& reserve_space, CallSite site = CallSite::here());
  std::size_t dropout_reserve_space_bytes(const TensorDescriptor& x_desc,
                                          CallSite site = CallSite::here());

  /// theta is [N, 2, 3], an affine map for each image. The grid is [N, H, W, 2]: for each point of
  /// the output, the x and y to sample, where -1 and 1 are the centres of the edge pixels.
  void spatial_grid_forward(const SpatialTransformerDescriptor& transformer, const AnyView& theta,
                            const AnyView& grid, CallSite site = CallSite::here());
  void spatial_grid_backward(const SpatialTransformerDescriptor& transformer, const AnyView& dgrid,
                             const AnyView& dtheta, CallSite site = CallSite::here());
  /// Bilinear, with zeros outside x.
  void spatial_sampler_forward(const SpatialTransformerDescriptor& transformer,
                               const TensorDescriptor& x_desc, const AnyView& x,
                               const AnyView& grid, const TensorDescriptor& y_desc,
                               const AnyView& y, const Scaling& scaling = {},
                               CallSite site = CallSite::here());
  void spatial_sampler_backward(const SpatialTransformerDescriptor& transformer,
                                const TensorDescriptor& x_desc, const AnyView& x,
                                const AnyView& grid, const TensorDescriptor& dy_desc,
                                const AnyView& dy, const SpatialSamplerGradients& gradients,
                                const SpatialSamplerOptions& options = {},
                                CallSite site = CallSite::here());

  /// The bytes of the one buffer that holds all of a network's weights.
  std::size_t rnn_weight_space_bytes(const RnnDescriptor& rnn, CallSite site = CallSite::here());
  /// Where one matrix and its bias lie in that buffer. A bidirectional network counts each layer
  /// twice, forward first. The first half of the gates multiply the input, and the second the
  /// hidden state: input, forget, new and output for LSTM; reset, update and new for GRU. Gate 8 is
  /// an LSTM's projection.
  RnnGateWeights rnn_gate_weights(const RnnDescriptor& rnn, const AnyView& weights, int layer,
                                  int gate, CallSite site = CallSite::here());
  SpaceSizes rnn_space_sizes(const RnnDescriptor& rnn, const RnnDataDescriptor& x_desc,
                             CallSite site = CallSite::here());
  /// Compiles a `persistent_dynamic` network for a batch size, which must be done before it runs.
  void build_rnn_dynamic(const RnnDescriptor& rnn, int batch_size,
                         CallSite site = CallSite::here());
  /// It trains if the options have a reserve space, and otherwise infers.
  void rnn_forward(const RnnDescriptor& rnn, const AnyView& weights,
                   const RnnDataDescriptor& x_desc, const AnyView& x,
                   const RnnDataDescriptor& y_desc, const AnyView& y, const RnnStates& states = {},
                   const RnnOptions& options = {}, CallSite site = CallSite::here());
  void rnn_backward_data(const RnnDescriptor& rnn, const AnyView& weights,
                         const RnnDataDescriptor& x_desc, const RnnDataDescriptor& y_desc,
                         const AnyView& y, const RnnStates& states, const RnnGradients& gradients,
                         const RnnOptions& options, CallSite site = CallSite::here());
  /// Adds to dweights. It must follow `rnn_backward_data`, with the same reserve space.
  void rnn_backward_weights(const RnnDescriptor& rnn, const RnnDataDescriptor& x_desc,
                            const AnyView& x, const RnnDataDescriptor& y_desc, const AnyView& y,
                            const RnnStates& states, const AnyView& dweights,
                            const RnnOptions& options, CallSite site = CallSite::here());

  /// x is [time, batch, classes], and class 0 is the blank. Each sequence gets one cost.
  void ctc_loss(const CtcLossDescriptor& ctc, const TensorDescriptor& x_desc, const AnyView& x,
                const CtcLabels& labels, const AnyView& costs, const CtcLossOptions& options = {},
                CallSite site = CallSite::here());
  std::size_t ctc_loss_workspace_bytes(const CtcLossDescriptor& ctc, const TensorDescriptor& x_desc,
                                       const CtcLabels& labels, const CtcLossOptions& options = {},
                                       CallSite site = CallSite::here());
  /// The same with labels in device memory, whose values cannot be checked.
  void ctc_loss_on_device(const CtcLossDescriptor& ctc, const TensorDescriptor& x_desc,
                          const AnyView& x, const CtcDeviceLabels& labels, const AnyView& costs,
                          const CtcLossOptions& options = {}, CallSite site = CallSite::here());
  std::size_t ctc_loss_on_device_workspace_bytes(const CtcLossDescriptor& ctc,
                                                 const TensorDescriptor& x_desc,
                                                 const CtcLossOptions& options = {},
                                                 CallSite site = CallSite::here());
};

}  // namespace ferrule
