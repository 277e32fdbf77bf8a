// What a builder refuses, how an engine is chosen, and how a built graph runs.

#include <ferrule/cudnn/graph.h>
#include <ferrule/runtime/buffer.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/backends.h"
#include "tests/support/refusals.h"
#include "tests/support/stand_in.h"
#include "tests/support/stream_hold.h"

namespace ferrule::testing {
namespace {

using Floats = std::vector<float>;
using ::testing::IsSubstring;

constexpr std::size_t kImage = 2 * 8 * 4 * 4;

Graph::Builder layer_builder(Backend backend) {
  const GraphTensorOptions nhwc{.layout = TensorLayout::nhwc};
  auto builder = Graph::builder(backend);
  auto x = builder.input("x", {2, 8, 4, 4}, nhwc);
  auto w = builder.input("w", {8, 8, 3, 3}, nhwc);
  auto bias = builder.input("bias", {1, 8, 1, 1}, nhwc);
  auto sums = builder.convolution_forward(x, w, GraphSweep().padding({1, 1}));
  auto biased = builder.pointwise(PointwiseMode::add, {sums, bias});
  builder.output("y", builder.pointwise(PointwiseMode::relu, {biased}));
  return builder;
}

Buffer<float> filled(Backend backend, std::size_t size, float value) {
  return Buffer<float>::copy_of(backend, Floats(size, value));
}

struct Layer {
  explicit Layer(Backend backend)
      : x(filled(backend, kImage, 1)),
        w(filled(backend, 8 * 8 * 3 * 3, 1)),
        bias(filled(backend, 8, -40)),
        y(filled(backend, kImage, -1)) {}

  // The corner, the edge and the middle of the first image.
  [[nodiscard]] Floats samples() const {
    const Floats all = y.to_host();
    return {all[0], all[8], all[5 * 8]};
  }

