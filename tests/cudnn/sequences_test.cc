// Recurrent networks and the CTC loss. Only a GPU computes the former, so a stand-in shows that
// each argument arrives in its place.

#include <cmath>
#include <tuple>

#include "tests/cudnn/layer.h"
#include "tests/support/refusals.h"
#include "tests/support/stand_in.h"

namespace ferrule::testing {
namespace {

using enum DataType;

// One unit over two steps. The inputs are x0, x1, hx, cx, and then a weight and a bias for each of
// the 8 gates. The outputs are y0, y1 and cy.
Values lstm_by_definition(const Values& in) {
  const auto sigmoid = [](double value) { return 1 / (1 + std::exp(-value)); };
  double h = in[2];
  double c = in[3];
  Values out;
  for (const double x : {in[0], in[1]}) {
    const auto gate = [&](int g) {
      return in[4 + 2 * g] * x + in[5 + 2 * g] + in[12 + 2 * g] * h + in[13 + 2 * g];
    };
    c = sigmoid(gate(1)) * c + sigmoid(gate(0)) * std::tanh(gate(2));
    h = sigmoid(gate(3)) * std::tanh(c);
    out.push_back(h);
  }
  out.push_back(c);
  return out;
}

class Rnns : public LayerFixture {
 protected:
  Rnns() {
    for (int gate = 0; gate < 8; ++gate) {
      const RnnGateWeights found = dnn.rnn_gate_weights(rnn, weights, 0, gate);
      found.matrix.value_or(AnyView()).copy_from(doubles({in[4 + 2 * gate]}));
      found.bias.value_or(AnyView()).copy_from(doubles({in[5 + 2 * gate]}));
    }
  }
  static AnyView doubles(const Values& values) { return upload(backend(), f64, values); }

