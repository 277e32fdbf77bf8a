// Layers that keep something between their passes, and the spatial transformer.

#include <algorithm>
#include <array>
#include <cmath>

#include "tests/cudnn/layer.h"
#include "tests/support/refusals.h"

namespace ferrule::testing {
namespace {

using enum DataType;

struct Family {
  const char* name;
  decltype(&Cudnn::normalization_inference) infer;
  decltype(&Cudnn::normalization_training) train;
  decltype(&Cudnn::normalization_backward) backward;
  decltype(&Cudnn::normalization_space_sizes) sizes;
};

constexpr std::array<Family, 2> kFamilies{{
    {"batch", &Cudnn::batch_normalization_inference, &Cudnn::batch_normalization_training,
     &Cudnn::batch_normalization_backward, &Cudnn::batch_normalization_space_sizes},
    {"general", &Cudnn::normalization_inference, &Cudnn::normalization_training,
     &Cudnn::normalization_backward, &Cudnn::normalization_space_sizes},
}};

// Batch normalisation by its definition, where element i belongs to mean i % means.
struct Formula {
  void take_statistics(const Values& x) {
    const double count = static_cast<double>(x.size()) / static_cast<double>(scale.size());
    mean = variance = Values(scale.size());
    for (std::size_t i = 0; i < x.size(); ++i) mean[i % mean.size()] += x[i] / count;
    for (std::size_t i = 0; i < x.size(); ++i) {
      variance[i % mean.size()] += std::pow(x[i] - mean[i % mean.size()], 2) / count;
    }
  }
  [[nodiscard]] Values infer(Values x) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const std::size_t m = i % mean.size();
      x[i] = scale[m] * (x[i] - mean[m]) / std::sqrt(variance[m] + kEpsilon) + bias[m];
      if (!z.empty()) x[i] = std::max(x[i] + z[i], 0.0);
    }
    return x;
  }
  Values train(const Values& x) {
    take_statistics(x);
    return infer(x);
  }

  static constexpr double kEpsilon = 0.125;
  Values scale;
  Values bias;
  Values mean = {};
  Values variance = {};
  // Where there is one, a ReLU follows it.
  Values z = {};
};

Values mixed(double a, Values x, double b, const Values& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = a * x[i] + b * y[i];
  return x;
}

class TrainingLayers : public LayerFixture {
 protected:
  // Multiples of 1/32, which every floating-point type holds.
  Values coarse(std::size_t count) {
    Values values(count);
    for (double& value : values) value = draws.between(-64, 64) / 32.0;
    return values;
  }

  void expect_normalization(const Family& family, DataType type, NormalizationOptions options,
                            bool is_fused) {
    // The order of memory makes the means cycle, as the formula wants.
    const bool per_channel = options.mode == BatchNormalizationMode::per_channel;
    const auto tensor = [&](const Values& values) {
      return Packed(backend(), type, {3, 4, 1, 2}, values,
                    per_channel ? TensorLayout::nhwc : TensorLayout::nchw);
    };
    const std::size_t means = per_channel ? 4 : 8;
    const auto vector = [&](const Values& values) {
      return upload(backend(), type == f64 ? f64 : f32, values);
    };
    const double allowed = std::max(2 * few_roundings(type), 1e-7);
    const Values images = coarse(24);
    const Values ones(means, 1);
    Formula formula{coarse(means), coarse(means)};
    const Packed x = tensor(images);
    const Packed y = tensor({});
    options.epsilon = Formula::kEpsilon;
    options.average_factor = 0.25;
    if (is_fused) {
      formula.z = coarse(24);
      options.activation = ActivationMode::relu;
      options.z = tensor(formula.z).view;
    }
    const SpaceSizes sizes = (dnn.*family.sizes)(x.desc, y.desc, options, CallSite::here());
    const AnyView running_mean = vector(ones);
    const AnyView running_variance = vector(ones);
    const AnyView saved_mean = vector(ones);
    const NormalizationParameters parameters{vector(formula.scale), vector(formula.bias),
                                             running_mean, running_variance};
    const NormalizationSaved saved{saved_mean, vector(ones),
                                   Buffer<std::byte>::allocate(backend(), sizes.reserve_bytes),
                                   y.view};
    (dnn.*family.train)(x.desc, x.view, parameters, y.desc, y.view, saved, options,
                        CallSite::here());
    EXPECT_TRUE(are_close(y.read(), formula.train(images), allowed));
    EXPECT_TRUE(are_close(download(saved_mean), formula.mean, allowed));
    const double count = 24.0 / static_cast<double>(means);
    formula.mean = mixed(0.25, formula.mean, 0.75, ones);
    formula.variance = mixed(0.25 * count / (count - 1), formula.variance, 0.75, ones);
    EXPECT_TRUE(are_close(download(running_mean), formula.mean, allowed));
    EXPECT_TRUE(are_close(download(running_variance), formula.variance, allowed));

    const Values slopes = coarse(24);
    const auto slope_of = [&](Values Formula::* input) {
      return numeric_gradient(
          [&](const Values& values) {
            Formula varied = formula;
            varied.*input = values;
            return varied.train(images);
          },
          formula.*input, slopes);
    };
    const Packed dy = tensor(slopes);
    const AnyView dz = tensor({}).view;
    NormalizationGradients gradients{tensor({}).view, vector(ones), vector(ones)};
    if (is_fused) gradients.dz = dz;
    options.parameter_alpha = is_fused ? 1 : 2;
    options.parameter_beta = is_fused ? 0 : 3;
    options.workspace = Buffer<std::byte>::allocate(backend(), sizes.workspace_bytes);
    (dnn.*family.backward)(x.desc, x.view, parameters, dy.desc, dy.view, gradients, saved, options,
                           CallSite::here());
    const auto of_x = [&](const Values& values) { return Formula(formula).train(values); };
    EXPECT_TRUE(
        are_close(download_any(gradients.dx), numeric_gradient(of_x, images, slopes), allowed));
    for (const auto& [view, input] : {std::pair(gradients.dscale, &Formula::scale),
                                      std::pair(gradients.dbias, &Formula::bias)}) {
      EXPECT_TRUE(are_close(
          download(view),
          mixed(options.parameter_alpha, slope_of(input), options.parameter_beta, ones), allowed));
    }
    if (is_fused) {
      EXPECT_TRUE(are_close(download_any(dz), slope_of(&Formula::z), allowed));
      if (family.infer == &Cudnn::batch_normalization_inference) return;
    }

    (dnn.*family.infer)(x.desc, x.view, parameters, y.desc, y.view, options, CallSite::here());
    EXPECT_TRUE(are_close(y.read(), formula.infer(images), allowed));
  }

