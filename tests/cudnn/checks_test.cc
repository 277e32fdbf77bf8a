#include <array>

#include "tests/cudnn/layer.h"
#include "tests/support/refusals.h"

namespace ferrule::testing {
namespace {

using Views = std::vector<AnyView>;

struct Operand {
  std::string name;
  std::size_t size;
};

class CudnnChecks : public BackendTest {
 protected:
  static TensorDescriptor tensor(const Ints& dims) {
    return TensorDescriptor::builder(backend()).dims(dims).build();
  }
  static AnyView ones(std::size_t size, DataType type = DataType::f32, Backend on = backend()) {
    return upload(on, type, Values(size, 1));
  }

  // The call must take operands of exactly these sizes, and refuse each fault in each of them
  // without touching the last, which is its output.
  static void expect_checked(const std::vector<Operand>& operands,
                             const std::function<void(const Views&)>& call) {
    Views exact;
    for (const Operand& operand : operands) exact.push_back(ones(operand.size));
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto& [name, size] = operands[i];
      const auto call_with = [&](const AnyView& faulty) {
        Views views = exact;
        views[i] = faulty;
        call(views);
      };
      AnyView closed = ones(size);
      closed.close();
      EXPECT_REFUSED(call_with(ones(size - 1)), name + " holds " + std::to_string(size - 1) + " ",
                     "at least " + std::to_string(size) + " f32 elements");
      EXPECT_REFUSED(call_with(ones(size, DataType::f64)), name + " has type f64", "f32");
      EXPECT_REFUSED(call_with(ones(size, DataType::f32, other_than(backend()))),
                     name + " belongs to the");
      EXPECT_REFUSED(call_with(closed), name + " has been closed");
    }
    EXPECT_EQ(download(exact.back()), Values(operands.back().size, 1));
    call(exact);
    backend().synchronize();
  }