  const Values in = Draws(3).values(20);
  const RnnDescriptor rnn =
      RnnDescriptor::builder(backend()).type(f64).input_size(1).hidden_size(1).build();
  const RnnDataDescriptor x_desc =
      RnnDataDescriptor::builder(backend()).type(f64).lengths({2}).vector_size(1).build();
  const RnnDataDescriptor y_desc = rnn.output_descriptor(x_desc);
  const std::size_t count = dnn.rnn_weight_space_bytes(rnn) / sizeof(double);
  const AnyView weights = doubles(Values(count));
  const AnyView x = doubles({in[0], in[1]});
  const AnyView y = doubles({kNaN, kNaN});
  const AnyView cy = doubles({kNaN});
  const RnnStates states{.hx = doubles({in[2]}), .cx = doubles({in[3]}), .cy = cy};
  const RnnOptions training{.reserve_space = Buffer<std::byte>::allocate(
                                backend(), dnn.rnn_space_sizes(rnn, x_desc).reserve_bytes)};
};

TEST_P(Rnns, AnLstmFollowsItsDefinition) {
  const Values out = lstm_by_definition(in);
  for (const RnnOptions& options : {RnnOptions{}, training}) {
    y.zero();
    dnn.rnn_forward(rnn, weights, x_desc, x, y_desc, y, states, options);
    EXPECT_TRUE(are_close(download(y), {out[0], out[1]}, 1e-6));
    EXPECT_TRUE(are_close(download(cy), {out[2]}, 1e-6));
  }
}

INSTANTIATE_FOR_EVERY_BACKEND(Rnns);

class RnnBackwardPasses : public Rnns {};

TEST_P(RnnBackwardPasses, GiveTheGradientsOfTheDefinition) {
  const Values slopes{0.5, -1, 2};
  const Values expected = numeric_gradient(lstm_by_definition, in, slopes);
  dnn.rnn_forward(rnn, weights, x_desc, x, y_desc, y, states, training);
  const AnyView dx = doubles({kNaN, kNaN});
  const AnyView dhx = doubles({kNaN});
  const AnyView dcx = doubles({kNaN});
  const AnyView dweights = doubles(Values(count));
  dnn.rnn_backward_data(rnn, weights, x_desc, y_desc, y, states,
                        {.dy = doubles({slopes[0], slopes[1]}),
                         .dx = dx,
                         .dcy = doubles({slopes[2]}),
                         .dhx = dhx,
                         .dcx = dcx},
                        training);
  dnn.rnn_backward_weights(rnn, x_desc, x, y_desc, y, states, dweights, training);
  Values actual = download(dx);
  actual.push_back(download(dhx)[0]);
  actual.push_back(download(dcx)[0]);
  for (int gate = 0; gate < 8; ++gate) {
    const RnnGateWeights found = dnn.rnn_gate_weights(rnn, dweights, 0, gate);
    for (const auto& part : {found.matrix, found.bias})
      actual.push_back(download(part.value_or(AnyView())).at(0));
  }
  EXPECT_TRUE(are_close(actual, expected, 1e-6));
}

INSTANTIATE_FOR(RnnBackwardPasses, gpu);

class CtcLosses : public LayerFixture {};

TEST_P(CtcLosses, OneSumsTheThreePathsOfOneLabelInTwoSteps) {
  // Equal activations give each class 1/2. The paths are 11, 01 and 10, and two of the three have
  // the label at either step.
  const Packed x(backend(), f32, {2, 1, 2}, Values(4));
  const auto ctc = CtcLossDescriptor::builder(backend()).build();
  const auto ints = [&](int value) { return Buffer<int>::copy_of(backend(), {value}); };
  for (const bool on_device : {false, true}) {
    const AnyView costs = upload(backend(), f32, {kNaN});
    const AnyView dx = upload(backend(), f32, Values(4, kNaN));
    if (on_device) {
      dnn.ctc_loss_on_device(ctc, x.desc, x.view, {ints(1), ints(1), ints(2)}, costs, {.dx = dx});
    } else {
      dnn.ctc_loss(ctc, x.desc, x.view, {{1}, {1}, {2}}, costs, {.dx = dx});
    }
    EXPECT_TRUE(are_close(download(costs), {-std::log(0.75)}, 1e-5));
    EXPECT_TRUE(are_close(download(dx), {1.0 / 6, -1.0 / 6, 1.0 / 6, -1.0 / 6}, 1e-5));
  }
}

INSTANTIATE_FOR_EVERY_BACKEND(CtcLosses);

// Each argument of the last recorded call, as a number.
using Words = std::vector<std::uintptr_t>;
Words received;

template <class T>
std::uintptr_t word(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<std::uintptr_t>(value);
  }
}

template <class Function>
struct Recorder;
template <class... Arguments>
struct Recorder<cudnnStatus_t(Arguments...)> {
  static cudnnStatus_t call(Arguments... arguments) {
    received = {word(arguments)...};
    return CUDNN_STATUS_SUCCESS;
  }
};

constexpr std::uintptr_t kAny = UINTPTR_MAX;
constexpr std::size_t kWeightBytes = 400;
constexpr std::size_t kWorkspaceBytes = 120;
constexpr std::size_t kReserveBytes = 240;

void expect_received(const Words& expected) {
  ASSERT_EQ(received.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(expected[i] == kAny || received[i] == expected[i]) << "argument " << i;
  }
}

// For a query whose last argument is a size.
template <class Function, std::size_t kBytes>
struct Answer;
template <std::size_t kBytes, class... Arguments>
struct Answer<cudnnStatus_t(Arguments...), kBytes> {
  static cudnnStatus_t call(Arguments... arguments) {
    *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) = kBytes;
    return CUDNN_STATUS_SUCCESS;
  }
};

cudnnStatus_t temporary_sizes(cudnnHandle_t, cudnnRNNDescriptor_t, cudnnForwardMode_t mode,
                              cudnnRNNDataDescriptor_t, std::size_t* workspace,
                              std::size_t* reserve) {
  *workspace = kWorkspaceBytes;
  *reserve = mode == CUDNN_FWD_MODE_TRAINING ? kReserveBytes : 0;
  return CUDNN_STATUS_SUCCESS;
}

