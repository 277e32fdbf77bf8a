#pragma once

#include <cudnn.h>
#include <ferrule/cudnn/activation.h>
#include <ferrule/cudnn/calls.h>
#include <ferrule/cudnn/convolution.h>
#include <ferrule/cudnn/filter.h>
#include <ferrule/cudnn/lrn.h>
#include <ferrule/cudnn/pooling.h>
#include <ferrule/cudnn/softmax.h>
#include <ferrule/cudnn/tensor.h>
#include <ferrule/runtime/any_view.h>
#include <ferrule/runtime/owned.h>
#include <ferrule/runtime/scaling.h>
#include <ferrule/runtime/stream.h>

namespace ferrule {

struct AddOptions {
  double alpha = 1;
  double beta = 1;
};

/// A cuDNN handle. Tensors come in cuDNN's order, each after its descriptor, with the output last;
/// `dy` is the gradient of `y`. One thread at a time may use it.
class FERRULE_API Cudnn : public Owned<cudnnHandle_t> {
 public:
  explicit Cudnn(Backend backend, CallSite site = CallSite::here());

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

  void softmax_forward(const TensorDescriptor& x_desc, const AnyView& x,
                       const TensorDescriptor& y_desc, const AnyView& y,
                       const SoftmaxOptions& options = {}, CallSite site = CallSite::here());
  void softmax_backward(const TensorDescriptor& y_desc, const AnyView& y,
                        const TensorDescriptor& dy_desc, const AnyView& dy,
                        const TensorDescriptor& dx_desc, const AnyView& dx,
                        const SoftmaxOptions& options = {}, CallSite site = CallSite::here());

  /// c = alpha * a + beta * c, with a repeated along its dims of size 1.
  void add_tensor(const TensorDescriptor& a_desc, const AnyView& a, const TensorDescriptor& c_desc,
                  const AnyView& c, const AddOptions& options = {},
                  CallSite site = CallSite::here());
};

}  // namespace ferrule