  Cudnn dnn{backend()};
  TensorDescriptor x_desc = tensor({1, 1, 4, 5});
  FilterDescriptor w_desc = FilterDescriptor::builder(backend()).dims({2, 1, 2, 2}).build();
  ConvolutionDescriptor conv = ConvolutionDescriptor::builder(backend()).padding({1, 1}).build();
  TensorDescriptor y_desc = tensor({1, 2, 5, 6});
  const ActivationDescriptor relu = ActivationDescriptor::builder(backend()).build();
  const AnyView x = ones(20);
  const AnyView w = ones(8);
  const AnyView y = ones(60);
};

TEST_P(CudnnChecks, ConvolutionsCheckEveryOperand) {
  expect_checked({{"x", 20}, {"w", 8}, {"y", 60}}, [&](const Views& v) {
    dnn.convolution_forward(conv, x_desc, v[0], w_desc, v[1], y_desc, v[2]);
  });
  expect_checked({{"w", 8}, {"dy", 60}, {"dx", 20}}, [&](const Views& v) {
    dnn.convolution_backward_data(conv, w_desc, v[0], y_desc, v[1], x_desc, v[2]);
  });
  expect_checked({{"x", 20}, {"dy", 60}, {"dw", 8}}, [&](const Views& v) {
    dnn.convolution_backward_filter(conv, x_desc, v[0], y_desc, v[1], w_desc, v[2]);
  });
  const auto bias = tensor({1, 2, 1, 1});
  expect_checked({{"dy", 60}, {"db", 2}},
                 [&](const Views& v) { dnn.convolution_backward_bias(y_desc, v[0], bias, v[1]); });
  expect_checked({{"A", 2}, {"C", 60}},
                 [&](const Views& v) { dnn.add_tensor(bias, v[0], y_desc, v[1]); });
}

TEST_P(CudnnChecks, PoolingChecksEveryOperand) {
  const auto pool = PoolingDescriptor::builder(backend()).window({2, 2}).build();
  const auto small = pool.output_descriptor(x_desc);
  expect_checked({{"x", 20}, {"y", 4}},
                 [&](const Views& v) { dnn.pooling_forward(pool, x_desc, v[0], small, v[1]); });
  expect_checked({{"y", 4}, {"dy", 4}, {"x", 20}, {"dx", 20}}, [&](const Views& v) {
    dnn.pooling_backward(pool, small, v[0], small, v[1], x_desc, v[2], x_desc, v[3]);
  });
}

TEST_P(CudnnChecks, LayersThatKeepTheirDimsCheckEveryOperand) {
  const auto lrn = LrnDescriptor::builder(backend()).build();
  const auto& desc = y_desc;
  const std::vector<Operand> forward = {{"x", 60}, {"y", 60}};
  const std::vector<Operand> backward = {{"y", 60}, {"dy", 60}, {"x", 60}, {"dx", 60}};
  expect_checked(forward,
                 [&](const Views& v) { dnn.activation_forward(relu, desc, v[0], desc, v[1]); });
  expect_checked(forward, [&](const Views& v) { dnn.lrn_forward(lrn, desc, v[0], desc, v[1]); });
  expect_checked(forward, [&](const Views& v) { dnn.softmax_forward(desc, v[0], desc, v[1]); });
  expect_checked(backward, [&](const Views& v) {
    dnn.activation_backward(relu, desc, v[0], desc, v[1], desc, v[2], desc, v[3]);
  });
  expect_checked(backward, [&](const Views& v) {
    dnn.lrn_backward(lrn, desc, v[0], desc, v[1], desc, v[2], desc, v[3]);
  });
  expect_checked({{"y", 60}, {"dy", 60}, {"dx", 60}},
                 [&](const Views& v) { dnn.softmax_backward(desc, v[0], desc, v[1], desc, v[2]); });
}

TEST_P(CudnnChecks, AnExtentIncludesTheGapsOfItsOwnDescriptor) {
  const auto gaps =
      TensorDescriptor::builder(backend()).dims({1, 1, 4, 5}).strides({32, 32, 8, 1}).build();
  EXPECT_REFUSED(dnn.activation_forward(relu, gaps, ones(28), x_desc, x), "x holds 28",
                 "at least 29 f32 elements (116 bytes), from xDesc");
  EXPECT_REFUSED(dnn.activation_forward(relu, x_desc, x, gaps, ones(28)), "y holds 28",
                 "at least 29 f32 elements (116 bytes), from yDesc");
}

TEST_P(CudnnChecks, NegativeStridesCannotReachBeforeAView) {
  const auto reversed =
      TensorDescriptor::builder(backend()).dims({1, 1, 4, 5}).strides({20, 20, -5, 1}).build();
  const auto whole = Buffer<float>::zeros(backend(), 40);
  EXPECT_REFUSED(dnn.activation_forward(relu, x_desc, x, reversed, whole.subview(20, 20)),
                 "y has nothing before its first element");
  EXPECT_EQ(whole.to_host(), std::vector<float>(40));
  if (on_real_gpu()) return;

  cudnn::activation_forward(backend(), dnn, relu, 1.0F, x_desc, x, 0.0F, reversed,
                            whole.data() + 15);
  EXPECT_EQ(whole.subview(0, 20).to_host(), std::vector<float>(20, 1));
}

TEST_P(CudnnChecks, TheSizeOfAHugeFilterDoesNotWrap) {
  const int big = 1 << 16;
  const auto huge = FilterDescriptor::builder(backend()).dims({big, big, big, big}).build();
  EXPECT_REFUSED(
      cudnn::convolution_forward(backend(), dnn, 1.0F, x_desc, x, huge, w, conv,
                                 CUDNN_CONVOLUTION_FWD_ALGO_GEMM, nullptr, 0, 0.0F, y_desc, y),
      "w holds 8", "at least 2^64 bytes");
}

TEST_P(CudnnChecks, AWrongOutputReadsAsAWholeMessage) {
  const auto wrong = tensor({1, 2, 4, 5});
  const int line = __LINE__ + 1;
  const auto call = [&] { dnn.convolution_forward(conv, x_desc, x, w_desc, w, wrong, y); };
  const Error error = error_of(call);
  EXPECT_EQ(error.kind(), ErrorKind::invalid_argument);
  EXPECT_EQ(error.status() / 1000, CUDNN_STATUS_BAD_PARAM / 1000);
  EXPECT_EQ(error.details().argument_name, "yDesc");
  EXPECT_EQ(error.details().line, line);
  EXPECT_EQ(download(y), Values(60, 1));
  // NVIDIA's own text may be absent, or take several lines.
  if (on_real_gpu()) return;

  EXPECT_EQ(error.what(),
            "cudnnConvolutionForward failed: CUDNN_STATUS_BAD_PARAM\n"
            "  argument:  yDesc has dims [1, 2, 4, 5]\n"
            "  expected:  [1, 2, 5, 6], from xDesc [1, 1, 4, 5], wDesc [2, 1, 2, 2], "
            "padding [1, 1], stride [1, 1]\n"
            "  back end:  " +
                backend().to_string() + "\n  library:   " + error.details().library_message +
                "\n  called at: " __FILE__ ":" + std::to_string(line));
}

TEST_P(CudnnChecks, ABadDimNamesTheFunctionTheStatusAndTheValue) {
  const Error error = error_of([&] {
    cudnn::set_tensor_4d_descriptor(backend(), x_desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 0, 4,
                                    5);
  });
  const ErrorDetails& details = error.details();
  EXPECT_EQ(details.function, "cudnnSetTensor4dDescriptor");
  EXPECT_EQ(details.status, CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(details.status_name, "CUDNN_STATUS_BAD_PARAM");
  EXPECT_EQ(details.argument, "c is 0");
  EXPECT_EQ(details.expected, "at least 1");
  EXPECT_EQ(x_desc.dims(), (Ints{1, 1, 4, 5}));
}

TEST_P(CudnnChecks, WithNoCulpritAllArgumentsAreShown) {
  const auto identity =
      ActivationDescriptor::builder(backend()).mode(ActivationMode::identity).build();
  const Error error =
      error_of([&] { dnn.activation_forward(identity, x_desc, x, x_desc, x, {.alpha = 2.5}); });
  EXPECT_EQ(error.details().argument_name, "");
  for (const char* part : {"\n  arguments: handle = ", "activationDesc = {identity}", "alpha = 2.5",
                           "xDesc = f32 [1, 1, 4, 5]", "y = f32[20]"}) {
    EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << part << error.what();
  }
}

TEST_P(CudnnChecks, MismatchedDimsAreExplained) {
  EXPECT_REFUSED(dnn.activation_forward(relu, x_desc, x, y_desc, y), "yDesc has dims [1, 2, 5, 6]",
                 "[1, 1, 4, 5], like xDesc");
  EXPECT_REFUSED(dnn.softmax_forward(x_desc, x, y_desc, y), "yDesc has dims [1, 2, 5, 6]");
  EXPECT_REFUSED(dnn.convolution_backward_bias(y_desc, y, x_desc, x), "dbDesc has dims",
                 "[1, 2, 1, 1]");
  // NVIDIA's library may call these unsupported, or accept them.
  if (on_real_gpu()) return;

  EXPECT_REFUSED(dnn.add_tensor(x_desc, x, y_desc, y), "aDesc has dims", "each dim to be 1");
  const auto pool = PoolingDescriptor::builder(backend()).window({2, 2}).build();
  EXPECT_REFUSED(dnn.pooling_forward(pool, y_desc, y, x_desc, x), "yDesc has dims", "[1, 2, 2, 3]");
  EXPECT_REFUSED(dnn.convolution_backward_data(conv, w_desc, w, x_desc, y, x_desc, x),
                 "dyDesc has dims [1, 1, 4, 5]", "[1, 2, 5, 6]");
  EXPECT_REFUSED(dnn.convolution_backward_filter(conv, x_desc, x, x_desc, y, w_desc, w),
                 "dyDesc has dims [1, 1, 4, 5]", "[1, 2, 5, 6]");
}

TEST_P(CudnnChecks, ClosedAndForeignDescriptorsAreRefusedByName) {
  const auto convolve = [&] { dnn.convolution_forward(conv, x_desc, x, w_desc, w, y_desc, y); };
  convolve();
  y_desc = TensorDescriptor::builder(other_than(backend())).dims({1, 2, 5, 6}).build();
  EXPECT_REFUSED(convolve(), "yDesc belongs to the");
  y_desc.close();
  EXPECT_REFUSED(convolve(), "yDesc has been closed");
  conv.close();
  EXPECT_REFUSED(convolve(), "convDesc has been closed");
  w_desc.close();
  EXPECT_REFUSED(convolve(), "wDesc has been closed");
  x_desc.close();
  EXPECT_REFUSED(convolve(), "xDesc has been closed");
  dnn.close();
  EXPECT_REFUSED(convolve(), "handle has been closed");
}

TEST_P(CudnnChecks, ScalarsMustBeOnTheHostAndOfTheTensorsScalingType) {
  const auto activate = [&](const Scalar<void>& alpha) {
    cudnn::activation_forward(backend(), dnn, relu, alpha, x_desc, x, 0.0F, x_desc, x);
  };
  const std::array<std::byte, 2> two_bytes{};
  EXPECT_REFUSED(activate(2.0), "alpha has type f64", "f32");
  EXPECT_REFUSED(activate(2), "alpha has type i32", "f32");
  EXPECT_REFUSED(activate(two_bytes), "alpha holds 2 bytes", "at least 1 f32 element (4 bytes)");
  EXPECT_REFUSED(activate(w), "alpha is in device memory", "host memory");
  EXPECT_REFUSED(activate(nullptr), "alpha is null");
  const float three = 3;
  activate(2.0F);
  activate(&three);
  EXPECT_EQ(download(x), Values(20, 6));
}

TEST_P(CudnnChecks, AWorkspaceMustBeAsLongAsItIsSaidToBe) {
  const auto algorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
  const auto convolve = [&](const Pointer<void>& workspace, std::size_t bytes) {
    cudnn::convolution_forward(backend(), dnn, 1.0F, x_desc, x, w_desc, w, conv, algorithm,
                               workspace, bytes, 0.0F, y_desc, y);
  };
  EXPECT_REFUSED(convolve(Buffer<std::byte>::allocate(backend(), 63), 64),
                 "workSpace holds 63 bytes", "at least 64 bytes");
  EXPECT_REFUSED(convolve(nullptr, 64), "workSpace is null");
  if (cudnn::get_convolution_forward_workspace_size(backend(), dnn, x_desc, w_desc, conv, y_desc,
                                                    algorithm) == 0) {
    convolve(nullptr, 0);
    EXPECT_EQ(download(y)[7], 4);
  }
}

TEST_P(CudnnChecks, AnArrayMustHaveItsStatedLength) {
  EXPECT_REFUSED(cudnn::set_tensor_nd_descriptor(backend(), x_desc, CUDNN_DATA_FLOAT, 4,
                                                 {1, 1, 4, 5}, {20, 5, 1}),
                 "strideA has 3 values", "at least 4");
}

INSTANTIATE_FOR_EVERY_BACKEND(CudnnChecks);

}  // namespace
}  // namespace ferrule::testing