// A 4x3 matrix at element 10 * layer + gate, and for gate 0 alone a bias at element 50.
cudnnStatus_t weight_places(cudnnHandle_t, cudnnRNNDescriptor_t, int layer, std::size_t,
                            const void* weights, int gate, cudnnTensorDescriptor_t matrix_desc,
                            void** matrix, cudnnTensorDescriptor_t bias_desc, void** bias) {
  auto* describe =
      StandIn::reference<decltype(cudnnSetTensorNdDescriptorEx)>("cudnnSetTensorNdDescriptorEx");
  auto* start = static_cast<float*>(const_cast<void*>(weights));
  *matrix = start + 10 * layer + gate;
  *bias = gate == 0 ? start + 50 : nullptr;
  describe(matrix_desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 3, Ints{1, 4, 3}.data());
  return describe(bias_desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 3, Ints{1, 4, 1}.data());
}

#define RECORDED(function) #function, Recorder<decltype(function)>::call
#define ANSWERED(function, bytes) #function, Answer<decltype(function), bytes>::call

class RecordedArguments : public ::testing::Test {
 protected:
  AnyView floats(std::size_t count) { return Buffer<float>::zeros(backend, count); }
  static std::uintptr_t at(const std::optional<AnyView>& view) {
    return view ? word(view->region().address) : 0;
  }

  Backend backend = StandIn::over_reference()
                        .with(RECORDED(cudnnRNNForward))
                        .with(RECORDED(cudnnRNNBackwardData_v8))
                        .with(RECORDED(cudnnRNNBackwardWeights_v8))
                        .with(RECORDED(cudnnBuildRNNDynamic))
                        .with(RECORDED(cudnnCTCLoss))
                        .with(RECORDED(cudnnDivisiveNormalizationForward))
                        .with(RECORDED(cudnnDivisiveNormalizationBackward))
                        .with(RECORDED(cudnnCTCLoss_v8))
                        .with(ANSWERED(cudnnGetRNNWeightSpaceSize, kWeightBytes))
                        .with(ANSWERED(cudnnGetCTCLossWorkspaceSize, kWorkspaceBytes))
                        .with(ANSWERED(cudnnGetCTCLossWorkspaceSize_v8, kWorkspaceBytes))
                        .with("cudnnGetRNNTempSpaceSizes", temporary_sizes)
                        .with("cudnnGetRNNWeightParams", weight_places)
                        .backend();
  Cudnn dnn{backend};
  RnnDescriptor rnn =
      RnnDescriptor::builder(backend).input_size(3).hidden_size(4).projection_size(2).build();
  AnyView weights = floats(kWeightBytes / sizeof(float));
  AnyView workspace = floats(kWorkspaceBytes / sizeof(float));
};

