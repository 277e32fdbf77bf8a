#include <ferrule/cudnn/cudnn.h>
#include <ferrule/cudnn/prepared_convolution.h>
#include <ferrule/runtime/event.h>

#include <utility>

#include "cudnn/internal/blend.h"
#include "cudnn/internal/building.h"
#include "cudnn/internal/method.h"
#include "runtime/internal/rules.h"
#include "runtime/internal/view_checks.h"

namespace ferrule {
namespace detail {
namespace {

TensorDescriptor copy_of(const TensorDescriptor& model, CallSite site) {
  const TensorContents held = contents(model, site);
  if (vector_type(held.type) != nullptr) return like(model, held.dims, site);
  TensorDescriptor copy = blank_tensor(model.backend(), site);
  cudnn::set_tensor_nd_descriptor(model.backend(), copy, held.type, held.dims.count,
                                  held.dims.list(), held.strides.list(), site);
  return copy;
}

FilterDescriptor copy_of(const FilterDescriptor& model, CallSite site) {
  const Backend backend = model.backend();
  const FilterContents held = contents(model, site);
  FilterDescriptor copy(backend, cudnn::create_filter_descriptor(backend, site),
                        Ownership::adopted);
  cudnn::set_filter_nd_descriptor(backend, copy, held.type, held.format, held.dims.count,
                                  held.dims.list(), site);
  return copy;
}

// Puts a handle on a stream for as long as it lives.
class StreamVisit {
 public:
  StreamVisit(Cudnn& dnn, const Stream& stream, CallSite site)
      : dnn_(dnn), home_(cudnn::get_stream(dnn.backend(), dnn, {})) {
    dnn.set_stream(stream, site);
  }
  StreamVisit(const StreamVisit&) = delete;
  StreamVisit& operator=(const StreamVisit&) = delete;
  ~StreamVisit() { static_cast<void>(cudnn::try_set_stream(dnn_.backend(), dnn_, home_, {})); }

 private:
  Cudnn& dnn_;
  cudaStream_t home_;
};

// The runtime is asked, because the caller may have begun the capture with the C API.
bool is_captured(const Stream& stream) {
  return cudart::try_stream_is_capturing(stream.backend(), stream, {})
             .value_or(cudaStreamCaptureStatusNone) != cudaStreamCaptureStatusNone;
}

}  // namespace

class ConvolutionRunner {
 public:
  static std::unique_ptr<ConvolutionRunner> prepare(const Cudnn& dnn,
                                                    const ConvolutionProblem& problem,
                                                    const ConvolutionOptions& options,
                                                    CallSite site) {
    const CudnnMethod method(problem.method, dnn, site);
    if (options.workspace) {
      ViewChecks(problem.method, dnn.backend(), site)
          .require_usable("options.workspace", *options.workspace);
    }
    return std::make_unique<ConvolutionRunner>(
        dnn, problem, method.state().planner.plan(dnn, problem, options, site), options, site);
  }

  ConvolutionRunner(const Cudnn& dnn, const ConvolutionProblem& problem,
                    const ConvolutionPlan& plan, const ConvolutionOptions& options, CallSite site)
      : dnn_(dnn.backend(), dnn.get(), Ownership::borrowed),
        pass_(problem.pass),
        conv_(copy_of(backend(), problem.conv,
                      read(backend(), plan.descriptor(problem.conv), site).value(), site)),
        x_(copy_of(problem.x, site)),
        w_(copy_of(problem.w, site)),
        y_(copy_of(problem.y, site)),
        blend_(options, pass_ == Pass::forward ? y_ : x_),
        choice_(plan.choice),
        algorithm_(plan.algorithm) {
    // Through the second front, a captured graph keeps the handle too.
    Access::resource<cudnnHandle_t>(dnn_)->keep(0, nullptr, Access::resource<cudnnHandle_t>(dnn));
    if (choice_.workspace_bytes == 0) return;
    workspace_ = options.workspace ? *options.workspace
                                   : AnyView::allocate(backend(), DataType::untyped,
                                                       choice_.workspace_bytes, site);
    workspace_free_.emplace(backend(), EventOptions{.timing = false}, site);
  }

  [[nodiscard]] Backend backend() const { return dnn_.backend(); }
  [[nodiscard]] ConvolutionChoice choice() const { return choice_; }

  void run(const Stream& stream, const AnyView& first, const AnyView& second, const AnyView& output,
           const std::optional<AnyView>& given, CallSite site) {
    const CudnnMethod method("PreparedConvolution::run", dnn_, site);
    const auto [a, b, out] = operands(first, second, output);
    method.require_apart(out, {a, b});
    const AnyView& workspace =
        given ? method.workspace(given, choice_.workspace_bytes, {a, b, out}) : workspace_;
    if (!given)
      method.require_apart({"the prepared workspace", workspace_, choice_.workspace_bytes},
                           {a, b, out});

    const StreamVisit visit(dnn_, stream, site);
    // An event from outside a capture may not be awaited inside it.
    Event* turn = !given && workspace_free_ && !is_captured(stream) ? &*workspace_free_ : nullptr;
    if (turn != nullptr) stream.wait(*turn, site);
    launch(first, second, output, workspace, site);
    if (turn != nullptr) turn->record(stream, site);
  }