  Values divide(const Values& images, const Values& means) {
    const Packed x(backend(), f64, {1, 1, 2, 3}, images);
    const Packed y(backend(), f64, {1, 1, 2, 3});
    DivisiveNormalizationOptions options;
    if (!means.empty()) options.means = upload(backend(), f64, means);
    dnn.divisive_normalization_forward(lrn, x.desc, x.view, y.desc, y.view, options);
    return y.read();
  }

  void expect_division_gradients(const Values& images, const Values& means) {
    const Values slopes = draws.values(6);
    const Packed x(backend(), f64, {1, 1, 2, 3}, images);
    const Packed dx(backend(), f64, {1, 1, 2, 3});
    const AnyView dmeans = upload(backend(), f64, Values(6));
    const auto workspace =
        Buffer<std::byte>::allocate(backend(), dnn.divisive_normalization_workspace_bytes(x.desc));
    const auto go_back = [&](const AnyView& space) {
      DivisiveNormalizationOptions options{.workspace = space};
      if (!means.empty()) {
        options.means = upload(backend(), f64, means);
        options.dmeans = dmeans;
      }
      dnn.divisive_normalization_backward(lrn, x.desc, x.view, upload(backend(), f64, slopes),
                                          dx.desc, dx.view, options);
    };
    EXPECT_REFUSED(go_back(workspace.subview(0, workspace.size() - 1)), "options.workspace holds");
    go_back(workspace);
    const auto of_x = [&](const Values& values) { return divide(values, means); };
    EXPECT_TRUE(are_close(dx.read(), numeric_gradient(of_x, images, slopes), 1e-6));
    if (means.empty()) return;
    const auto of_means = [&](const Values& values) { return divide(images, values); };
    EXPECT_TRUE(are_close(download(dmeans), numeric_gradient(of_means, means, slopes), 1e-6));
  }

  Draws draws{7};
  const LrnDescriptor lrn =
      LrnDescriptor::builder(backend()).size(3).alpha(9).beta(0.5).k(1).build();
};

TEST_P(TrainingLayers, NormalizationFollowsItsDefinition) {
  for (const Family& family : kFamilies) {
    SCOPED_TRACE(family.name);
    expect_normalization(family, f32, {}, false);
    for (const DataType type : {f32, f64, f16, bf16}) {
      SCOPED_TRACE(name_of(type));
      where_supported([&] {
        expect_normalization(family, type, {.mode = BatchNormalizationMode::per_activation}, false);
      });
      for (const bool is_fused : {false, true}) {
        SCOPED_TRACE(is_fused ? "fused" : "plain");
        where_supported(
            [&] { expect_normalization(family, type, {.persistent = true}, is_fused); });
      }
    }
  }
}

