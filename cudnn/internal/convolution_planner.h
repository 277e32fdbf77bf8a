#pragma once

#include <ferrule/cudnn/cudnn.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "cudnn/internal/contents.h"

namespace ferrule::detail {

enum class Pass : std::uint8_t { forward, backward_data, backward_filter };

// The tensors of any pass, named as in the forward one.
struct ConvolutionProblem {
  Pass pass;
  const char* method;
  const ConvolutionDescriptor& conv;
  const TensorDescriptor& x;
  const FilterDescriptor& w;
  const TensorDescriptor& y;
};

struct ConvolutionPlan {
  ConvolutionChoice choice;
  // A value of the pass's own enum.
  int algorithm = 0;
  // The caller's descriptor with another type for its sums, where the data needs that.
  std::optional<Owned<cudnnConvolutionDescriptor_t>> widened;

  [[nodiscard]] Handle<cudnnConvolutionDescriptor_t> descriptor(
      const ConvolutionDescriptor& given) const {
    return widened ? *widened : static_cast<const Owned<cudnnConvolutionDescriptor_t>&>(given);
  }
};

// A descriptor of its own with these contents, which takes filters in the model's order.
Owned<cudnnConvolutionDescriptor_t> copy_of(Backend backend,
                                            Handle<cudnnConvolutionDescriptor_t> model,
                                            const ConvolutionContents& contents, CallSite site);

// The algorithm that the options name, or else one that every problem has.
int plain_algorithm(const ConvolutionProblem& problem, const ConvolutionOptions& options,
                    CallSite site);

// What one cuDNN handle remembers about its convolutions.
class ConvolutionPlanner {
 public:
  // Valid until the next call.
  const ConvolutionPlan& plan(const Cudnn& handle, const ConvolutionProblem& problem,
                              const ConvolutionOptions& options, CallSite site);

 private:
  struct Key {
    Pass pass;
    ConvolutionContents conv;
    TensorContents x;
    FilterContents w;
    TensorContents y;
    ConvolutionAlgorithm algorithm;
    bool deterministic;
    AlgorithmSearch search;
    std::size_t workspace_limit;
    // Where the descriptor leaves the type of its sums to the data.
    std::optional<cudnnDataType_t> sums = {};
    bool reordered = false;

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  std::map<Key, ConvolutionPlan> plans_;
};

}  // namespace ferrule::detail