  Buffer<float> x, w, bias, y;
};

// They sum 8 channels of 4, 6 and 9 taps.
Floats expected_samples() { return {0, 48 - 40, 72 - 40}; }

using Graphs = BackendTest;
INSTANTIATE_FOR_EVERY_BACKEND(Graphs);

TEST_P(Graphs, AWideLayerAddsInPlaceAndGetsWinogradsEngineOnCpu) {
  constexpr int kChannels = 64;
  constexpr int kSide = 32;
  constexpr std::size_t kSize = kChannels * kSide * kSide;
  const Cudnn dnn(backend());
  auto builder = Graph::builder(backend());
  const auto x = builder.input("x", {1, kChannels, kSide, kSide});
  const auto w = builder.input("w", {kChannels, kChannels, 3, 3});
  const auto z = builder.input("z", {1, kChannels, kSide, kSide});
  const auto bias = builder.input("bias", {1, kChannels, 1, 1});
  const auto sums = builder.convolution_forward(x, w, GraphSweep().padding({1, 1}));
  const auto all = builder.pointwise(PointwiseMode::add,
                                     {builder.pointwise(PointwiseMode::add, {sums, z}), bias});
  builder.output("y", builder.pointwise(PointwiseMode::relu, {all}));
  const Graph graph = builder.build(dnn);
  if (backend().kind() != BackendKind::cuda) {
    EXPECT_EQ(graph.engine(), backend().kind() == BackendKind::cpu ? 1 : 0);
  }

  const auto y = filled(backend(), kSize, 2);
  graph.execute(dnn, {filled(backend(), kSize, 1),
                      filled(backend(), kChannels * kChannels * 9, 1.0F / kChannels), y,
                      filled(backend(), kChannels, -7), y});
  const Floats found = y.to_host();
  // A corner has 4 taps, an edge 6 and the middle 9.
  EXPECT_EQ(found[0], 0);
  EXPECT_NEAR(found[1], 6 + 2 - 7, 1e-4);
  EXPECT_NEAR(found[kSize - kSide - 2], 9 + 2 - 7, 1e-4);
}

TEST_P(Graphs, TakeAndGiveTensorDescriptors) {
  Cudnn dnn(backend());
  // Two channels of two values, each pair of which has a gap after it.
  auto x_desc = TensorDescriptor::builder(backend())
                    .type(DataType::f64)
                    .dims({1, 2, 1, 2})
                    .strides({6, 1, 6, 3})
                    .build();
  auto builder = Graph::builder(backend());
  const GraphTensor x = builder.input_like("x", x_desc);
  const GraphTensor y = builder.pointwise(PointwiseMode::negate, {x});
  EXPECT_REFUSED(builder.descriptor(y), "tensor has no buffer");
  builder.output("y", y);
  EXPECT_EQ(builder.descriptor(x).to_string(), x_desc.to_string());
  const TensorDescriptor y_desc = builder.descriptor(y);
  EXPECT_EQ(y_desc.type(), DataType::f64);
  EXPECT_EQ(y_desc.dims(), (std::vector{1, 2, 1, 2}));
  EXPECT_EQ(y_desc.strides(), (std::vector{4, 1, 4, 2}));

  if (backend().kind() != BackendKind::cuda) {
    const auto values = Buffer<double>::allocate(backend(), y_desc.element_count());
    builder.build(dnn).execute(dnn, {Buffer<double>::copy_of(backend(), {1, 2, 0, 3, 4}), values});
    dnn.scale_tensor(y_desc, values, 10);
    EXPECT_EQ(values.to_host(), (std::vector<double>{-10, -20, -30, -40}));
  }

  EXPECT_REFUSED(builder.descriptor(builder.input("long", {1, 1, 1, std::int64_t{1} << 31})),
                 "tensor has dims [1, 1, 1, 2147483648]", "values that fit an int");
  const auto vectorised = TensorDescriptor::builder(backend())
                              .type(DataType::i8)
                              .dims({1, 4, 1, 1})
                              .layout(TensorLayout::nchw_x4)
                              .build();
  EXPECT_REFUSED(builder.input_like("v", vectorised), "descriptor has a vectorised layout");
  x_desc.close();
  EXPECT_REFUSED(builder.input_like("x", x_desc), "descriptor has been closed");
}

TEST_P(Graphs, RunAsTheManualShows) {
  const Cudnn dnn(backend());
  const Layer buffers(backend());
  const Graph::Builder builder = layer_builder(backend());
  Graph graph = builder.build(dnn, {.allow_tf32 = true});
  graph.execute(dnn, {buffers.x, buffers.w, buffers.bias, buffers.y});
  EXPECT_EQ(buffers.samples(), expected_samples());
  EXPECT_PRED_FORMAT2(
      IsSubstring,
      "output y: f32 [2, 8, 4, 4], strides [128, 1, 32, 8]\n  %4 = convolution_forward(x, w)",
      graph.to_string());
  graph.close();
  EXPECT_REFUSED(graph.execute(dnn, {}), "the graph has been closed");
}

TEST_P(Graphs, CheckTheirBuffers) {
  const Cudnn dnn(backend());
  const Layer b(backend());
  const Graph graph = layer_builder(backend()).build(dnn, {.allow_tf32 = true});
  const auto run_with = [&](const AnyView& y) { graph.execute(dnn, {b.x, b.w, b.bias, y}); };
  EXPECT_REFUSED(graph.execute(dnn, {b.x, b.w, b.y}), "buffers has 3 views", "4: x, w, bias, y");
  EXPECT_REFUSED(run_with(b.y.subview(0, kImage - 1)), "y holds 255 f32 elements", "at least 256");
  EXPECT_REFUSED(run_with(Buffer<double>::allocate(backend(), kImage)), "y has type f64", "f32");
  EXPECT_REFUSED(run_with(filled(other_than(backend()), kImage, 0)), "y belongs to");
  EXPECT_REFUSED(run_with(filled(backend(), kImage + 1, 0).subview(1, kImage)),
                 "y starts 4 bytes past a multiple of 16");
  Floats host(kImage);
  EXPECT_REFUSED(run_with(View<float>::borrow(backend(), host.data(), kImage, MemoryKind::host)),
                 "y is in host memory");
  EXPECT_REFUSED(graph.execute(Cudnn(other_than(backend())), {b.x, b.w, b.bias, b.y}),
                 "handle belongs to");
  EXPECT_EQ(b.y.to_host(), Floats(kImage, -1));
}

TEST_P(Graphs, RunOnAnyStreamAndKeepWhatTheyUse) {
  Graph graph = layer_builder(backend()).build(
      Cudnn(backend()), {.search = AlgorithmSearch::measured, .allow_tf32 = true});
  const Stream stream(backend(), {.non_blocking = true});
  Cudnn dnn(backend());
  dnn.set_stream(stream);
  Layer b(backend());
  StreamHold hold(stream);
  graph.execute(dnn, {b.x, b.w, b.bias, b.y});
  b.x.close();
  EXPECT_TRUE(hold.release());
  graph.close();
  EXPECT_EQ(b.samples(), expected_samples());
}

TEST_P(Graphs, AreCapturedAndReplayed) {
  Stream stream(backend());
  Cudnn dnn(backend());
  dnn.set_stream(stream);
  Graph graph = layer_builder(backend()).build(dnn, {.allow_tf32 = true});
  const Layer b(backend());
  const CapturedGraph captured =
      stream.capture([&] { graph.execute(dnn, {b.x, b.w, b.bias, b.y}); });
  graph.close();
  EXPECT_EQ(b.y.to_host(), Floats(kImage, -1));
  captured.launch(stream);
  EXPECT_EQ(b.samples(), expected_samples());
  b.bias.copy_from_host(Floats(8, 1));
  captured.launch(stream);
  EXPECT_EQ(b.samples(), (Floats{33, 49, 73}));
}

TEST_P(Graphs, ShareAPlanOnlyWithTheirLike) {
  const Cudnn dnn(backend());
  const GraphOptions options{.allow_tf32 = true};
  const Graph first = layer_builder(backend()).build(dnn, options);
  EXPECT_EQ(layer_builder(backend()).build(dnn, options).get(), first.get());
  EXPECT_NE(layer_builder(backend()).build(Cudnn(backend()), options).get(), first.get());
  EXPECT_NE(
      layer_builder(backend()).build(dnn, {.allow_tf32 = true, .workspace_limit = 1 << 28}).get(),
      first.get());
}

TEST_P(Graphs, WithNoEngineAreNotSupported) {
  auto builder = Graph::builder(backend());
  // No engine writes elements that lie on top of each other.
  const GraphTensor x = builder.input("x", {1, 3, 4, 4}, {.type = DataType::i8});
  builder.strided_output("y", builder.upsample_bilinear(x), {1, 1, 1, 1});
  const Error error = error_of([&] { static_cast<void>(builder.build(Cudnn(backend()))); });
  EXPECT_EQ(error.kind(), ErrorKind::not_supported);
  EXPECT_EQ(error.status(), CUDNN_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(error.details().backend, backend().to_string());
  EXPECT_PRED_FORMAT2(IsSubstring, "the graph of upsample_bilinear has no engine", error.what());
  if (!on_real_gpu()) {
    EXPECT_PRED_FORMAT2(IsSubstring, "does not implement outputs whose strides overlap",
                        error.details().library_message);
  }
}

TEST(GraphBuilder, NamesTheArgumentAtFault) {
  auto g = Graph::builder(Backend::reference());
  EXPECT_REFUSED(g.operation_graph(), "the graph has no operation");
  const GraphTensor x = g.input("x", {1, 4, 5, 5});
  const GraphTensor w = g.input("w", {2, 4, 2, 2});
  EXPECT_REFUSED(g.input("a", {2, 0}), "dims is [2, 0]");
  EXPECT_REFUSED(g.input("a", {1L << 40, 1L << 40}), "dims is");
  EXPECT_REFUSED(g.input("a", {2, 2}, {.alignment = 2}), "options.alignment is 2");
  EXPECT_REFUSED(g.input("a", {2, 2}, {.type = DataType::c32}), "options.type");
  EXPECT_REFUSED(g.strided_input("a", {2, 2}, {1}), "strides is [1]");
  EXPECT_REFUSED(g.output("y", x), "result is not computed");
  EXPECT_REFUSED(g.convolution_forward(x, g.input("w", {2, 3, 2, 2}), {}),
                 "w has dims [2, 3, 2, 2]");
  EXPECT_REFUSED(g.convolution_forward(x, w, GraphSweep().dilation({5, 1})), "w reaches over 6");
  EXPECT_REFUSED(g.convolution_forward(x, w, GraphSweep().stride({0, 1})),
                 "sweep.stride is [0, 1]");
  EXPECT_REFUSED(g.convolution_backward_data(w, x, {1, 4, 5, 5}, {}), "dy has dims [1, 4, 5, 5]",
                 "[1, 2, 4, 4]");
  EXPECT_REFUSED(g.matmul(x, w), "b has dims [2, 4, 2, 2]", "5 rows");
  EXPECT_REFUSED(g.matmul(x, Graph::builder(Backend::reference()).input("b", {5, 5})),
                 "b is another builder's");
  EXPECT_REFUSED(g.pointwise(PointwiseMode::add, {x}), "operands has 1 tensors", "2, for add");
  EXPECT_REFUSED(g.pointwise(PointwiseMode::add, {x, w}), "operands[1] has dims");
  EXPECT_REFUSED(g.reduce(ReduceTensorOp::sum, x, {4}), "axes is [4]");
  EXPECT_REFUSED(g.resample_forward(ResampleMode::max, x, {}, {}), "window is []");
  EXPECT_REFUSED(g.normalization_forward(GraphNormalizationMode::batch, x, w, {}), "scale has dims",
                 "[1, 4, 1, 1]");
  EXPECT_REFUSED(g.attention(x, w, w, {}), "k has dims");
  const GraphTensor y = g.convolution_forward(x, w, {});
  EXPECT_REFUSED(g.side_result(y, SideResult::mean), "which is not a side result");
  EXPECT_REFUSED(g.operation_graph(),
                 "the graph does nothing with the result of convolution_forward");
}

TEST(GraphOnTheCpu, FollowsStridesAndRunsInPlaceOnlyWhereThatIsRight) {
  const Cudnn dnn(Backend::reference());
  auto g = Graph::builder(dnn.backend());
  const GraphTensor x = g.strided_input("x", {2, 2}, {1, 3});
  g.strided_output("y", g.pointwise(PointwiseMode::negate, {x}), {3, 1});
  const auto in = Buffer<float>::copy_of(dnn.backend(), {1, 2, 9, 3, 4});
  const Buffer<float> out = filled(dnn.backend(), 5, 7);
  g.build(dnn).execute(dnn, {in, out});
  EXPECT_EQ(out.to_host(), (Floats{-1, -3, 7, -2, -4}));
  EXPECT_EQ(error_of([&] { g.build(dnn).execute(dnn, {in, in}); }).kind(),
            ErrorKind::not_supported);

  auto alike = Graph::builder(dnn.backend());
  alike.output("y", alike.pointwise(PointwiseMode::negate, {alike.input("x", {1, 5})}));
  alike.build(dnn).execute(dnn, {in, in});
  EXPECT_EQ(in.to_host(), (Floats{-1, -2, -9, -3, -4}));
}

TEST(GraphOnTheCpu, KeepsToTheWorkspaceThatItIsAllowed) {
  const Cudnn dnn(Backend::reference());
  const Layer b(dnn.backend());
  const Graph::Builder builder = layer_builder(dnn.backend());
  // Two virtual tensors.
  constexpr std::size_t kNeeded = 2 * kImage * sizeof(float);
  const Error error =
      error_of([&] { static_cast<void>(builder.build(dnn, {.workspace_limit = kNeeded - 1})); });
  EXPECT_EQ(error.kind(), ErrorKind::not_supported);
  EXPECT_PRED_FORMAT2(IsSubstring, "needs a workspace of 2048 bytes, but the options allow 2047",
                      error.what());

  const Buffer<float> given = filled(dnn.backend(), 2 * kImage, -1);
  const Graph graph = builder.build(dnn, {.workspace = given});
  EXPECT_EQ(graph.workspace_bytes(), kNeeded);
  const Buffer<float> other = filled(dnn.backend(), 2 * kImage, -1);
  EXPECT_REFUSED(graph.execute(dnn, {b.x, b.w, b.bias, b.y}, {other.subview(0, 2 * kImage - 1)}),
                 "options.workspace holds 511");
  graph.execute(dnn, {b.x, b.w, b.bias, b.y}, {other});
  EXPECT_EQ(Floats({given.to_host()[0], other.to_host()[0]}), (Floats{-1, 32}));
  graph.execute(dnn, {b.x, b.w, b.bias, b.y});
  EXPECT_EQ(given.to_host()[0], 32);
}

TEST(GraphOnTheCpu, ReusesTheRoomOfVirtualTensorsThatAreDone) {
  const Cudnn dnn(Backend::reference());
  auto g = Graph::builder(dnn.backend());
  const GraphTensor first = g.pointwise(PointwiseMode::negate, {g.input("x", {1, 4})});
  GraphTensor sum = first;
  for (int step = 0; step < 9; ++step) sum = g.pointwise(PointwiseMode::add, {sum, first});
  g.output("y", sum);
  const Graph graph = g.build(dnn);
  EXPECT_EQ(graph.workspace_bytes(), 3 * 4 * sizeof(float));
  const auto x = Buffer<float>::copy_of(dnn.backend(), {1, 2, 3, 4});
  const Buffer<float> y = filled(dnn.backend(), 4, 0);
  graph.execute(dnn, {x, y});
  EXPECT_EQ(y.to_host(), (Floats{-10, -20, -30, -40}));
}

std::vector<cudnnBackendNumericalNote_t>& notes() {
  static std::vector<cudnnBackendNumericalNote_t> given;
  return given;
}

cudnnStatus_t get_with_notes(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                             cudnnBackendAttributeType_t type, std::int64_t room,
                             std::int64_t* count, void* values) {
  if (name != CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    return StandIn::reference<decltype(cudnnBackendGetAttribute)>("cudnnBackendGetAttribute")(
        descriptor, name, type, room, count, values);
  }
  *count = std::ssize(notes());
  if (values != nullptr)
    std::ranges::copy(notes(), static_cast<cudnnBackendNumericalNote_t*>(values));
  return CUDNN_STATUS_SUCCESS;
}

TEST(GraphEngines, AreChosenByTheirNotes) {
  const Cudnn dnn(
      StandIn::over_reference().with("cudnnBackendGetAttribute", get_with_notes).backend());
  const Graph::Builder f32 = layer_builder(dnn.backend());
  auto f16 = Graph::builder(dnn.backend());
  const GraphTensor a = f16.input("a", {1, 8, 8}, {.type = DataType::f16});
  f16.output("c", f16.matmul(a, a));
  const auto objection = [&](cudnnBackendNumericalNote_t note, const Graph::Builder& builder,
                             const GraphOptions& options) {
    notes() = {CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP, note};
    try {
      static_cast<void>(builder.build(dnn, options));
      return std::string("none");
    } catch (const Error& error) {
      return error.details().library_message;
    }
  };
  EXPECT_EQ(objection(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, f32, {}),
            "engine 0 uses TF32, which needs options.allow_tf32");
  EXPECT_EQ(objection(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, f32, {.allow_tf32 = true}), "none");
  EXPECT_EQ(objection(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, f16, {}), "none");
  EXPECT_EQ(objection(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, f32, {.allow_tf32 = true}),
            "engine 0 narrows f32 inputs to 16 bits");
  EXPECT_EQ(objection(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, f32, {}), "none");
  EXPECT_NE(objection(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, f32, {.deterministic = true}), "none");
  EXPECT_NE(objection(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, f16, {}), "none");
  EXPECT_EQ(objection(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, f16,
                      {.compute_type = DataType::f16}),
            "none");
  EXPECT_PRED_FORMAT2(IsSubstring, "MATMUL_COMP_TYPE CUDNN_DATA_HALF",
                      f16.operation_graph({.compute_type = DataType::f16}).to_string());
}

// Of device allocations, searches and waits.
int& costly_calls() {
  static int count = 0;
  return count;
}

// Each signature serves one symbol.
template <class... Arguments>
void count(StandIn& stand_in, const char* symbol) {
  static cudaError_t (*real)(Arguments...) = nullptr;
  real = StandIn::reference<cudaError_t(Arguments...)>(symbol);
  stand_in.with(
      symbol, +[](Arguments... arguments) {
        ++costly_calls();
        return real(arguments...);
      });
}

cudnnStatus_t create_counting_searches(cudnnBackendDescriptorType_t type,
                                       cudnnBackendDescriptor_t* descriptor) {
  if (type != CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR) ++costly_calls();
  return StandIn::reference<decltype(cudnnBackendCreateDescriptor)>("cudnnBackendCreateDescriptor")(
      type, descriptor);
}

TEST(GraphRuns, NeverAllocateSearchOrWait) {
  StandIn stand_in =
      StandIn::over_reference().with("cudnnBackendCreateDescriptor", create_counting_searches);
  count<void**, std::size_t>(stand_in, "cudaMalloc");
  count<void**, std::size_t, cudaStream_t>(stand_in, "cudaMallocAsync");
  count<cudaStream_t>(stand_in, "cudaStreamSynchronize");
  count<cudaEvent_t>(stand_in, "cudaEventSynchronize");
  count<>(stand_in, "cudaDeviceSynchronize");
  const Backend backend = stand_in.backend();
  Cudnn dnn(backend);
  const Graph graph = layer_builder(backend).build(dnn, {.search = AlgorithmSearch::measured});
  for (int run = 0; run < 2; ++run) {
    const Stream stream(backend);
    const Layer b(backend);
    dnn.set_stream(stream);
    EXPECT_GT(std::exchange(costly_calls(), 0), 0);
    graph.execute(dnn, {b.x, b.w, b.bias, b.y});
    EXPECT_EQ(costly_calls(), 0);
    EXPECT_EQ(b.samples(), expected_samples());
  }
}

}  // namespace
}  // namespace ferrule::testing