TEST_P(TrainingLayers, NormalizationNamesWhatIsMissing) {
  const Packed x(backend(), f32, {2, 1, 1, 1}, {1, 3});
  const Packed y(backend(), f32, {2, 1, 1, 1});
  const AnyView scale = upload(backend(), f32, {2});
  const AnyView bias = upload(backend(), f32, {10});
  const AnyView mean = upload(backend(), f32, {0});

  const NormalizationParameters parameters{.scale = scale, .bias = bias};

  const auto train = [&](const NormalizationSaved& saved, const NormalizationOptions& options) {
    dnn.batch_normalization_training(x.desc, x.view, parameters, y.desc, y.view, saved, options);
  };
  EXPECT_REFUSED(dnn.batch_normalization_inference(x.desc, x.view, parameters, y.desc, y.view),
                 "parameters.running_mean is not given");
  EXPECT_REFUSED(train({.mean = mean}, {}), "saved.inverse_deviation is not given");
  EXPECT_REFUSED(train({.mean = mean, .inverse_deviation = mean}, {}),
                 "saved.inverse_deviation overlaps saved.mean");
  EXPECT_REFUSED(train({}, {.z = x.view}), "options.activation is identity");
  EXPECT_REFUSED(dnn.batch_normalization_inference(x.desc, x.view, parameters, y.desc, y.view,
                                                   {.activation = ActivationMode::relu}),
                 "options.activation is set");
}

TEST_P(TrainingLayers, DropoutKeepsItsMaskForTheBackwardPass) {
  constexpr int kCount = 4096;
  for (const DataType type : {f32, f64, f16}) {
    const auto dropout = DropoutDescriptor::builder(backend()).probability(0.75).build(dnn);
    const Packed x(backend(), type, {1, 4, 32, 32}, Values(kCount, 2));
    const Packed y(backend(), type, {1, 4, 32, 32});
    const auto reserve =
        Buffer<std::byte>::allocate(backend(), dnn.dropout_reserve_space_bytes(x.desc));
    dnn.dropout_forward(dropout, x.desc, x.view, y.desc, y.view, reserve);
    const Values kept = y.read();
    const auto survivors = std::ranges::count(kept, 8);
    EXPECT_EQ(survivors + std::ranges::count(kept, 0), kCount);
    // Five standard deviations.
    EXPECT_NEAR(survivors, kCount * 0.25, 140);
    dnn.dropout_backward(dropout, x.desc, x.view, x.desc, x.view, reserve);
    EXPECT_EQ(x.read(), kept);
    EXPECT_REFUSED(dnn.dropout_forward(dropout, x.desc, x.view, y.desc, y.view,
                                       reserve.subview(0, reserve.size() - 1)),
                   "reserve_space holds");
  }
}

TEST_P(TrainingLayers, DropoutRepeatsFromItsSeedOrItsStates) {
  const Packed x(backend(), f32, {1, 1, 16, 16}, Values(256, 1));
  const Packed y(backend(), f32, {1, 1, 16, 16});
  const auto reserve =
      Buffer<std::byte>::allocate(backend(), dnn.dropout_reserve_space_bytes(x.desc));
  const auto mask = [&](const DropoutDescriptor& dropout) {
    dnn.dropout_forward(dropout, x.desc, x.view, y.desc, y.view, reserve);
    return y.read();
  };
  auto builder = DropoutDescriptor::builder(backend()).seed(42);
  const auto dropout = builder.build(dnn);
  const Values first = mask(dropout);
  EXPECT_EQ(mask(builder.build(dnn)), first);
  const auto copy = Buffer<std::byte>::allocate(backend(), dropout.states().size());
  copy.copy_from(dropout.states());
  const Values second = mask(dropout);
  EXPECT_NE(second, first);
  EXPECT_EQ(mask(builder.resume_from(copy).build(dnn)), second);
  EXPECT_REFUSED(builder.probability(1.5).build(dnn), "probability is 1.5");

  const DropoutDescriptor borrowed(backend(), dropout.get(), Ownership::borrowed);
  EXPECT_EQ(borrowed.seed(), 42);
  EXPECT_REFUSED(borrowed.states(), "the descriptor was made elsewhere");
  EXPECT_EQ(dropout.probability(), 0.5);
  dnn.close();
  EXPECT_EQ(dropout.to_string(), "dropout probability 0.5, seed 42");
}

TEST_P(TrainingLayers, DivisiveNormalizationDividesByItsWindow) {
  // The windows of the three columns have squares that sum to 15, 24 and 19.
  const Values images{2, 1, 0, 1, 3, 3};
  EXPECT_TRUE(are_close(divide(images, {}),
                        {2.0 / 4, 1.0 / 5, 0, 1.0 / 4, 3.0 / 5, 3 / std::sqrt(20.0)}, 1e-6));
  expect_division_gradients(images, {});
}