TEST_F(RecordedArguments, ThoseOfAnRnnArriveInPlace) {
  const auto x_desc = RnnDataDescriptor::builder(backend).lengths({5, 4}).vector_size(3).build();
  const auto y_desc = rnn.output_descriptor(x_desc);
  const AnyView x = floats(30);
  const AnyView y = floats(20);
  const RnnStates s{floats(4), floats(8), floats(4), floats(8)};
  const RnnGradients g{floats(20), floats(30), floats(4), floats(8), floats(4), floats(8)};
  const AnyView reserve = floats(kReserveBytes / sizeof(float));
  const RnnOptions options{reserve, workspace};
  const auto handle = word(dnn.get());
  const auto net = word(rnn.get());
  const auto xd = word(x_desc.get());
  const auto yd = word(y_desc.get());
  EXPECT_EQ(dnn.rnn_space_sizes(rnn, x_desc).workspace_bytes, kWorkspaceBytes);
  EXPECT_EQ(dnn.rnn_space_sizes(rnn, x_desc).reserve_bytes, kReserveBytes);

  dnn.rnn_forward(rnn, weights, x_desc, x, y_desc, y);
  expect_received({handle,
                   net,
                   CUDNN_FWD_MODE_INFERENCE,
                   0,
                   xd,
                   at(x),
                   yd,
                   at(y),
                   kAny,
                   0,
                   0,
                   kAny,
                   0,
                   0,
                   kWeightBytes,
                   at(weights),
                   kWorkspaceBytes,
                   kAny,
                   0,
                   0});
  dnn.rnn_forward(rnn, weights, x_desc, x, y_desc, y, s, options);
  expect_received({handle,
                   net,
                   CUDNN_FWD_MODE_TRAINING,
                   0,
                   xd,
                   at(x),
                   yd,
                   at(y),
                   kAny,
                   at(s.hx),
                   at(s.hy),
                   kAny,
                   at(s.cx),
                   at(s.cy),
                   kWeightBytes,
                   at(weights),
                   kWorkspaceBytes,
                   at(workspace),
                   kReserveBytes,
                   at(reserve)});
  dnn.rnn_backward_data(rnn, weights, x_desc, y_desc, y, s, g, options);
  expect_received({handle,
                   net,
                   0,
                   yd,
                   at(y),
                   at(g.dy),
                   xd,
                   at(g.dx),
                   kAny,
                   at(s.hx),
                   at(g.dhy),
                   at(g.dhx),
                   kAny,
                   at(s.cx),
                   at(g.dcy),
                   at(g.dcx),
                   kWeightBytes,
                   at(weights),
                   kWorkspaceBytes,
                   at(workspace),
                   kReserveBytes,
                   at(reserve)});
  dnn.rnn_backward_weights(rnn, x_desc, x, y_desc, y, s, weights, options);
  expect_received({handle, net, CUDNN_WGRAD_MODE_ADD, 0, xd, at(x), kAny, at(s.hx), yd, at(y),
                   kWeightBytes, at(weights), kWorkspaceBytes, at(workspace), kReserveBytes,
                   at(reserve)});
  dnn.build_rnn_dynamic(rnn, 7);
  expect_received({handle, net, 7});

  const auto forward = [&](const AnyView& w, const RnnStates& states, const RnnOptions& given) {
    dnn.rnn_forward(rnn, w, x_desc, x, y_desc, y, states, given);
  };
  EXPECT_REFUSED(forward(weights, {.hx = floats(3)}, {}), "hx holds 3", "at least 4");
  EXPECT_REFUSED(forward(weights, {.cy = floats(7)}, {}), "cy holds 7", "at least 8");
  EXPECT_REFUSED(forward(floats(99), {}, {}), "weights holds 99", "at least 100 f32");
  EXPECT_REFUSED(forward(weights, {}, {.reserve_space = floats(59)}),
                 "options.reserve_space holds");
  EXPECT_REFUSED(forward(weights, {}, {.workspace = floats(29)}), "options.workspace holds 116");
  EXPECT_REFUSED(forward(weights, {}, {reserve, reserve}), "options.workspace overlaps");
  EXPECT_REFUSED(dnn.rnn_backward_data(rnn, weights, x_desc, y_desc, y, s, g, {}),
                 "options.reserve_space is not given");
  rnn = RnnDescriptor::builder(backend).cell(RnnCell::gru).input_size(3).hidden_size(2).build();
  EXPECT_REFUSED(forward(weights, s, {}), "states.cx is given");
}

TEST_F(RecordedArguments, AGatesWeightsAreViewsIntoTheWhole) {
  const RnnGateWeights first = dnn.rnn_gate_weights(rnn, weights, 2, 0);
  EXPECT_EQ(at(first.matrix), at(weights.subview(20, 12)));
  EXPECT_EQ(at(first.bias), at(weights.subview(50, 4)));
  EXPECT_EQ(first.matrix.value_or(AnyView()).size(), 12);
  EXPECT_EQ(first.bias.value_or(AnyView()).type(), f32);
  EXPECT_EQ((Ints{first.rows, first.columns}), (Ints{4, 3}));
  EXPECT_FALSE(dnn.rnn_gate_weights(rnn, weights, 0, 1).bias);
}

