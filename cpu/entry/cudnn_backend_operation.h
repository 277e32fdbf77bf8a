#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "cpu/device/refusal.h"
#include "cpu/entry/arguments.h"
#include "cpu/entry/cudnn_backend.h"
#include "cpu/problems/convolution.h"
#include "cpu/problems/graph.h"
#include "cpu/problems/wide_tensor.h"
#include "cpu/reference/graph.h"

namespace ferrule::cpu {
class Device;
}  // namespace ferrule::cpu

// A graph's tensors and operations. NVIDIA's descriptors finalize with much that no engine runs,
// so an operation refuses only what they refuse, and keeps the rest for its plan to refuse.
namespace ferrule::cpu::entry::backend {

// A tensor descriptor. One of rank 0 stands for a tensor that is left out.
struct GraphTensor {
  explicit operator bool() const { return layout.rank > 0; }
  std::span<const Index> dims() const { return std::span(layout.dims).first(layout.rank); }
  std::span<const Index> strides() const { return std::span(layout.strides).first(layout.rank); }

  Index uid = 0;
  ElementType type = ElementType::f32;
  Layout layout;
  Index alignment = 1;
  bool is_virtual = false;
  bool is_by_value = false;
  bool is_boolean = false;
  bool is_finalized = false;
  // Why the engine cannot use it, if it cannot.
  std::string unsupported;
};

GraphTensor read_tensor(const Descriptor& tensor);

inline bool divides(Index part, Index whole) { return part != 0 && whole % part == 0; }
// Whether each of its dims is the whole's or 1, or it is left out.
bool repeats_to(const GraphTensor& part, const GraphTensor& whole);
// Whether each of its dims divides the whole's, or it is left out.
bool folds(const GraphTensor& part, const GraphTensor& whole);
// Whether each step along an axis clears all that the finer axes reach.
bool has_distinct_elements(const Layout& layout);

// These saturate.
Index element_count(const Layout& layout);
// From the first to the last.
Index elements_spanned(const Layout& layout);
// The bytes of a packed tensor, and up to where the next may start.
Index room_for(const Layout& layout, ElementType type);
// The same elements as N, C, D, H, W.
Layout as_volume(const Layout& given);

// Of the workspace, and of each of its parts.
inline constexpr Index kWorkspaceAlignment = 16;

// The memory of one run of a plan.
struct Execution {
  // A tensor that is left out reads as `otherwise`.
  graph::Operand operator()(const GraphTensor& tensor, double otherwise = 0) const;

  const Device* device;
  std::map<Index, graph::Operand> tensors;
  std::byte* scratch = nullptr;
};

// A forward convolution that overwrites its output, and the type that it sums in.
struct ConvolutionRole {
  ConvolutionGeometry geometry;
  double alpha = 1;
  ElementType sum = ElementType::f32;
};

// The plain sum of two tensors.
struct SumRole {};

// A checked operation.
struct Operation {
  // They note the tensor, which is optional if `required` is false.
  GraphTensor input(const Descriptor& descriptor, Name name, bool required = true);
  GraphTensor output(const Descriptor& descriptor, Name name, bool required = true);
  // An empty descriptor stands in for one that is not set.
  const Descriptor& settings(const Descriptor& descriptor, Name name);
  // Notes why the engine cannot run it.
  void lacks(bool is_lacking, std::string_view what);
  // The same, for an attribute that has no default.
  void needs(const Descriptor& descriptor, Name name);

  std::vector<GraphTensor> inputs;
  std::vector<GraphTensor> outputs;
  std::string unsupported;
  // Whether an output may be in an input's memory.
  bool runs_in_place = false;
  Index scratch_bytes = 0;
  // The part that it can play in a Fusion.
  std::variant<std::monostate, ConvolutionRole, SumRole, Rectifier> role;
  // Computes, when the stream reaches it.
  std::function<void(const Execution&)> run;
};

Operation read_convolution(const Descriptor& descriptor);
Operation read_pointwise(const Descriptor& descriptor);
Operation read_reduction(const Descriptor& descriptor);
Operation read_reshape(const Descriptor& descriptor);
Operation read_matmul(const Descriptor& descriptor);
Operation read_attention(const Descriptor& descriptor);
Operation read_resample(const Descriptor& descriptor);
Operation read_normalization(const Descriptor& descriptor);
void check_convolution_settings(const Descriptor& settings);
void check_reduction_settings(const Descriptor& settings);
void check_resample_settings(const Descriptor& settings);

}  // namespace ferrule::cpu::entry::backend