TEST_P(TrainingLayers, ASpatialTransformerSamplesAlongItsGrid) {
  const auto transformer =
      SpatialTransformerDescriptor::builder(backend()).type(f64).dims({1, 1, 2, 2}).build();
  const auto doubles = [&](const Values& values) { return upload(backend(), f64, values); };
  const auto grid_of = [&](const Values& theta) {
    const AnyView grid = doubles(Values(8, kNaN));
    dnn.spatial_grid_forward(transformer, doubles(theta), grid);
    return download(grid);
  };
  const auto sample = [&](const Values& images, const Values& grid) {
    const Packed x(backend(), f64, {1, 1, 3, 3}, images);
    const Packed y(backend(), f64, {1, 1, 2, 2});
    dnn.spatial_sampler_forward(transformer, x.desc, x.view, doubles(grid), y.desc, y.view);
    return y.read();
  };
  const Values theta{0.5, 0, 0.25, 0, 0.5, 0};
  const Values grid = grid_of(theta);
  EXPECT_TRUE(are_close(grid, {-0.25, -0.5, 0.75, -0.5, -0.25, 0.5, 0.75, 0.5}, 1e-12));
  // This image is 5 + x + 3 * y, which bilinear sampling reproduces.
  EXPECT_TRUE(
      are_close(sample({1, 2, 3, 4, 5, 6, 7, 8, 9}, grid), {3.25, 4.25, 6.25, 7.25}, 1e-12));

  const Values images = draws.values(9);
  const Values slopes = draws.values(4);
  const Packed x(backend(), f64, {1, 1, 3, 3}, images);
  const Packed dy(backend(), f64, {1, 1, 2, 2}, slopes);
  const SpatialSamplerGradients gradients{doubles(Values(9)), doubles(Values(8))};
  dnn.spatial_sampler_backward(transformer, x.desc, x.view, doubles(grid), dy.desc, dy.view,
                               gradients, {.alpha = 2});
  const auto of_x = [&](const Values& values) { return sample(values, grid); };
  EXPECT_TRUE(are_close(download(gradients.dx),
                        mixed(2, numeric_gradient(of_x, images, slopes), 0, images), 1e-7));
  const AnyView dtheta = doubles(Values(6, kNaN));
  dnn.spatial_grid_backward(transformer, gradients.dgrid, dtheta);
  const auto of_theta = [&](const Values& values) { return sample(images, grid_of(values)); };
  EXPECT_TRUE(are_close(download(dtheta), numeric_gradient(of_theta, theta, slopes), 1e-7));

  EXPECT_REFUSED(dnn.spatial_grid_forward(transformer, dtheta, doubles(Values(7))), "grid holds 7");
  EXPECT_REFUSED(
      dnn.spatial_sampler_forward(transformer, dy.desc, dy.view, doubles(grid), x.desc, x.view),
      "y_desc has dims [1, 1, 3, 3]", "[1, 1, 2, 2]");
}

TEST_P(TrainingLayers, TheManualsExampleRuns) {
  const Backend backend = dnn.backend();
  const auto desc = TensorDescriptor::builder(backend).dims({2, 1, 1, 1}).build();
  const auto numbers = [&](List<float> values) { return Buffer<float>::copy_of(backend, values); };
  const auto x = numbers({1, 3});
  const auto y = numbers({0, 0});
  const auto dy = numbers({1, 4});
  const auto dx = numbers({0, 0});
  const auto scale = numbers({2});
  const auto bias = numbers({10});
  const auto mean = numbers({0});
  const auto variance = numbers({1});
  const auto dscale = numbers({0});
  const auto dbias = numbers({0});

  const NormalizationParameters parameters{
      .scale = scale, .bias = bias, .running_mean = mean, .running_variance = variance};
  dnn.batch_normalization_training(desc, x, parameters, desc, y);
  dnn.batch_normalization_backward(desc, x, parameters, desc, dy,
                                   {.dx = dx, .dscale = dscale, .dbias = dbias});

  EXPECT_TRUE(are_close(download(y), {8, 12}, 1e-4));
  EXPECT_TRUE(are_close(download(variance), {0.9 + 0.1 * 2}, 1e-4));
  EXPECT_TRUE(are_close(download(dscale), {3}, 1e-4));
  EXPECT_TRUE(are_close(download(dbias), {5}, 1e-4));
}

TEST_P(TrainingLayers, DivisiveMeansHaveTrueGradients) {
  const Values images = draws.values(6);
  expect_division_gradients(images, draws.values(6));
}

INSTANTIATE_FOR_EVERY_BACKEND(TrainingLayers);

}  // namespace
}  // namespace ferrule::testing