TEST_F(RecordedArguments, ANetworkKeepsItsDropoutAlive) {
  auto builder = RnnDescriptor::builder(backend).input_size(1).hidden_size(1).layers(2);
  rnn = builder.dropout(DropoutDescriptor::builder(backend).seed(5).build(dnn)).build();
  builder = RnnDescriptor::builder(backend);
  EXPECT_TRUE(rnn.has_dropout());
  const DropoutDescriptor kept(backend, cudnn::get_rnn_descriptor_v8(backend, rnn).dropout_desc,
                               Ownership::borrowed);
  EXPECT_EQ(kept.seed(), 5);
}

TEST_F(RecordedArguments, ThoseOfCtcArriveInPlace) {
  const auto ctc = CtcLossDescriptor::builder(backend).build();
  const Packed x(backend, f32, {4, 2, 3});
  const AnyView costs = floats(2);
  const AnyView dx = floats(24);
  const auto xd = word(x.desc.get());
  const CtcLabels host{{1, 2, 1}, {2, 1}, {4, 3}};
  dnn.ctc_loss(ctc, x.desc, x.view, host, costs, {.dx = dx, .workspace = workspace});
  expect_received({word(dnn.get()), xd, at(x.view), word(host.labels.data()),
                   word(host.label_lengths.data()), word(host.input_lengths.data()), at(costs), xd,
                   at(dx), CUDNN_CTC_LOSS_ALGO_DETERMINISTIC, word(ctc.get()), at(workspace),
                   kWorkspaceBytes});
  const auto ints = [&](const Ints& values) { return Buffer<int>::copy_of(backend, values); };
  const CtcDeviceLabels device{ints(host.labels), ints(host.label_lengths),
                               ints(host.input_lengths)};
  dnn.ctc_loss_on_device(ctc, x.desc, x.view, device, costs, {.deterministic = false});
  expect_received({word(dnn.get()), CUDNN_CTC_LOSS_ALGO_NON_DETERMINISTIC, word(ctc.get()), xd,
                   at(x.view), at(device.labels), at(device.label_lengths),
                   at(device.input_lengths), at(costs), xd, 0, kWorkspaceBytes, kAny});

  const auto loss = [&](const CtcLabels& labels) {
    dnn.ctc_loss(ctc, x.desc, x.view, labels, costs);
  };
  EXPECT_REFUSED(loss({{1, 3, 1}, {2, 1}, {4, 3}}), "labels.labels has the value 3", "from 1 to 2");
  EXPECT_REFUSED(loss({{1, 2}, {2, 1}, {4, 3}}), "labels.labels has 2 values", "3");
  EXPECT_REFUSED(loss({{1, 2, 1}, {2, 1}, {5, 3}}), "labels.input_lengths has the value 5");
  EXPECT_REFUSED(loss({{1, 2, 1}, {3}, {4, 3}}), "labels.label_lengths has 1 values", "2");
}

TEST_F(RecordedArguments, TheMeansOfADivisiveNormalizationArriveInPlace) {
  const auto lrn = LrnDescriptor::builder(backend).build();
  const Packed x(backend, f32, {1, 1, 2, 2});
  const Packed y(backend, f32, {1, 1, 2, 2});
  const AnyView dy = floats(4);
  const DivisiveNormalizationOptions o{
      .means = floats(4), .dmeans = floats(4), .workspace = floats(128)};
  const auto temp = at(o.workspace);
  dnn.divisive_normalization_forward(lrn, x.desc, x.view, y.desc, y.view, o);
  expect_received({word(dnn.get()), word(lrn.get()), 0, kAny, word(x.desc.get()), at(x.view),
                   at(o.means), temp, temp + 256, kAny, word(y.desc.get()), at(y.view)});
  dnn.divisive_normalization_backward(lrn, x.desc, x.view, dy, y.desc, y.view, o);
  expect_received({word(dnn.get()), word(lrn.get()), 0, kAny, word(x.desc.get()), at(x.view),
                   at(o.means), at(dy), temp, temp + 256, kAny, word(y.desc.get()), at(y.view),
                   at(o.dmeans)});
}

}  // namespace
}  // namespace ferrule::testing
