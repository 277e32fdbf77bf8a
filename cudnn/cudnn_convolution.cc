// Cudnn's convolutions, which unlike its other methods need an algorithm and a workspace.

#include <ferrule/cudnn/cudnn.h>

#include "cudnn/internal/blend.h"
#include "cudnn/internal/convolution_planner.h"
#include "runtime/internal/access.h"
#include "runtime/internal/finding.h"
#include "runtime/internal/resource.h"

namespace ferrule {
namespace {

using detail::Blend;
using detail::ConvolutionPlan;
using detail::ConvolutionPlanner;
using detail::ConvolutionProblem;
using detail::Pass;
using Descriptor = Handle<cudnnConvolutionDescriptor_t>;

ConvolutionPlanner& planner_of(const Cudnn& dnn, const char* method, CallSite site) {
  if (!dnn.is_open())
    detail::refuse(method, detail::closed_argument("handle"), dnn.backend(), site);
  return detail::Access::resource<cudnnHandle_t>(dnn)->attachment<ConvolutionPlanner>();
}

ConvolutionChoice choose(const Cudnn& dnn, const ConvolutionProblem& problem,
                         const ConvolutionOptions& options, CallSite site) {
  return planner_of(dnn, problem.method, site).plan(dnn, problem, options, site).choice;
}

template <class Launch>
void run(const Cudnn& dnn, const ConvolutionProblem& problem, const ConvolutionOptions& options,
         CallSite site, Launch launch) {
  ConvolutionPlanner& planner = planner_of(dnn, problem.method, site);
  const ConvolutionPlan* plan = nullptr;
  try {
    plan = &planner.plan(dnn, problem, options, site);
  } catch (const Error& error) {
    // What a query refuses, the convolution refuses too, and that is the call the user asked for.
    if (error.status() != 0 && detail::blames_arguments(error.kind())) {
      launch(problem.conv, plain_algorithm(problem, options, site), AnyView(), 0);
    }
    throw;
  }
  const std::size_t bytes = plan->choice.workspace_bytes;
  launch(plan->descriptor(problem.conv), plan->algorithm,
         planner.workspace(dnn, options, bytes, site), bytes);
}

}  // namespace

void Cudnn::convolution_forward(const ConvolutionDescriptor& conv, const TensorDescriptor& x_desc,
                                const AnyView& x, const FilterDescriptor& w_desc, const AnyView& w,
                                const TensorDescriptor& y_desc, const AnyView& y,
                                const ConvolutionOptions& options, CallSite site) {
  const Blend blend(options, y_desc);
  run(*this, {Pass::forward, "Cudnn::convolution_forward", conv, x_desc, w_desc, y_desc}, options,
      site, [&](Descriptor planned, int algorithm, const AnyView& workspace, std::size_t bytes) {
        cudnn::convolution_forward(backend(), *this, blend.alpha(), x_desc, x, w_desc, w, planned,
                                   static_cast<cudnnConvolutionFwdAlgo_t>(algorithm), workspace,
                                   bytes, blend.beta(), y_desc, y, site);
      });
}

void Cudnn::convolution_backward_data(const ConvolutionDescriptor& conv,
                                      const FilterDescriptor& w_desc, const AnyView& w,
                                      const TensorDescriptor& dy_desc, const AnyView& dy,
                                      const TensorDescriptor& dx_desc, const AnyView& dx,
                                      const ConvolutionOptions& options, CallSite site) {
  const Blend blend(options, dx_desc);
  run(*this,
      {Pass::backward_data, "Cudnn::convolution_backward_data", conv, dx_desc, w_desc, dy_desc},
      options, site,
      [&](Descriptor planned, int algorithm, const AnyView& workspace, std::size_t bytes) {
        cudnn::convolution_backward_data(backend(), *this, blend.alpha(), w_desc, w, dy_desc, dy,
                                         planned,
                                         static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm),
                                         workspace, bytes, blend.beta(), dx_desc, dx, site);
      });
}

void Cudnn::convolution_backward_filter(const ConvolutionDescriptor& conv,
                                        const TensorDescriptor& x_desc, const AnyView& x,
                                        const TensorDescriptor& dy_desc, const AnyView& dy,
                                        const FilterDescriptor& dw_desc, const AnyView& dw,
                                        const ConvolutionOptions& options, CallSite site) {
  const Blend blend(options, x_desc);
  run(*this,
      {Pass::backward_filter, "Cudnn::convolution_backward_filter", conv, x_desc, dw_desc, dy_desc},
      options, site,
      [&](Descriptor planned, int algorithm, const AnyView& workspace, std::size_t bytes) {
        cudnn::convolution_backward_filter(backend(), *this, blend.alpha(), x_desc, x, dy_desc, dy,
                                           planned,
                                           static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm),
                                           workspace, bytes, blend.beta(), dw_desc, dw, site);
      });
}

void Cudnn::convolution_backward_bias(const TensorDescriptor& dy_desc, const AnyView& dy,
                                      const TensorDescriptor& db_desc, const AnyView& db,
                                      const Scaling& scaling, CallSite site) {
  const Blend blend(scaling, db_desc);
  cudnn::convolution_backward_bias(backend(), *this, blend.alpha(), dy_desc, dy, blend.beta(),
                                   db_desc, db, site);
}

ConvolutionChoice Cudnn::choose_convolution_forward(const ConvolutionDescriptor& conv,
                                                    const TensorDescriptor& x_desc,
                                                    const FilterDescriptor& w_desc,
                                                    const TensorDescriptor& y_desc,
                                                    const ConvolutionOptions& options,
                                                    CallSite site) {
  return choose(*this,
                {Pass::forward, "Cudnn::choose_convolution_forward", conv, x_desc, w_desc, y_desc},
                options, site);
}

ConvolutionChoice Cudnn::choose_convolution_backward_data(const ConvolutionDescriptor& conv,
                                                          const FilterDescriptor& w_desc,
                                                          const TensorDescriptor& dy_desc,
                                                          const TensorDescriptor& dx_desc,
                                                          const ConvolutionOptions& options,
                                                          CallSite site) {
  return choose(*this,
                {Pass::backward_data, "Cudnn::choose_convolution_backward_data", conv, dx_desc,
                 w_desc, dy_desc},
                options, site);
}

ConvolutionChoice Cudnn::choose_convolution_backward_filter(const ConvolutionDescriptor& conv,
                                                            const TensorDescriptor& x_desc,
                                                            const TensorDescriptor& dy_desc,
                                                            const FilterDescriptor& dw_desc,
                                                            const ConvolutionOptions& options,
                                                            CallSite site) {
  return choose(*this,
                {Pass::backward_filter, "Cudnn::choose_convolution_backward_filter", conv, x_desc,
                 dw_desc, dy_desc},
                options, site);
}

}  // namespace ferrule
