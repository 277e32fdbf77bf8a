// Operations on whole tensors, and what surrounds a convolution.

#include "tests/cudnn/layer.h"
#include "tests/support/refusals.h"
#include "tests/support/stand_in.h"

namespace ferrule::testing {
namespace {

using enum DataType;

class TensorOperations : public LayerFixture {
 protected:
  // NVIDIA's library lacks some operations in some types, but none in f32.
  static void in_each(std::initializer_list<DataType> types,
                      const std::function<void(DataType)>& checks) {
    for (const DataType type : types) {
      SCOPED_TRACE(name_of(type));
      if (type == f32) {
        checks(type);
      } else {
        where_supported([&] { checks(type); });
      }
    }
  }
  static FilterDescriptor filter(DataType type, const Ints& dims,
                                 TensorLayout layout = TensorLayout::nchw) {
    return FilterDescriptor::builder(backend()).type(type).dims(dims).layout(layout).build();
  }

  const Values one_to_nine{1, 2, 3, 4, 5, 6, 7, 8, 9};
  const ConvolutionDescriptor conv = ConvolutionDescriptor::builder(backend()).build();
};

TEST_P(TensorOperations, SetAndScale) {
  in_each({f32, f64, f16, bf16, i8}, [&](DataType type) {
    const Packed y(backend(), type, {1, 2, 1, 2});
    dnn.set_tensor(y.desc, y.view, -6);
    EXPECT_EQ(y.read(), Values(4, -6));
    dnn.scale_tensor(y.desc, y.view, 2.5);
    EXPECT_EQ(y.read(), Values(4, -15));
  });
  const Packed bytes(backend(), i8, {1, 1, 1, 1});
  for (const double value : {0.5, 128.0, kNaN}) {
    EXPECT_REFUSED(dnn.set_tensor(bytes.desc, bytes.view, value), "value is",
                   "a whole number from -128 to 127");
  }
}

TEST_P(TensorOperations, TransformChangesLayoutAndType) {
  const Packed x(backend(), f32, {1, 2, 1, 3}, {1, 2, 3, 4, 5, 6});
  in_each({f32, f16, bf16, i8}, [&](DataType type) {
    const Packed y(backend(), type, {1, 2, 1, 3}, Values(6, 1), TensorLayout::nhwc);
    dnn.transform_tensor(x.desc, x.view, y.desc, y.view, {.alpha = 2, .beta = 10});
    EXPECT_EQ(y.read(), (Values{12, 18, 14, 20, 16, 22}));
  });
  const Packed planes(backend(), i8, {1, 4, 1, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  const Packed vectors(backend(), i8, {1, 4, 1, 2}, {}, TensorLayout::nchw_x4);
  dnn.transform_tensor(planes.desc, planes.view, vectors.desc, vectors.view);
  EXPECT_EQ(vectors.read(), (Values{1, 3, 5, 7, 2, 4, 6, 8}));
}

TEST_P(TensorOperations, TransformPadsAndFolds) {
  const Packed x(backend(), f32, {1, 1, 2, 2}, {1, 2, 3, 4});
  const auto pad = TensorTransformDescriptor::builder(backend())
                       .padding_before({0, 0, 0, 1})
                       .padding_after({0, 0, 1, 0})
                       .build();
  const Packed padded(backend(), f32, pad.output_descriptor(x.desc).dims());
  dnn.transform_tensor(pad, x.desc, x.view, padded.desc, padded.view);
  EXPECT_EQ(padded.read(), (Values{0, 1, 2, 0, 3, 4, 0, 0, 0}));

  auto folding = TensorTransformDescriptor::builder(backend()).fold({1, 2});
  const Packed folded(backend(), f32, {1, 2, 2, 1});
  dnn.transform_tensor(folding.build(), x.desc, x.view, folded.desc, folded.view);
  EXPECT_EQ(folded.read(), (Values{1, 3, 2, 4}));
  const Packed unfolded(backend(), f32, {1, 1, 2, 2});
  dnn.transform_tensor(folding.direction(FoldDirection::unfold).build(), folded.desc, folded.view,
                       unfolded.desc, unfolded.view);
  EXPECT_EQ(unfolded.read(), x.read());

  const auto to_nhwc = TensorTransformDescriptor::builder(backend()).layout(TensorLayout::nhwc);
  dnn.transform_filter(to_nhwc.build(), filter(f32, {1, 2, 1, 2}), x.view,
                       filter(f32, {1, 2, 1, 2}, TensorLayout::nhwc), unfolded.view, {.alpha = 2});
  EXPECT_EQ(unfolded.read(), (Values{2, 6, 4, 8}));
}

TEST_P(TensorOperations, OpTensorScalesBothOperandsAndRepeatsTheSecond) {
  // alpha1 * a is 1, 4, 9, 16, and alpha2 * b is 2, 2, 12, 12.
  const std::vector<std::pair<OpTensorOp, Values>> cases{
      {OpTensorOp::add, {3, 6, 21, 28}}, {OpTensorOp::multiply, {2, 8, 108, 192}},
      {OpTensorOp::min, {1, 2, 9, 12}},  {OpTensorOp::max, {2, 4, 12, 16}},
      {OpTensorOp::sqrt, {1, 2, 3, 4}},  {OpTensorOp::one_minus, {0, -3, -8, -15}}};
  in_each({f32, f64, f16, bf16}, [&](DataType type) {
    const Packed a(backend(), type, {1, 2, 1, 2}, {2, 8, 18, 32});
    const Packed b(backend(), type, {1, 2, 1, 1}, {1, 6});
    for (auto [kind, expected] : cases) {
      const auto op = OpTensorDescriptor::builder(backend()).op(kind).build();
      const Packed c(backend(), type, {1, 2, 1, 2}, Values(4, 1));
      const OpTensorOptions options{.alpha1 = 0.5, .alpha2 = 2, .beta = 3};
      if (kind == OpTensorOp::sqrt || kind == OpTensorOp::one_minus) {
        dnn.op_tensor(op, a.desc, a.view, c.desc, c.view, options);
      } else {
        EXPECT_REFUSED(dnn.op_tensor(op, a.desc, a.view, c.desc, c.view), "op is");
        dnn.op_tensor(op, a.desc, a.view, b.desc, b.view, c.desc, c.view, options);
      }
      for (double& value : expected) value += 3;
      EXPECT_TRUE(are_close(c.read(), expected, few_roundings(type))) << op;
    }
  });
}

TEST_P(TensorOperations, ReduceRunsAlongTheDimsOfSizeOne) {
  using enum ReduceTensorOp;
  const std::vector<std::pair<ReduceTensorOp, Values>> cases{
      {sum, {-1, 5}},  {product, {0, 4}}, {min, {-4, 1}},
      {max, {3, 2}},   {abs_max, {4, 2}}, {mean, {-1.0 / 3, 5.0 / 3}},
      {norm1, {7, 5}}, {norm2, {5, 3}},   {product_without_zeros, {-12, 4}}};
  in_each({f32, f64, f16, bf16}, [&](DataType type) {
    const Packed a(backend(), type, {1, 2, 1, 3}, {3, 0, -4, 2, 1, 2});
    for (const auto& [kind, expected] : cases) {
      const auto reduce = ReduceTensorDescriptor::builder(backend()).op(kind).build();
      const Packed c(backend(), type, {1, 2, 1, 1});
      dnn.reduce_tensor(reduce, a.desc, a.view, c.desc, c.view);
      EXPECT_TRUE(are_close(c.read(), expected, few_roundings(type))) << reduce;
    }
  });
}

TEST_P(TensorOperations, ReduceSaysWhereItFoundEachResult) {
  const Packed a(backend(), f32, {1, 2, 1, 3}, {3, 0, -4, 2, 1, 5});
  const Packed c(backend(), f32, {1, 2, 1, 1}, {1, 1});
  auto builder = ReduceTensorDescriptor::builder(backend()).op(ReduceTensorOp::min);
  const auto plain = builder.build();
  const auto least = builder.indices(true).build();
  const auto indices = Buffer<std::int32_t>::zeros(backend(), 2);
  const auto workspace = Buffer<std::byte>::allocate(
      backend(), dnn.reduce_tensor_workspace_bytes(least, a.desc, c.desc));
  const auto reduce = [&](const ReduceTensorDescriptor& how, const ReduceTensorOptions& options) {
    dnn.reduce_tensor(how, a.desc, a.view, c.desc, c.view, options);
  };
  reduce(least, {.alpha = 2, .beta = 1, .indices = indices, .workspace = workspace});
  EXPECT_EQ(c.read(), (Values{-7, 3}));
  EXPECT_EQ(indices.to_host(), (Ints{2, 1}));
  EXPECT_REFUSED(reduce(least, {}), "options.indices is not given");
  EXPECT_REFUSED(reduce(plain, {.indices = indices}), "options.indices is given");
  EXPECT_REFUSED(reduce(least, {.indices = indices.subview(0, 1)}), "options.indices holds 1");
  EXPECT_REFUSED(reduce(least, {.indices = a.view}), "options.indices has type f32");
}

TEST_P(TensorOperations, AConvolutionTakesItsBiasAndActivationAlong) {
  const auto relu = ActivationDescriptor::builder(backend()).build();
  const auto identity =
      ActivationDescriptor::builder(backend()).mode(ActivationMode::identity).build();
  in_each({f32, f64, f16, bf16}, [&](DataType type) {
    // The convolution alone gives 37, 47, 67, 77.
    const Packed x(backend(), type, {1, 1, 3, 3}, one_to_nine);
    const AnyView w = upload_as(backend(), type, {1, 2, 3, 4});
    const AnyView bias = upload_as(backend(), type, {-50});
    const AnyView z = upload_as(backend(), type, {1, 2, 3, 4});
    const Packed y(backend(), type, {1, 1, 2, 2}, Values(4));
    const auto run = [&](const ActivationDescriptor& activation, const ConvolutionAddends& addends,
                         const ConvolutionOptions& options = {}) {
      dnn.convolution_bias_activation_forward(conv, activation, x.desc, x.view,
                                              filter(type, {1, 1, 2, 2}), w, addends, y.desc,
                                              y.view, options);
      return y.read();
    };
    const double allowed = 4 * few_roundings(type);
    EXPECT_TRUE(are_close(run(relu, {.bias = bias}), {0, 0, 17, 27}, allowed));
    EXPECT_TRUE(are_close(run(identity, {.bias = bias}, {.beta = 1}), {-13, -3, 34, 54}, allowed));
    EXPECT_TRUE(are_close(run(relu, {.bias = bias, .z = z, .z_scale = -25}, {.alpha = 2}),
                          {0, 0, 9, 4}, allowed));
    EXPECT_TRUE(
        are_close(run(relu, {.bias = bias, .z = z, .z_scale = 2}), {0, 1, 23, 35}, allowed));
    EXPECT_REFUSED(run(relu, {.bias = bias, .z = z}, {.beta = 1}), "options.beta is 1");
  });
}

TEST_P(TensorOperations, BytesAreConvolvedInIntegersAndSaturate) {
  for (const TensorLayout layout : {TensorLayout::nhwc, TensorLayout::nchw_x4}) {
    where_supported([&] {
      const Packed x(backend(), i8, {1, 4, 1, 1}, {1, 2, 3, 100}, layout);
      const AnyView w =
          upload_as(backend(), i8, {1, 1, 1, 0, 0, 0, 0, 2, 0, 0, 1, -2, -1, 0, 0, 1});
      const auto w_desc = filter(i8, {4, 4, 1, 1}, layout);
      const Packed y(backend(), i8, {1, 4, 1, 1}, {}, layout);
      dnn.convolution_forward(conv, x.desc, x.view, w_desc, w, y.desc, y.view);
      EXPECT_EQ(y.read(), (Values{6, 127, -128, 99}));
      dnn.convolution_bias_activation_forward(
          conv, ActivationDescriptor::builder(backend()).build(), x.desc, x.view, w_desc, w,
          {.bias = upload(backend(), f32, {1, -100, 0, 2})}, y.desc, y.view);
      EXPECT_EQ(y.read(), (Values{7, 100, 0, 101}));
    });
  }
}

TEST_P(TensorOperations, Im2colHasARowForEachWeight) {
  const Packed x(backend(), f32, {1, 1, 3, 3}, one_to_nine);
  const AnyView columns = upload(backend(), f32, Values(12));
  dnn.im2col(conv, x.desc, x.view, filter(f32, {5, 1, 2, 3}), columns);
  EXPECT_EQ(download(columns), (Values{1, 4, 2, 5, 3, 6, 4, 7, 5, 8, 6, 9}));
}

TEST_P(TensorOperations, AMeasuredSearchLeavesTheOutputForBetaToRead) {
  const Packed x(backend(), f32, {1, 1, 3, 3}, one_to_nine);
  const Packed w(backend(), f32, {1, 1, 2, 2}, {1, 2, 3, 4});
  const Packed y(backend(), f32, {1, 1, 2, 2}, {-36, -47, -67, -76});
  const auto w_desc = filter(f32, {1, 1, 2, 2});
  const ConvolutionOptions options{.beta = 1, .search = AlgorithmSearch::measured};
  dnn.convolution_forward(conv, x.desc, x.view, w_desc, w.view, y.desc, y.view, options);
  EXPECT_TRUE(are_close(y.read(), {1, 0, 0, 1}, 1e-3));
  dnn.convolution_backward_data(conv, w_desc, w.view, y.desc, y.view, x.desc, x.view, options);
  EXPECT_TRUE(are_close(x.read(), {2, 4, 3, 7, 10, 8, 7, 11, 13}, 1e-2));
  dnn.convolution_backward_filter(conv, x.desc, x.view, y.desc, y.view, w_desc, w.view, options);
  EXPECT_TRUE(are_close(w.read(), {13, 14, 21, 27}, 1e-2));
}

TEST_P(TensorOperations, APreparedConvolutionOutlivesItsMakersAndIsReplayed) {
  const AnyView x = upload(backend(), f32, one_to_nine);
  const AnyView w = upload(backend(), f32, {1, 2, 3, 4});
  const AnyView y = upload(backend(), f32, Values(4));
  auto x_desc = TensorDescriptor::builder(backend()).dims({1, 1, 3, 3}).build();
  const auto w_desc = filter(f32, {1, 1, 2, 2});
  const auto y_desc = conv.output_descriptor(x_desc, w_desc);
  auto backward_data = dnn.prepare_convolution_backward_data(conv, w_desc, y_desc, x_desc);
  auto backward_filter = dnn.prepare_convolution_backward_filter(conv, x_desc, y_desc, w_desc);
  Stream stream(backend(), {.non_blocking = true});

  auto forward = dnn.prepare_convolution_forward(conv, x_desc, w_desc, y_desc, {.beta = 1});
  const CapturedGraph graph = stream.capture([&] { forward.run(stream, x, w, y); });
  graph.launch(stream);
  graph.launch(stream);
  stream.synchronize();
  EXPECT_TRUE(are_close(download(y), {74, 94, 134, 154}, 1e-4));

  dnn.close();
  cudnn::set_tensor_4d_descriptor(backend(), x_desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_HALF, 9, 9, 9,
                                  9);
  const AnyView dy = upload(backend(), f32, {1, 0, 0, 1});
  const AnyView dx = upload(backend(), f32, Values(9, kNaN));
  const AnyView dw = upload(backend(), f32, Values(4, kNaN));
  backward_data.run(stream, w, dy, dx);
  backward_filter.run(stream, x, dy, dw);
  EXPECT_TRUE(are_close(download(dx), {1, 2, 0, 3, 5, 2, 0, 3, 4}, 1e-4));
  EXPECT_TRUE(are_close(download(dw), {6, 8, 12, 14}, 1e-4));

  EXPECT_REFUSED(forward.run(stream, w, x, y), "x holds 4");
  EXPECT_REFUSED(forward.run(stream, x, w, w), "y overlaps w");
  EXPECT_TRUE(forward.to_string().starts_with("prepared convolution forward, "));
  forward.close();
  EXPECT_REFUSED(forward.run(stream, x, w, y), "the convolution has been closed");
}

TEST_P(TensorOperations, AnOutputMayNotOverlapAnInput) {
  const AnyView all = upload(backend(), f32, {1, -2, 3, -4, 5, -6, 7, -8});
  const AnyView shifted = all.subview(1, 4);
  const auto desc = TensorDescriptor::builder(backend()).dims({1, 2, 1, 2}).build();
  const auto other =
      TensorDescriptor::builder(backend()).dims({1, 2, 1, 2}).layout(TensorLayout::nhwc).build();
  const auto relu = ActivationDescriptor::builder(backend()).build();
  const auto add = OpTensorDescriptor::builder(backend()).build();
  const AnyView apart = upload(backend(), f32, Values(4));
  const auto w_desc = filter(f32, {2, 2, 1, 1});
  EXPECT_REFUSED(dnn.convolution_forward(conv, desc, all, w_desc, apart, desc, all),
                 "y overlaps x");
  EXPECT_REFUSED(dnn.convolution_backward_data(conv, w_desc, all, desc, apart, desc, shifted),
                 "dx overlaps w");
  EXPECT_REFUSED(dnn.convolution_backward_filter(conv, desc, apart, desc, all, w_desc, shifted),
                 "dw overlaps dy");
  EXPECT_REFUSED(dnn.pooling_forward(PoolingDescriptor::builder(backend()).window({1, 1}).build(),
                                     desc, all, desc, all),
                 "y overlaps x");
  EXPECT_REFUSED(dnn.lrn_forward(LrnDescriptor::builder(backend()).build(), desc, all, desc, all),
                 "y overlaps x");
  EXPECT_REFUSED(dnn.transform_tensor(desc, all, other, all), "y overlaps x");
  EXPECT_REFUSED(dnn.activation_forward(relu, desc, all, desc, shifted), "y overlaps x",
                 "memory of its own, or the same tensor");
  EXPECT_REFUSED(dnn.activation_forward(relu, desc, all, other, all), "y overlaps x");
  EXPECT_REFUSED(dnn.op_tensor(add, desc, apart, desc, all, desc, all), "c overlaps b");
  EXPECT_EQ(download(all), (Values{1, -2, 3, -4, 5, -6, 7, -8}));

  // A view may be longer than its tensor, and tensors with gaps may interleave.
  dnn.transform_tensor(desc, all, desc, all.subview(4, 4));
  const auto every_other =
      TensorDescriptor::builder(backend()).dims({1, 1, 1, 4}).strides({8, 8, 8, 2}).build();
  dnn.transform_tensor(every_other, all, every_other, all.subview(1, 7), {.alpha = 2});
  dnn.op_tensor(add, desc, all, desc, all, desc, all);
  EXPECT_EQ(download(all), (Values{2, 4, 6, 12, 1, 2, 3, 6}));
}

TEST_P(TensorOperations, ABorrowedHandleStaysOnItsStream) {
  const Stream stream(backend(), {.non_blocking = true});
  dnn.set_stream(stream);
  const Packed y(backend(), f32, {1, 1, 1, 2});
  {
    Cudnn borrowed(backend(), dnn.get(), Ownership::borrowed);
    borrowed.set_tensor(y.desc, y.view, 3);
  }
  EXPECT_EQ(y.read(), Values(2, 3));
  EXPECT_EQ(cudnn::get_stream(backend(), dnn), stream.get());
  Cudnn adopted(backend(), dnn.release(), Ownership::adopted);
  adopted.scale_tensor(y.desc, y.view, 2);
  EXPECT_EQ(y.read(), Values(2, 6));
}

// The order itself is the library's own business.
TEST_P(TensorOperations, AReorderedFilterGivesTheSameOutput) {
  constexpr auto kLayout = TensorLayout::nchw_x32;
  Values ones_at(32 * 32);
  Values channels(32);
  Values expected(32);
  for (int k = 0; k < 32; ++k) {
    ones_at[k * 32 + 31 - k] = 2;
    channels[k] = k;
    expected[k] = 2 * (31 - k) + k;
  }
  const Packed x(backend(), i8, {1, 32, 1, 1}, channels, kLayout);
  const Packed y(backend(), i8, {1, 32, 1, 1}, {}, kLayout);
  const auto w_desc = filter(i8, {32, 32, 1, 1}, kLayout);
  const FilterAndBias source{upload_as(backend(), i8, ones_at), upload(backend(), f32, channels)};
  const AnyView bias = upload(backend(), f32, Values(32));
  const FilterAndBias reordered{upload_as(backend(), i8, Values(32 * 32)), bias};
  where_supported([&] {
    dnn.reorder_filter(w_desc, source, reordered);
    dnn.convolution_bias_activation_forward(
        ConvolutionDescriptor::builder(backend()).reordered_filter(true).build(),
        ActivationDescriptor::builder(backend()).build(), x.desc, x.view, w_desc, reordered.filter,
        {.bias = bias}, y.desc, y.view);
    EXPECT_EQ(y.read(), expected);
  });
}

INSTANTIATE_FOR_EVERY_BACKEND(TensorOperations);

std::vector<const void*> reordering;

cudnnStatus_t reorder(cudnnHandle_t, cudnnFilterDescriptor_t, cudnnReorderType_t type,
                      const void* filter, void* new_filter, int has_bias, const void* bias,
                      void* new_bias) {
  reordering = {filter, new_filter, bias, new_bias};
  EXPECT_EQ(type, CUDNN_DEFAULT_REORDER);
  EXPECT_EQ(has_bias != 0, bias != nullptr);
  return CUDNN_STATUS_SUCCESS;
}

TEST(FilterReorderingArguments, ArriveInPlace) {
  const Backend backend =
      StandIn::over_reference().with("cudnnReorderFilterAndBias", reorder).backend();
  Cudnn dnn(backend);
  const auto w_desc = FilterDescriptor::builder(backend)
                          .type(i8)
                          .dims({32, 32, 1, 1})
                          .layout(TensorLayout::nchw_x32)
                          .build();
  const auto w = Buffer<std::int8_t>::allocate(backend, 1024);
  const auto new_w = Buffer<std::int8_t>::allocate(backend, 1024);
  const auto bias = Buffer<float>::allocate(backend, 32);
  const auto new_bias = Buffer<float>::allocate(backend, 32);
  dnn.reorder_filter(w_desc, {w, bias}, {new_w, new_bias});
  EXPECT_EQ(reordering,
            (std::vector<const void*>{w.data(), new_w.data(), bias.data(), new_bias.data()}));
  dnn.reorder_filter(w_desc, {w}, {new_w});
  EXPECT_EQ(reordering, (std::vector<const void*>{w.data(), new_w.data(), nullptr, nullptr}));
  EXPECT_REFUSED(dnn.reorder_filter(w_desc, {w, bias}, {new_w}), "reordered.bias is not given");
  EXPECT_REFUSED(dnn.reorder_filter(w_desc, {w}, {w}), "reordered.filter overlaps source.filter");
}

}  // namespace
}  // namespace ferrule::testing