  [[nodiscard]] std::string to_string() const {
    const auto shown = [&](const char* pass, const auto& algorithms) {
      using Algorithm = decltype(algorithms[0].theirs);
      return text("prepared convolution ", pass, ", ",
                  name_in(algorithms, static_cast<Algorithm>(algorithm_)), ", workspace of ",
                  choice_.workspace_bytes, " bytes");
    };
    if (pass_ == Pass::forward) return shown("forward", kForwardAlgorithms);
    return pass_ == Pass::backward_data ? shown("backward data", kDataAlgorithms)
                                        : shown("backward filter", kFilterAlgorithms);
  }

 private:
  [[nodiscard]] std::array<CudnnOperand, 3> operands(const AnyView& first, const AnyView& second,
                                                     const AnyView& output) const {
    if (pass_ == Pass::forward) return {{{"x", first, x_}, {"w", second, w_}, {"y", output, y_}}};
    if (pass_ == Pass::backward_data)
      return {{{"w", first, w_}, {"dy", second, y_}, {"dx", output, x_}}};
    return {{{"x", first, x_}, {"dy", second, y_}, {"dw", output, w_}}};
  }

  void launch(const AnyView& first, const AnyView& second, const AnyView& output,
              const AnyView& workspace, CallSite site) const {
    const std::size_t bytes = choice_.workspace_bytes;
    if (pass_ == Pass::forward) {
      cudnn::convolution_forward(backend(), dnn_, blend_.alpha(), x_, first, w_, second, conv_,
                                 static_cast<cudnnConvolutionFwdAlgo_t>(algorithm_), workspace,
                                 bytes, blend_.beta(), y_, output, site);
    } else if (pass_ == Pass::backward_data) {
      cudnn::convolution_backward_data(backend(), dnn_, blend_.alpha(), w_, first, y_, second,
                                       conv_,
                                       static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm_),
                                       workspace, bytes, blend_.beta(), x_, output, site);
    } else {
      cudnn::convolution_backward_filter(backend(), dnn_, blend_.alpha(), x_, first, y_, second,
                                         conv_,
                                         static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm_),
                                         workspace, bytes, blend_.beta(), w_, output, site);
    }
  }

  // A second front on the handle, so that runs leave the first one's record of its stream alone.
  Cudnn dnn_;
  Pass pass_;
  Owned<cudnnConvolutionDescriptor_t> conv_;
  TensorDescriptor x_;
  FilterDescriptor w_;
  TensorDescriptor y_;
  Blend blend_;
  ConvolutionChoice choice_;
  int algorithm_;
  AnyView workspace_;
  // Follows the last run that used workspace_.
  std::optional<Event> workspace_free_;
};

}  // namespace detail

using detail::ConvolutionRunner;
using detail::Pass;

PreparedConvolution::PreparedConvolution(std::unique_ptr<ConvolutionRunner> runner)
    : backend_(runner->backend()), runner_(std::move(runner)) {}

PreparedConvolution::PreparedConvolution(PreparedConvolution&& other) noexcept = default;
PreparedConvolution& PreparedConvolution::operator=(PreparedConvolution&& other) noexcept = default;
PreparedConvolution::~PreparedConvolution() = default;

void PreparedConvolution::close() noexcept { runner_ = nullptr; }

ConvolutionRunner& PreparedConvolution::runner(const char* method, CallSite site) const {
  if (!is_open())
    detail::refuse(method, detail::closed_argument("the convolution"), backend_, site);
  return *runner_;
}

void PreparedConvolution::run(const Stream& stream, const AnyView& first, const AnyView& second,
                              const AnyView& output, const PreparedConvolutionOptions& options,
                              CallSite site) {
  runner("PreparedConvolution::run", site)
      .run(stream, first, second, output, options.workspace, site);
}

ConvolutionChoice PreparedConvolution::choice(CallSite site) const {
  return runner("PreparedConvolution::choice", site).choice();
}

std::string PreparedConvolution::to_string() const {
  return is_open() ? runner_->to_string() : "closed prepared convolution";
}

PreparedConvolution Cudnn::prepare_convolution_forward(const ConvolutionDescriptor& conv,
                                                       const TensorDescriptor& x_desc,
                                                       const FilterDescriptor& w_desc,
                                                       const TensorDescriptor& y_desc,
                                                       const ConvolutionOptions& options,
                                                       CallSite site) {
  return PreparedConvolution(ConvolutionRunner::prepare(
      *this, {Pass::forward, "Cudnn::prepare_convolution_forward", conv, x_desc, w_desc, y_desc},
      options, site));
}

PreparedConvolution Cudnn::prepare_convolution_backward_data(const ConvolutionDescriptor& conv,
                                                             const FilterDescriptor& w_desc,
                                                             const TensorDescriptor& dy_desc,
                                                             const TensorDescriptor& dx_desc,
                                                             const ConvolutionOptions& options,
                                                             CallSite site) {
  return PreparedConvolution(
      ConvolutionRunner::prepare(*this,
                                 {Pass::backward_data, "Cudnn::prepare_convolution_backward_data",
                                  conv, dx_desc, w_desc, dy_desc},
                                 options, site));
}

PreparedConvolution Cudnn::prepare_convolution_backward_filter(const ConvolutionDescriptor& conv,
                                                               const TensorDescriptor& x_desc,
                                                               const TensorDescriptor& dy_desc,
                                                               const FilterDescriptor& dw_desc,
                                                               const ConvolutionOptions& options,
                                                               CallSite site) {
  return PreparedConvolution(ConvolutionRunner::prepare(
      *this,
      {Pass::backward_filter, "Cudnn::prepare_convolution_backward_filter", conv, x_desc, dw_desc,
       dy_desc},
      options, site));
}

}  // namespace ferrule
