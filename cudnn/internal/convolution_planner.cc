#include "cudnn/internal/convolution_planner.h"

#include <ferrule/runtime/buffer.h>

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

// A measured search overwrites its output, so it gets tensors of its own.
struct Trial {
  AnyView x;
  AnyView w;
  AnyView y;
  AnyView workspace;
};

// Algorithms that want more than there is are then left out of the trial.
AnyView allocate_up_to(Backend backend, std::size_t bytes, CallSite site) {
  for (;; bytes /= 2) {
    try {
      return AnyView::allocate(backend, DataType::untyped, bytes, site);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::out_of_memory || bytes == 0) throw;
    }
  }
}

Trial trial_of(Backend backend, const ConvolutionProblem& problem,
               const ConvolutionOptions& options, std::size_t workspace_bytes, CallSite site) {
  const auto zeros = [&](const auto& descriptor) {
    return Buffer<std::byte>::zeros(backend, descriptor.size_in_bytes(site), site);
  };
  return {zeros(problem.x), zeros(problem.w), zeros(problem.y),
          options.workspace ? *options.workspace : allocate_up_to(backend, workspace_bytes, site)};
}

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
  static int measure(const Cudnn& dnn, const ConvolutionProblem& p, Descriptor conv, const Trial& t,
                     std::span<Ranked> ranking, CallSite site) {
    return cudnn::find_convolution_forward_algorithm_ex(
        dnn.backend(), dnn, p.x, t.x, p.w, t.w, conv, p.y, t.y, kMaxRanked, ranking, t.workspace,
        t.workspace.size_in_bytes(), site);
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
  static int measure(const Cudnn& dnn, const ConvolutionProblem& p, Descriptor conv, const Trial& t,
                     std::span<Ranked> ranking, CallSite site) {
    return cudnn::find_convolution_backward_data_algorithm_ex(
        dnn.backend(), dnn, p.w, t.w, p.y, t.y, conv, p.x, t.x, kMaxRanked, ranking, t.workspace,
        t.workspace.size_in_bytes(), site);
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
  static int measure(const Cudnn& dnn, const ConvolutionProblem& p, Descriptor conv, const Trial& t,
                     std::span<Ranked> ranking, CallSite site) {
    return cudnn::find_convolution_backward_filter_algorithm_ex(
        dnn.backend(), dnn, p.x, t.x, p.y, t.y, conv, p.w, t.w, kMaxRanked, ranking, t.workspace,
        t.workspace.size_in_bytes(), site);
  }
};

template <class Visitor>
auto visit(Pass pass, Visitor visitor) {
  if (pass == Pass::forward) return visitor(Forward{});
  return pass == Pass::backward_data ? visitor(BackwardData{}) : visitor(BackwardFilter{});
}

std::size_t workspace_limit(const ConvolutionOptions& options) {
  // A closed workspace is left for the call to refuse by name.
  if (options.workspace && options.workspace->is_open()) return options.workspace->size_in_bytes();
  return options.workspace_limit;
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
    method.refuse({options.workspace ? "options.workspace" : "options.workspace_limit",
                   text("is ", limit, " bytes"),
                   text("at least ", plan.choice.workspace_bytes, " bytes, for ",
                        name_in(Calls::kAlgorithms, algorithm))});
  }

  std::array<typename Calls::Ranked, kMaxRanked> ranking{};
  int count = 0;
  if (options.search == AlgorithmSearch::measured) {
    std::size_t most = 0;
    for (const auto& twin : Calls::kAlgorithms) {
      const std::size_t bytes = workspace_for(twin.theirs).value_or(0);
      if (bytes <= limit) most = std::max(most, bytes);
    }
    count = Calls::measure(dnn, problem, conv,
                           trial_of(dnn.backend(), problem, options, most, site), ranking, site);
  } else {
    count = Calls::ask(Calls::kRank, dnn, problem, conv, kMaxRanked, ranking, site);
  }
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

cudnnDataType_t sums_for(cudnnDataType_t data, cudnnDataType_t otherwise) {
  if (data == CUDNN_DATA_DOUBLE) return CUDNN_DATA_DOUBLE;
  const bool is_integer =
      data == CUDNN_DATA_INT8 || data == CUDNN_DATA_UINT8 || vector_type(data) != nullptr;
  return is_integer ? CUDNN_DATA_INT32 : otherwise;
}

}  // namespace

Owned<cudnnConvolutionDescriptor_t> copy_of(Backend backend, Descriptor model,
                                            const ConvolutionContents& contents, CallSite site) {
  Owned<cudnnConvolutionDescriptor_t> copy(backend, site);
  write(backend, copy, contents, site);
  const auto order = cudnn::try_get_convolution_reorder_type(backend, model, {});
  if (order.value_or(CUDNN_DEFAULT_REORDER) == CUDNN_NO_REORDER) {
    cudnn::set_convolution_reorder_type(backend, copy, CUDNN_NO_REORDER, site);
  }
  return copy;
}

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
          .search = options.search,
          .workspace_limit = workspace_limit(options)};
  if (problem.conv.compute_type_follows_data_)
    key.sums = sums_for(key.x.type, key.conv.compute_type);
  if (key.sums == CUDNN_DATA_INT32) key.reordered = problem.conv.has_reordered_filter({});
  if (const auto known = plans_.find(key); known != plans_.end()) return known->second;

  ConvolutionPlan made;
  if (key.sums && *key.sums != key.conv.compute_type) {
    ConvolutionContents wide = key.conv;
    wide.compute_type = *key.sums;
    made.widened = copy_of(backend, problem.conv, wide, site);
  }
  visit(problem.pass,
        [&]<class Calls>(Calls) { choose<Calls>(made, handle, problem, options, site); });
  if (plans_.size() >= kMaxPlans) plans_.clear();
  return plans_.emplace(key, std::move(made)).first->second;
}

}  // namespace ferrule::detail
