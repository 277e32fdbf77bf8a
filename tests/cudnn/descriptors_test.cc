#include <ferrule/cudnn/cudnn.h>

#include <sstream>

#include "tests/support/backends.h"
#include "tests/support/refusals.h"

namespace ferrule::testing {
namespace {

using Ints = std::vector<int>;

class Descriptors : public BackendTest {
 protected:
  static auto tensor() { return TensorDescriptor::builder(backend()); }
  static auto filter() { return FilterDescriptor::builder(backend()); }
  static auto convolution() { return ConvolutionDescriptor::builder(backend()); }
  static auto pooling() { return PoolingDescriptor::builder(backend()); }
  static auto activation() { return ActivationDescriptor::builder(backend()); }
  static auto lrn() { return LrnDescriptor::builder(backend()); }
};

TEST_P(Descriptors, ATensorIsPackedFloatByDefault) {
  const auto desc = tensor().dims({2, 3, 4, 5}).build();
  EXPECT_EQ(desc.backend(), backend());
  EXPECT_EQ(desc.type(), DataType::f32);
  EXPECT_EQ(desc.dims(), (Ints{2, 3, 4, 5}));
  EXPECT_EQ(desc.strides(), (Ints{60, 20, 5, 1}));
  EXPECT_EQ(desc.element_count(), 120);
  EXPECT_EQ(desc.size_in_bytes(), 480);
  EXPECT_EQ((std::ostringstream() << desc).str(), "tensor f32 [2, 3, 4, 5]");
}

TEST_P(Descriptors, ATensorTakesALayoutOrStrides) {
  EXPECT_EQ(tensor().dims({2, 3, 4, 5}).layout(TensorLayout::nhwc).build().to_string(),
            "tensor f32 [2, 3, 4, 5] with strides [60, 1, 15, 3]");
  EXPECT_EQ(tensor().dims({2, 3}).layout(TensorLayout::nhwc).build().strides(), (Ints{3, 1}));
  const auto gaps = tensor().type(DataType::f64).dims({2, 1, 2, 3}).strides({20, 9, 4, 1}).build();
  EXPECT_EQ(gaps.type(), DataType::f64);
  EXPECT_EQ(gaps.element_count(), 12);
  EXPECT_EQ(gaps.size_in_bytes(), 8 * (1 + 20 + 4 + 2));
}

TEST_P(Descriptors, ATensorGivesTheShapeOfItsBias) {
  const auto y =
      tensor().type(DataType::f16).dims({2, 3, 4, 5, 6}).layout(TensorLayout::nhwc).build();
  EXPECT_EQ(y.per_channel().to_string(), "tensor f16 [1, 3, 1, 1, 1]");
}

TEST_P(Descriptors, ABadTensorIsRefused) {
  EXPECT_REFUSED(tensor().build(), "dims is not set");
  EXPECT_REFUSED(tensor().dims({1, 0, 2, 2}).build(), "dimA is [1, 0, 2, 2]");
  EXPECT_REFUSED(tensor().dims({1, 1, 2, 2}).strides({2, 1}).build(), "strides is [2, 1]", "4");
  EXPECT_REFUSED(tensor().dims({1, 1, 2, 2}).type(DataType::untyped).build(), "type");
  for (const Ints& dims : {Ints(9, 1), Ints{1, 1, 1 << 16, 1 << 15}}) {
    EXPECT_EQ(error_of([&] { static_cast<void>(tensor().dims(dims).build()); }).kind(),
              ErrorKind::not_supported);
  }
}

TEST_P(Descriptors, AFilterReadsBack) {
  EXPECT_EQ(filter().dims({4, 3, 2, 5}).build().to_string(), "filter f32 [4, 3, 2, 5]");
  const auto desc =
      filter().type(DataType::f64).dims({4, 3, 2, 5}).layout(TensorLayout::nhwc).build();
  EXPECT_EQ(desc.type(), DataType::f64);
  EXPECT_EQ(desc.dims(), (Ints{4, 3, 2, 5}));
  EXPECT_EQ(desc.layout(), TensorLayout::nhwc);
  EXPECT_EQ(desc.element_count(), 120);
  EXPECT_EQ(desc.size_in_bytes(), 960);
  EXPECT_EQ(desc.to_string(), "filter f64 [4, 3, 2, 5] nhwc");
  EXPECT_REFUSED(filter().build(), "dims is not set");
  EXPECT_REFUSED(filter().dims({4, 3, -2, 5}).build(), "filterDimA is [4, 3, -2, 5]");
}

TEST_P(Descriptors, AConvolutionIsAnExactCrossCorrelationByDefault) {
  const auto conv = convolution().build();
  EXPECT_EQ(conv.to_string(), "convolution padding [0, 0], stride [1, 1]");
  EXPECT_EQ(conv.dilation(), (Ints{1, 1}));
  EXPECT_EQ(conv.groups(), 1);
  EXPECT_EQ(conv.mode(), ConvolutionMode::cross_correlation);
  EXPECT_EQ(conv.compute_type(), DataType::f32);
  EXPECT_FALSE(conv.allows_tf32());
}

TEST_P(Descriptors, AConvolutionReadsBack) {
  auto builder = convolution().stride({1, 2, 3}).dilation({3, 1, 2}).groups(4).allow_tf32(true);
  const auto conv = builder.mode(ConvolutionMode::convolution).compute_type(DataType::f64).build();
  EXPECT_EQ(conv.padding(), (Ints{0, 0, 0}));
  EXPECT_EQ(conv.stride(), (Ints{1, 2, 3}));
  EXPECT_TRUE(conv.allows_tf32());
  EXPECT_EQ(conv.to_string(),
            "convolution padding [0, 0, 0], stride [1, 2, 3], dilation [3, 1, 2], groups 4, "
            "mirrored filter, sums in f64");
}

TEST_P(Descriptors, ABadConvolutionIsRefused) {
  EXPECT_REFUSED(convolution().padding({0, -1}).build(), "padA is [0, -1]");
  EXPECT_REFUSED(convolution().stride({0, 1}).build(), "filterStrideA is [0, 1]");
  EXPECT_REFUSED(convolution().dilation({1, 0}).build(), "dilationA is [1, 0]");
  EXPECT_REFUSED(convolution().groups(0).build(), "groupCount is 0", "at least 1");
  EXPECT_REFUSED(convolution().padding({1, 1}).stride({1, 1, 1}).build(), "stride is [1, 1, 1]");
  EXPECT_REFUSED(convolution().padding(Ints(20)).build(), "padding is for 20 dims");
}

TEST_P(Descriptors, AnOutputKeepsTheTypeAndLayoutOfItsInput) {
  const auto conv = convolution().padding({1, 0}).stride({2, 1}).dilation({1, 2}).build();
  const auto pool = pooling().window({2, 3}).build();
  for (const auto layout : {TensorLayout::nchw, TensorLayout::nhwc}) {
    const auto like = [&](const Ints& dims) {
      return tensor().type(DataType::f64).dims(dims).layout(layout).build();
    };
    for (const int channels : {1, 3}) {
      const auto x = like({2, channels, 9, 8});
      const auto w = filter().type(DataType::f64).dims({5, channels, 3, 3}).layout(layout).build();
      EXPECT_EQ(conv.output_descriptor(x, w).to_string(), like({2, 5, 5, 4}).to_string());
      EXPECT_EQ(pool.output_descriptor(x).to_string(), like({2, channels, 4, 2}).to_string());
    }
  }
}

TEST_P(Descriptors, AnInputThatGivesNoOutputIsRefused) {
  const auto conv = convolution().build();
  const auto x = tensor().dims({1, 2, 4, 4}).build();
  const auto output = [&](const Ints& dims) {
    return conv.output_descriptor(x, filter().dims(dims).build());
  };
  EXPECT_REFUSED(output({1, 3, 2, 2}), "inputTensorDesc has dims [1, 2, 4, 4]", "3 channels");
  EXPECT_REFUSED(output({1, 2, 2, 5}), "inputTensorDesc has dims", "at least 5 in dim 3");
  EXPECT_REFUSED(output({1, 2, 2, 2, 2}), "filterDesc has dims [1, 2, 2, 2, 2]", "4 dims");
  EXPECT_REFUSED(pooling().window({2, 5}).build().output_descriptor(x),
                 "inputTensorDesc has dims [1, 2, 4, 4]", "at least 5 in dim 3");
}

TEST_P(Descriptors, PoolingTakesMaximaOfAdjacentWindowsByDefault) {
  const auto pool = pooling().window({2, 3}).build();
  EXPECT_EQ(pool.to_string(), "pooling max, window [2, 3], padding [0, 0], stride [2, 3]");
  EXPECT_TRUE(pool.propagates_nan());
}

TEST_P(Descriptors, PoolingReadsBack) {
  auto builder = pooling().mode(PoolingMode::average_excluding_padding).propagate_nan(false);
  const auto pool = builder.window({3, 4, 5}).padding({0, 1, 2}).stride({2, 1, 3}).build();
  EXPECT_EQ(pool.mode(), PoolingMode::average_excluding_padding);
  EXPECT_EQ(pool.window(), (Ints{3, 4, 5}));
  EXPECT_EQ(pool.padding(), (Ints{0, 1, 2}));
  EXPECT_EQ(pool.stride(), (Ints{2, 1, 3}));
  EXPECT_FALSE(pool.propagates_nan());
  EXPECT_REFUSED(pooling().build(), "window is not set");
  EXPECT_REFUSED(pooling().window({2, 0}).build(), "windowDimA is [2, 0]");
  EXPECT_REFUSED(pooling().window({2, 2}).padding({1}).build(), "padding is [1]", "2 values");
}

TEST_P(Descriptors, AnActivationsCoefficientFollowsItsMode) {
  EXPECT_EQ(activation().build().to_string(), "activation relu");
  EXPECT_TRUE(activation().build().propagates_nan());
  EXPECT_FALSE(activation().propagate_nan(false).build().propagates_nan());
  EXPECT_EQ(activation().mode(ActivationMode::clipped_relu).build().to_string(),
            "activation clipped_relu, coefficient 6");
  EXPECT_EQ(activation().mode(ActivationMode::elu).build().coefficient(), 1);
  const auto swish = activation().mode(ActivationMode::swish).coefficient(2.5).build();
  EXPECT_EQ(swish.mode(), ActivationMode::swish);
  EXPECT_EQ(swish.coefficient(), 2.5);
}

TEST_P(Descriptors, LrnHasTheDefaultsAndLimitsOfCudnn) {
  const auto usual = lrn().build();
  EXPECT_EQ(usual.size(), 5);
  EXPECT_EQ(usual.alpha(), 1e-4);
  EXPECT_EQ(usual.beta(), 0.75);
  EXPECT_EQ(usual.k(), 2);
  EXPECT_EQ(lrn().size(16).alpha(-3).beta(0.5).k(1).build().to_string(),
            "LRN size 16, alpha -3, beta 0.5, k 1");
  EXPECT_REFUSED(lrn().size(17).build(), "lrnN is 17", "1 to 16");
  EXPECT_REFUSED(lrn().size(-1).build(), "lrnN is -1", "1 to 16");
  EXPECT_REFUSED(lrn().beta(0).build(), "lrnBeta is 0", "at least 0.01");
  EXPECT_REFUSED(lrn().k(0).build(), "lrnK is 0");
}

TEST_P(Descriptors, VectorisedLayoutsGroupTheChannelsOfBytes) {
  auto builder = TensorDescriptor::builder(backend()).type(DataType::i8).dims({2, 8, 4, 5});
  const auto x = builder.layout(TensorLayout::nchw_x4).build();
  EXPECT_EQ(x.type(), DataType::i8);
  EXPECT_EQ(x.vector_width(), 4);
  EXPECT_EQ(x.strides(), (Ints{40, 20, 5, 1}));
  EXPECT_EQ(x.size_in_bytes(), 320);
  EXPECT_EQ(x.to_string(), "tensor i8 [2, 8, 4, 5] nchw_x4");
  auto filter = FilterDescriptor::builder(backend()).type(DataType::i8);
  const auto w = filter.dims({12, 8, 3, 3}).layout(TensorLayout::nchw_x4).build();
  EXPECT_EQ(ConvolutionDescriptor::builder(backend()).build().output_descriptor(x, w).to_string(),
            "tensor i8 [2, 12, 2, 3] nchw_x4");
  const auto wide = filter.dims({32, 64, 1, 1}).layout(TensorLayout::nchw_x32).build();
  EXPECT_EQ(wide.layout(), TensorLayout::nchw_x32);
  EXPECT_EQ(wide.size_in_bytes(), 2048);

  EXPECT_REFUSED(builder.layout(TensorLayout::nchw_x32).build(), "dims is [2, 8, 4, 5]",
                 "spatial dims, and channels that are a multiple of 32");
  EXPECT_REFUSED(builder.type(DataType::f32).build(), "type is f32");
  EXPECT_REFUSED(builder.layout(TensorLayout::nchw).type(DataType::f8_e4m3).build(), "");

  auto conv = ConvolutionDescriptor::builder(backend());
  EXPECT_FALSE(conv.build().has_reordered_filter());
  EXPECT_TRUE(conv.reordered_filter(true).build().has_reordered_filter());
}

TEST_P(Descriptors, OpTensorAndReduceReadBack) {
  const auto add = OpTensorDescriptor::builder(backend()).build();
  EXPECT_EQ(add.to_string(), "op-tensor add");
  EXPECT_TRUE(add.propagates_nan());
  const auto max = OpTensorDescriptor::builder(backend())
                       .op(OpTensorOp::max)
                       .compute_type(DataType::f64)
                       .propagate_nan(false)
                       .build();
  EXPECT_EQ(max.op(), OpTensorOp::max);
  EXPECT_EQ(max.compute_type(), DataType::f64);
  EXPECT_FALSE(max.propagates_nan());
  EXPECT_EQ(max.to_string(), "op-tensor max, in f64");

  auto builder = ReduceTensorDescriptor::builder(backend());
  EXPECT_EQ(builder.build().to_string(), "reduction sum");
  EXPECT_REFUSED(builder.indices(true).build(), "op is sum", "min, max or abs_max");
  const auto largest = builder.op(ReduceTensorOp::abs_max).propagate_nan(false).build();
  EXPECT_EQ(largest.op(), ReduceTensorOp::abs_max);
  EXPECT_EQ(largest.compute_type(), DataType::f32);
  EXPECT_FALSE(largest.propagates_nan());
  EXPECT_EQ(largest.to_string(), "reduction abs_max, with indices");
}

TEST_P(Descriptors, ATransformPadsAndThenFolds) {
  const auto x = TensorDescriptor::builder(backend()).dims({2, 3, 4, 6}).build();
  auto builder = TensorTransformDescriptor::builder(backend());
  EXPECT_EQ(builder.build().to_string(), "transform to nchw");
  EXPECT_EQ(builder.build().fold(), (Ints{1, 1}));
  const auto transform = builder.layout(TensorLayout::nhwc)
                             .padding_before({0, 0, 1, 2})
                             .padding_after({0, 1, 3, 4})
                             .fold({2, 3})
                             .build();
  EXPECT_EQ(transform.layout(), TensorLayout::nhwc);
  EXPECT_EQ(transform.padding_before(), (Ints{0, 0, 1, 2}));
  EXPECT_EQ(transform.padding_after(), (Ints{0, 1, 3, 4}));
  EXPECT_EQ(transform.to_string(),
            "transform to nhwc, padding [0, 0, 1, 2] before and [0, 1, 3, 4] after, fold [2, 3]");
  EXPECT_EQ(transform.output_descriptor(x).dims(), (Ints{2, 24, 4, 4}));
  EXPECT_EQ(builder.direction(FoldDirection::unfold).build().direction(), FoldDirection::unfold);
  EXPECT_REFUSED(builder.fold({2}).build(), "fold is [2]", "2 values");
  EXPECT_REFUSED(builder.fold({2, -1}).build(), "fold is -1");
}

TEST_P(Descriptors, ASpatialTransformerKnowsItsSizes) {
  auto builder = SpatialTransformerDescriptor::builder(backend());
  EXPECT_REFUSED(builder.build(), "dims is not set");
  EXPECT_REFUSED(builder.dims({2, 0, 4, 5}).build(), "dims is [2, 0, 4, 5]");
  const auto transformer = builder.type(DataType::f64).dims({2, 3, 4, 5}).build();
  EXPECT_EQ(transformer.type(), DataType::f64);
  EXPECT_EQ(transformer.dims(), (Ints{2, 3, 4, 5}));
  EXPECT_EQ(transformer.theta_element_count(), 12);
  EXPECT_EQ(transformer.grid_element_count(), 80);
  EXPECT_EQ(transformer.to_string(), "spatial transformer f64 [2, 3, 4, 5]");
  const SpatialTransformerDescriptor borrowed(backend(), transformer.get(), Ownership::borrowed);
  EXPECT_REFUSED(borrowed.dims(), "the descriptor was made elsewhere");
}

TEST_P(Descriptors, AnRnnIsOneExactLstmLayerByDefault) {
  auto builder = RnnDescriptor::builder(backend());
  EXPECT_REFUSED(builder.build(), "input_size is 0");
  const auto rnn = builder.input_size(3).hidden_size(4).build();
  EXPECT_EQ(rnn.to_string(), "RNN lstm f32, input 3, hidden 4");
  EXPECT_FALSE(rnn.allows_tf32());
  EXPECT_FALSE(rnn.has_dropout());
  EXPECT_TRUE(rnn.allows_padding());
  EXPECT_GT(rnn.clip_max(), 1e308);
  EXPECT_TRUE(builder.allow_tf32(true).build().allows_tf32());
  EXPECT_EQ(builder.type(DataType::f16).build().compute_type(), DataType::f32);
  EXPECT_EQ(builder.type(DataType::f64).build().compute_type(), DataType::f64);
  EXPECT_REFUSED(builder.skip_input(true).build(), "input_size is 3", "4, the hidden size");
  EXPECT_REFUSED(builder.cell(RnnCell::gru).clip_max(1).build(), "cell is gru");
}

TEST_P(Descriptors, AnRnnReadsBackAndShapesItsTensors) {
  const auto rnn = RnnDescriptor::builder(backend())
                       .input_size(5)
                       .hidden_size(7)
                       .projection_size(4)
                       .layers(3)
                       .bidirectional(true)
                       .bias(RnnBias::recurrent)
                       .clip_min(-2)
                       .clip_max(6)
                       .build();
  EXPECT_EQ(rnn.cell(), RnnCell::lstm);
  EXPECT_EQ(rnn.bias(), RnnBias::recurrent);
  EXPECT_EQ(rnn.algorithm(), RnnAlgorithm::standard);
  EXPECT_EQ((Ints{rnn.input_size(), rnn.hidden_size(), rnn.projection_size(), rnn.layers()}),
            (Ints{5, 7, 4, 3}));
  EXPECT_TRUE(rnn.is_bidirectional());
  EXPECT_FALSE(rnn.skips_input());
  EXPECT_EQ(rnn.clip_min(), -2);
  EXPECT_EQ(rnn.clip_max(), 6);
  EXPECT_EQ(rnn.hidden_descriptor(2).dims(), (Ints{6, 2, 4}));
  EXPECT_EQ(rnn.cell_descriptor(2).dims(), (Ints{6, 2, 7}));

  auto data = RnnDataDescriptor::builder(backend()).lengths({3, 2}).vector_size(5);
  const auto y = rnn.output_descriptor(data.max_length(4).padding_fill(1.5).build());
  EXPECT_EQ(y.to_string(), "RNN data f32 sequence_major, lengths [3, 2] of 4, vectors of 8");
  EXPECT_EQ(y.element_count(), 64);
  EXPECT_EQ(y.padding_fill(), 1.5);
  EXPECT_REFUSED(rnn.output_descriptor(y), "x_desc has vectors of 8", "5");
  const auto packed = data.layout(RnnDataLayout::packed).max_length(3).type(DataType::f16).build();
  EXPECT_EQ(packed.element_count(), 25);
  EXPECT_EQ(packed.padding_fill(), 1.5);
  EXPECT_REFUSED(data.lengths({2, 3}).build(), "seqLengthArray");
}

TEST_P(Descriptors, CtcTakesActivationsByDefault) {
  auto builder = CtcLossDescriptor::builder(backend());
  EXPECT_EQ(builder.build().to_string(), "CTC loss f32 of activations, at most 255 labels");
  EXPECT_TRUE(builder.build().zeroes_infeasible());
  const auto ctc = builder.softmax(false).zero_infeasible(false).max_label_length(9).build();
  EXPECT_EQ(ctc.compute_type(), DataType::f32);
  EXPECT_FALSE(ctc.applies_softmax());
  EXPECT_FALSE(ctc.zeroes_infeasible());
  EXPECT_EQ(ctc.max_label_length(), 9);
}

// The sanitizers see a descriptor that is destroyed twice, or never.
template <class Descriptor>
void expect_borrowed_and_adopted(Descriptor made) {
  const Backend backend = made.backend();
  const std::string printed = made.to_string();
  EXPECT_EQ(Descriptor(backend, made.get(), Ownership::borrowed).to_string(), printed);
  EXPECT_EQ(Descriptor(backend, made.release(), Ownership::adopted).to_string(), printed);
  EXPECT_TRUE(made.to_string().starts_with("closed "));
}

TEST_P(Descriptors, OnesMadeElsewhereAreBorrowedOrAdopted) {
  expect_borrowed_and_adopted(TensorDescriptor::builder(backend()).dims({1, 2, 3, 4}).build());
  expect_borrowed_and_adopted(FilterDescriptor::builder(backend()).dims({1, 2, 3, 4}).build());
  expect_borrowed_and_adopted(ConvolutionDescriptor::builder(backend()).groups(2).build());
  expect_borrowed_and_adopted(PoolingDescriptor::builder(backend()).window({2, 3}).build());
  expect_borrowed_and_adopted(ActivationDescriptor::builder(backend()).build());
  expect_borrowed_and_adopted(LrnDescriptor::builder(backend()).size(3).build());
  expect_borrowed_and_adopted(OpTensorDescriptor::builder(backend()).build());
  expect_borrowed_and_adopted(ReduceTensorDescriptor::builder(backend()).build());
  expect_borrowed_and_adopted(
      TensorTransformDescriptor::builder(backend()).fold({1, 2, 3}).build());
  expect_borrowed_and_adopted(
      RnnDescriptor::builder(backend()).input_size(1).hidden_size(2).build());
  expect_borrowed_and_adopted(
      RnnDataDescriptor::builder(backend()).lengths({2}).vector_size(3).build());
  expect_borrowed_and_adopted(CtcLossDescriptor::builder(backend()).build());
}

TEST_P(Descriptors, AClosedOnePrintsButCannotBeRead) {
  auto desc = tensor().dims({1, 2, 3, 4}).build();
  const auto heir = std::move(desc);
  EXPECT_EQ(heir.dims(), (Ints{1, 2, 3, 4}));
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_EQ(desc.get(), nullptr);
  EXPECT_EQ(desc.to_string(), "closed tensor");
  EXPECT_REFUSED(desc.dims(), "tensorDesc has been closed or moved from");
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

INSTANTIATE_FOR(Descriptors, no_device);

}  // namespace
}  // namespace ferrule::testing
