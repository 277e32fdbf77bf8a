#include <ferrule/cudnn/cudnn.h>

#include <algorithm>

#include "cudnn/internal/building.h"
#include "cudnn/internal/method.h"
#include "cudnn/internal/rnn_settings.h"

namespace ferrule {
namespace {

using detail::CudnnMethod;
using detail::CudnnOperand;
using detail::least_bytes;
using detail::or_null;

// cuDNN 9 takes the lengths from the descriptor, and uploads them itself.
constexpr std::nullptr_t kNoDeviceLengths = nullptr;

SpaceSizes spaces_for(const Cudnn& dnn, const RnnDescriptor& rnn, cudnnForwardMode_t mode,
                      const RnnDataDescriptor& x_desc, CallSite site) {
  const auto [workspace, reserve] =
      cudnn::get_rnn_temp_space_sizes(dnn.backend(), dnn, rnn, mode, x_desc, site);
  return {workspace, mode == CUDNN_FWD_MODE_TRAINING ? reserve : 0};
}

// What the three passes share: the sizes of their spaces, and the descriptors of their states.
struct RnnPass {
  RnnPass(const char* name, Cudnn& dnn, const RnnDescriptor& rnn, const RnnDataDescriptor& x_desc,
          const RnnOptions& options, CallSite site)
      : method(name, dnn, site),
        held(rnn, site),
        mode(options.reserve_space ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE),
        weight_bytes(dnn.rnn_weight_space_bytes(rnn, site)),
        spaces(spaces_for(dnn, rnn, mode, x_desc, site)),
        reserve("options.reserve_space", or_null(options.reserve_space), spaces.reserve_bytes),
        h(method.state().tensors[0].get(dnn.backend(), site)),
        c(method.state().tensors[1].get(dnn.backend(), site)) {
    const int batch = x_desc.batch_size(site);
    held.describe_state(dnn.backend(), h, batch, held.projection_size, site);
    held.describe_state(dnn.backend(), c, batch, held.hidden_size, site);
    if (options.reserve_space)
      method.require_room(reserve.name, *options.reserve_space, DataType::untyped,
                          spaces.reserve_bytes);
  }

  // The checked calls know the weights only as bytes.
  [[nodiscard]] CudnnOperand weights(const char* name, const AnyView& view) const {
    const DataType type = element_type(method, held.type);
    method.require_room(name, view, type, weight_bytes / size_of(type));
    return {name, view, weight_bytes};
  }

  // Otherwise cuDNN would leave it unread or unwritten without a word.
  [[nodiscard]] CudnnOperand cell(const char* name, const std::optional<AnyView>& view) const {
    if (view && held.cell != CUDNN_LSTM)
      method.refuse({name, "is given", "none, since only an LSTM has a cell state"});
    return {name, or_null(view), c};
  }

