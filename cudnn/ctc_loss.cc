#include <ferrule/cudnn/ctc_loss.h>
#include <ferrule/cudnn/cudnn.h>

#include "cudnn/internal/building.h"
#include "cudnn/internal/method.h"

namespace ferrule {
namespace {

using detail::CudnnMethod;
using detail::CudnnOperand;
using detail::or_null;
using detail::text;
using detail::Translator;

struct Settings {
  cudnnDataType_t type;
  bool softmax;
  bool zeroes;
  int max_label_length;
};

Settings held_by(const CtcLossDescriptor& ctc, CallSite site) {
  const auto [type, normalization, gradients, longest] =
      cudnn::get_ctc_loss_descriptor_v9(ctc.backend(), ctc, site);
  return {type, normalization == CUDNN_LOSS_NORMALIZATION_SOFTMAX,
          gradients == CUDNN_CTC_ZERO_OOB_GRADIENTS, longest};
}

cudnnCTCLossAlgo_t algorithm_of(const CtcLossOptions& options) {
  return options.deterministic ? CUDNN_CTC_LOSS_ALGO_DETERMINISTIC
                               : CUDNN_CTC_LOSS_ALGO_NON_DETERMINISTIC;
}

struct Shape {
  int steps;
  int batch;
  int classes;
};

Shape shape_of(const CudnnMethod& method, const TensorDescriptor& x_desc, CallSite site) {
  const detail::Dims dims = detail::contents(x_desc, site).dims;
  if (dims.count != 3)
    method.refuse({"x_desc", text("has dims ", dims.list()), "[time, batch, classes]"});
  return {dims.values[0], dims.values[1], dims.values[2]};
}

void require_values(const CudnnMethod& method, const char* name, const std::vector<int>& values,
                    std::size_t count, const char* why, int least, int most) {
  if (values.size() != count) {
    method.refuse({name, text("has ", values.size(), " values"), text(count, ", ", why)});
  }
  for (const int value : values) {
    if (value >= least && value <= most) continue;
    method.refuse({name, text("has the value ", value), text("from ", least, " to ", most)});
  }
}

// A GPU would read outside x for a bad label or length.
void check_labels(const CudnnMethod& method, const Shape& shape, const CtcLabels& labels) {
  constexpr const char* kEach = "one for each sequence";
  require_values(method, "labels.input_lengths", labels.input_lengths, shape.batch, kEach, 0,
                 shape.steps);
  require_values(method, "labels.label_lengths", labels.label_lengths, shape.batch, kEach, 0,
                 detail::length(labels.labels));
  std::size_t total = 0;
  for (const int length : labels.label_lengths) total += length;
  require_values(method, "labels.labels", labels.labels, total, "the sum of label_lengths", 1,
                 shape.classes - 1);
}

const AnyView& checked_workspace(const CudnnMethod& method, const TensorDescriptor& x_desc,
                                 const AnyView& x, const AnyView& costs,
                                 const CtcLossOptions& options, std::size_t bytes, CallSite site) {
  const CudnnOperand input("x", x, x_desc);
  const CudnnOperand output("costs", costs,
                            shape_of(method, x_desc, site).batch * size_of(x_desc.type(site)));
  const CudnnOperand dx("options.dx", or_null(options.dx), x_desc);
  method.require_apart(output, {input});
  method.require_apart(dx, {input, output});
  return method.workspace(options.workspace, bytes, {input, output, dx});
}

}  // namespace

CtcLossDescriptor CtcLossDescriptor::Builder::build(CallSite site) const {
  const Translator method("CtcLossDescriptor::Builder::build", backend_, site);
  detail::require_positive(method, "max_label_length", max_label_length_);
  CtcLossDescriptor ctc(backend_, site);
  cudnn::set_ctc_loss_descriptor_v9(
      backend_, ctc, method.theirs("compute_type", detail::kDataTypes, compute_type_),
      softmax_ ? CUDNN_LOSS_NORMALIZATION_SOFTMAX : CUDNN_LOSS_NORMALIZATION_NONE,
      zero_infeasible_ ? CUDNN_CTC_ZERO_OOB_GRADIENTS : CUDNN_CTC_SKIP_OOB_GRADIENTS,
      max_label_length_, site);
  return ctc;
}

DataType CtcLossDescriptor::compute_type(CallSite site) const {
  return Translator("CtcLossDescriptor::compute_type", backend(), site)
      .ours("the type", detail::kDataTypes, held_by(*this, site).type);
}

bool CtcLossDescriptor::applies_softmax(CallSite site) const {
  return held_by(*this, site).softmax;
}

bool CtcLossDescriptor::zeroes_infeasible(CallSite site) const {
  return held_by(*this, site).zeroes;
}

int CtcLossDescriptor::max_label_length(CallSite site) const {
  return held_by(*this, site).max_label_length;
}

std::string CtcLossDescriptor::to_string() const {
  if (!is_open()) return "closed CTC loss";
  const Settings held = held_by(*this, {});
  return text("CTC loss ", detail::name_in(detail::kDataTypes, held.type),
              held.softmax ? " of activations" : " of probabilities", ", at most ",
              held.max_label_length, " labels");
}

std::size_t Cudnn::ctc_loss_workspace_bytes(const CtcLossDescriptor& ctc,
                                            const TensorDescriptor& x_desc, const CtcLabels& labels,
                                            const CtcLossOptions& options, CallSite site) {
  const CudnnMethod method("Cudnn::ctc_loss_workspace_bytes", *this, site);
  check_labels(method, shape_of(method, x_desc, site), labels);
  return cudnn::get_ctc_loss_workspace_size(backend(), *this, x_desc, x_desc, labels.labels,
                                            labels.label_lengths, labels.input_lengths,
                                            algorithm_of(options), ctc, site);
}

void Cudnn::ctc_loss(const CtcLossDescriptor& ctc, const TensorDescriptor& x_desc, const AnyView& x,
                     const CtcLabels& labels, const AnyView& costs, const CtcLossOptions& options,
                     CallSite site) {
  const CudnnMethod method("Cudnn::ctc_loss", *this, site);
  check_labels(method, shape_of(method, x_desc, site), labels);
  const std::size_t bytes = ctc_loss_workspace_bytes(ctc, x_desc, labels, options, site);
  cudnn::ctc_loss(backend(), *this, x_desc, x, labels.labels, labels.label_lengths,
                  labels.input_lengths, costs, x_desc, or_null(options.dx), algorithm_of(options),
                  ctc, checked_workspace(method, x_desc, x, costs, options, bytes, site), bytes,
                  site);
}

std::size_t Cudnn::ctc_loss_on_device_workspace_bytes(const CtcLossDescriptor& ctc,
                                                      const TensorDescriptor& x_desc,
                                                      const CtcLossOptions& options,
                                                      CallSite site) {
  return cudnn::get_ctc_loss_workspace_size_v8(backend(), *this, algorithm_of(options), ctc, x_desc,
                                               x_desc, site);
}

void Cudnn::ctc_loss_on_device(const CtcLossDescriptor& ctc, const TensorDescriptor& x_desc,
                               const AnyView& x, const CtcDeviceLabels& labels,
                               const AnyView& costs, const CtcLossOptions& options, CallSite site) {
  const CudnnMethod method("Cudnn::ctc_loss_on_device", *this, site);
  const std::size_t bytes = ctc_loss_on_device_workspace_bytes(ctc, x_desc, options, site);
  cudnn::ctc_loss_v8(backend(), *this, algorithm_of(options), ctc, x_desc, x, labels.labels,
                     labels.label_lengths, labels.input_lengths, costs, x_desc, or_null(options.dx),
                     bytes, checked_workspace(method, x_desc, x, costs, options, bytes, site),
                     site);
}

}  // namespace ferrule
