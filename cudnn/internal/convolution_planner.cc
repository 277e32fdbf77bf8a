#include "cudnn/internal/convolution_planner.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cudnn/internal/enums.h"

namespace ferrule::detail {
namespace {

// A program that meets ever new shapes must not grow for ever.
constexpr std::size_t kMaxPlans = 1024;
// cuDNN ranks each algorithm once for each kind of math.
constexpr int kMaxRanked = 32;

using Descriptor = Handle<cudnnConvolutionDescriptor_t>;

// What differs between the passes.
struct Forward {
  using Ranked = cudnnConvolutionFwdAlgoPerf_t;
  static constexpr auto& kAlgorithms = kForwardAlgorithms;
  static constexpr auto kPlain = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
  static constexpr auto kRank = cudnn::get_convolution_forward_algorithm_v7;
  static constexpr auto kWorkspace = cudnn::try_get_convolution_forward_workspace_size;
  static auto ask(auto query, const Cudnn& dnn, const ConvolutionProblem& p, Descriptor conv,
                  auto&&... rest) {
    return query(dnn.backend(), dnn, p.x, p.w, conv, p.y, rest...);
  }
};

struct BackwardData {
  using Ranked = cudnnConvolutionBwdDataAlgoPerf_t;
  static constexpr auto& kAlgorithms = kDataAlgorithms;
  static constexpr auto kPlain = CUDNN_CONVOLUTION_BWD_DATA_ALGO_0;
  static constexpr auto kRank = cudnn::get_convolution_backward_data_algorithm_v7;
  static constexpr auto kWorkspace = cudnn::try_get_convolution_backward_data_workspace_size;
  static auto ask(auto query, const Cudnn& dnn, const ConvolutionProblem& p, Descriptor conv,
                  auto&&... rest) {
    return query(dnn.backend(), dnn, p.w, p.y, conv, p.x, rest...);
  }
};

struct BackwardFilter {
  using Ranked = cudnnConvolutionBwdFilterAlgoPerf_t;
  static constexpr auto& kAlgorithms = kFilterAlgorithms;
  static constexpr auto kPlain = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0;
  static constexpr auto kRank = cudnn::get_convolution_backward_filter_algorithm_v7;
  static constexpr auto kWorkspace = cudnn::try_get_convolution_backward_filter_workspace_size;
  static auto ask(auto query, const Cudnn& dnn, const ConvolutionProblem& p, Descriptor conv,
                  auto&&... rest) {
    return query(dnn.backend(), dnn, p.x, p.y, conv, p.w, rest...);
  }
};

template <class Visitor>
auto visit(Pass pass, Visitor visitor) {
  if (pass == Pass::forward) return visitor(Forward{});
  return pass == Pass::backward_data ? visitor(BackwardData{}) : visitor(BackwardFilter{});
}

bool has_workspace(const ConvolutionOptions& options) {
  return options.workspace.region().backend != nullptr;
}

std::size_t workspace_limit(const ConvolutionOptions& options) {
  // A closed workspace is left for the call to refuse by name.
  const bool is_given = has_workspace(options) && options.workspace.is_open();
  return is_given ? options.workspace.size_in_bytes() : options.workspace_limit;
}

template <class Calls>
void choose(ConvolutionPlan& plan, const Cudnn& dnn, const ConvolutionProblem& problem,
            const ConvolutionOptions& options, CallSite site) {
  const Translator method(problem.method, dnn.backend(), site);
  const Descriptor conv = plan.descriptor(problem.conv);
  const std::size_t limit = workspace_limit(options);
  const auto workspace_for = [&](auto algorithm) {
    return Calls::ask(Calls::kWorkspace, dnn, problem, conv, algorithm, site);
  };

  if (options.algorithm != ConvolutionAlgorithm::automatic) {
    const auto algorithm =
        method.theirs("options.algorithm", Calls::kAlgorithms, options.algorithm);
    plan.algorithm = algorithm;
    plan.choice = {options.algorithm, workspace_for(algorithm).value()};
    if (plan.choice.workspace_bytes <= limit) return;
    method.refuse({has_workspace(options) ? "options.workspace" : "options.workspace_limit",
                   text("is ", limit, " bytes"),
                   text("at least ", plan.choice.workspace_bytes, " bytes, for ",
                        name_in(Calls::kAlgorithms, algorithm))});
  }

  std::array<typename Calls::Ranked, kMaxRanked> ranking{};
  const int count = Calls::ask(Calls::kRank, dnn, problem, conv, kMaxRanked, ranking, site);
  for (const auto& ranked : std::span(ranking).first(count)) {
    const auto* twin = twin_of(Calls::kAlgorithms, ranked.algo);
    if (twin == nullptr || ranked.status != CUDNN_STATUS_SUCCESS) continue;
    if (options.deterministic && ranked.determinism != CUDNN_DETERMINISTIC) continue;
    // The ranking's own figure may be for another kind of math than the descriptor's.
    const Result<std::size_t> bytes = workspace_for(ranked.algo);
    if (!bytes.ok() || bytes.value() > limit) continue;
    plan.algorithm = ranked.algo;
    plan.choice = {twin->ours, bytes.value()};
    return;
  }
  // If even this one is refused, the problem is at fault rather than the options.
  workspace_for(Calls::kPlain).check();
  method.refuse({"options",
                 text("allow no algorithm: ", options.deterministic ? "deterministic, " : "",
                      "with a workspace of at most ", limit, " bytes"),
                 "a larger workspace, or no determinism"});
}

}  // namespace

int plain_algorithm(const ConvolutionProblem& problem, const ConvolutionOptions& options,
                    CallSite site) {
  return visit(problem.pass, [&]<class Calls>(Calls) -> int {
    if (options.algorithm == ConvolutionAlgorithm::automatic) return Calls::kPlain;
    return Translator(problem.method, problem.conv.backend(), site)
        .theirs("options.algorithm", Calls::kAlgorithms, options.algorithm);
  });
}

const ConvolutionPlan& ConvolutionPlanner::plan(const Cudnn& handle,
                                                const ConvolutionProblem& problem,
                                                const ConvolutionOptions& options, CallSite site) {
  const Backend backend = handle.backend();
  Key key{.pass = problem.pass,
          .conv = read(backend, problem.conv, site).value(),
          .x = read(backend, problem.x, site).value(),
          .w = read(backend, problem.w, site).value(),
          .y = read(backend, problem.y, site).value(),
          .algorithm = options.algorithm,
          .deterministic = options.deterministic,
          .workspace_limit = workspace_limit(options)};
  key.widened = problem.conv.compute_type_follows_data_ && key.x.type == CUDNN_DATA_DOUBLE;
  if (const auto known = plans_.find(key); known != plans_.end()) return known->second;

  ConvolutionPlan made;
  if (key.widened) {
    ConvolutionContents wide = key.conv;
    wide.compute_type = CUDNN_DATA_DOUBLE;
    write(backend, made.widened.emplace(backend, site), wide, site);
  }
  visit(problem.pass,
        [&]<class Calls>(Calls) { choose<Calls>(made, handle, problem, options, site); });
  if (plans_.size() >= kMaxPlans) plans_.clear();
  return plans_.emplace(key, std::move(made)).first->second;
}

const AnyView& ConvolutionPlanner::workspace(const Cudnn& handle, const ConvolutionOptions& options,
                                             std::size_t bytes, CallSite site) {
  if (has_workspace(options)) return options.workspace;
  // Work on two streams may overlap, so they cannot share one.
  cudaStream_t stream = cudnn::get_stream(handle.backend(), handle, site);
  if (std::exchange(workspace_stream_, stream) != stream || workspace_.size() < bytes) {
    workspace_ = {};
    if (bytes > 0) workspace_ = Buffer<std::byte>::allocate(handle.backend(), bytes, site);
  }
  return workspace_;
}

}  // namespace ferrule::detail