  const CudnnMethod method;
  const detail::RnnSettings held;
  const cudnnForwardMode_t mode;
  const std::size_t weight_bytes;
  const SpaceSizes spaces;
  const CudnnOperand reserve;
  const Handle<cudnnTensorDescriptor_t> h;
  const Handle<cudnnTensorDescriptor_t> c;
};

constexpr const char* kFromForward = "the one that the forward pass filled";

}  // namespace

std::size_t Cudnn::rnn_weight_space_bytes(const RnnDescriptor& rnn, CallSite site) {
  return cudnn::get_rnn_weight_space_size(backend(), *this, rnn, site);
}

RnnGateWeights Cudnn::rnn_gate_weights(const RnnDescriptor& rnn, const AnyView& weights, int layer,
                                       int gate, CallSite site) {
  const CudnnMethod method("Cudnn::rnn_gate_weights", *this, site);
  const DataType type = rnn.type(site);
  const std::size_t bytes = rnn_weight_space_bytes(rnn, site);
  method.require_room("weights", weights, type, bytes / size_of(type));
  const auto matrix_desc = method.state().tensors[0].get(backend(), site);
  const auto bias_desc = method.state().tensors[1].get(backend(), site);
  const auto [matrix, bias] = cudnn::get_rnn_weight_params(
      backend(), *this, rnn, layer, bytes, weights, gate, matrix_desc, bias_desc, site);

  const auto part = [&](const void* address, const detail::Dims& dims) {
    const auto offset = static_cast<const std::byte*>(address) -
                        static_cast<const std::byte*>(weights.region().address);
    return weights.reinterpreted(DataType::untyped, site)
        .subview(offset, dims.product() * size_of(type), site)
        .reinterpreted(type, site);
  };
  RnnGateWeights found;
  if (matrix != nullptr) {
    // They are [1, rows, columns].
    const detail::Dims dims = detail::read(backend(), matrix_desc, site).value().dims;
    found.matrix = part(matrix, dims);
    found.rows = dims.values[1];
    found.columns = dims.values[2];
  }
  if (bias != nullptr) {
    const detail::Dims dims = detail::read(backend(), bias_desc, site).value().dims;
    found.bias = part(bias, dims);
    found.rows = dims.values[1];
  }
  return found;
}

SpaceSizes Cudnn::rnn_space_sizes(const RnnDescriptor& rnn, const RnnDataDescriptor& x_desc,
                                  CallSite site) {
  const SpaceSizes training = spaces_for(*this, rnn, CUDNN_FWD_MODE_TRAINING, x_desc, site);
  const SpaceSizes inference = spaces_for(*this, rnn, CUDNN_FWD_MODE_INFERENCE, x_desc, site);
  return {std::max(training.workspace_bytes, inference.workspace_bytes), training.reserve_bytes};
}

void Cudnn::build_rnn_dynamic(const RnnDescriptor& rnn, int batch_size, CallSite site) {
  cudnn::build_rnn_dynamic(backend(), *this, rnn, batch_size, site);
}

void Cudnn::rnn_forward(const RnnDescriptor& rnn, const AnyView& weights,
                        const RnnDataDescriptor& x_desc, const AnyView& x,
                        const RnnDataDescriptor& y_desc, const AnyView& y, const RnnStates& states,
                        const RnnOptions& options, CallSite site) {
  const RnnPass pass("Cudnn::rnn_forward", *this, rnn, x_desc, options, site);
  const CudnnOperand input("x", x, least_bytes(x_desc, site));
  const CudnnOperand output("y", y, least_bytes(y_desc, site));
  const CudnnOperand w = pass.weights("weights", weights);
  const CudnnOperand hx("states.hx", or_null(states.hx), pass.h);
  const CudnnOperand hy("states.hy", or_null(states.hy), pass.h);
  const CudnnOperand cx = pass.cell("states.cx", states.cx);
  const CudnnOperand cy = pass.cell("states.cy", states.cy);
  pass.method.require_apart(output, {input, w, hx, cx, pass.reserve});
  pass.method.require_apart(hy, {input, w, output, cx, cy});
  pass.method.require_apart(cy, {input, w, output, hx});
  const std::size_t bytes = pass.spaces.workspace_bytes;
  cudnn::rnn_forward(
      backend(), *this, rnn, pass.mode, kNoDeviceLengths, x_desc, x, y_desc, y, pass.h, hx.region,
      hy.region, pass.c, cx.region, cy.region, pass.weight_bytes, weights, bytes,
      pass.method.workspace(options.workspace, bytes, {input, output, w, pass.reserve}),
      pass.spaces.reserve_bytes, pass.reserve.region, site);
}

void Cudnn::rnn_backward_data(const RnnDescriptor& rnn, const AnyView& weights,
                              const RnnDataDescriptor& x_desc, const RnnDataDescriptor& y_desc,
                              const AnyView& y, const RnnStates& states,
                              const RnnGradients& gradients, const RnnOptions& options,
                              CallSite site) {
  const RnnPass pass("Cudnn::rnn_backward_data", *this, rnn, x_desc, options, site);
  pass.method.require_given(pass.reserve.name, options.reserve_space, kFromForward);
  const CudnnOperand output("y", y, least_bytes(y_desc, site));
  const CudnnOperand dy("gradients.dy", gradients.dy, output.bytes);
  const CudnnOperand dx("gradients.dx", gradients.dx, least_bytes(x_desc, site));
  const CudnnOperand w = pass.weights("weights", weights);
  const CudnnOperand dhx("gradients.dhx", or_null(gradients.dhx), pass.h);
  const CudnnOperand dcx = pass.cell("gradients.dcx", gradients.dcx);
  pass.method.require_apart(dx, {output, dy, w, pass.reserve});
  pass.method.require_apart(dhx, {output, dy, w, dx, dcx});
  pass.method.require_apart(dcx, {output, dy, w, dx});
  const std::size_t bytes = pass.spaces.workspace_bytes;
  cudnn::rnn_backward_data_v8(
      backend(), *this, rnn, kNoDeviceLengths, y_desc, y, gradients.dy, x_desc, gradients.dx,
      pass.h, or_null(states.hx), or_null(gradients.dhy), dhx.region, pass.c,
      pass.cell("states.cx", states.cx).region, pass.cell("gradients.dcy", gradients.dcy).region,
      dcx.region, pass.weight_bytes, weights, bytes,
      pass.method.workspace(options.workspace, bytes, {output, dy, dx, w, pass.reserve}),
      pass.spaces.reserve_bytes, pass.reserve.region, site);
}

void Cudnn::rnn_backward_weights(const RnnDescriptor& rnn, const RnnDataDescriptor& x_desc,
                                 const AnyView& x, const RnnDataDescriptor& y_desc,
                                 const AnyView& y, const RnnStates& states, const AnyView& dweights,
                                 const RnnOptions& options, CallSite site) {
  const RnnPass pass("Cudnn::rnn_backward_weights", *this, rnn, x_desc, options, site);
  pass.method.require_given(pass.reserve.name, options.reserve_space, kFromForward);
  const CudnnOperand input("x", x, least_bytes(x_desc, site));
  const CudnnOperand output("y", y, least_bytes(y_desc, site));
  const CudnnOperand hx("states.hx", or_null(states.hx), pass.h);
  const CudnnOperand dw = pass.weights("dweights", dweights);
  pass.method.require_apart(dw, {input, output, hx, pass.reserve});
  const std::size_t bytes = pass.spaces.workspace_bytes;
  // cuDNN has no mode but adding.
  cudnn::rnn_backward_weights_v8(
      backend(), *this, rnn, CUDNN_WGRAD_MODE_ADD, kNoDeviceLengths, x_desc, x, pass.h, hx.region,
      y_desc, y, pass.weight_bytes, dweights, bytes,
      pass.method.workspace(options.workspace, bytes, {input, output, dw, pass.reserve}),
      pass.spaces.reserve_bytes, pass.reserve.region, site);
}

}  // namespace ferrule
