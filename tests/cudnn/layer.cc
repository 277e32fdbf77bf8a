#include "tests/cudnn/layer.h"

#include <cmath>
#include <numeric>

namespace ferrule::testing {
namespace {

constexpr double kTransformRoom = 100;

Ints strides_of(const Ints& dims, Arrangement arrangement) {
  const bool channels_last = arrangement == Arrangement::nhwc;
  const int gap = arrangement == Arrangement::with_gaps ? 1 : 0;
  Ints strides(dims.size(), 1);
  int stride = channels_last ? dims[1] : 1;
  for (std::size_t axis = dims.size(); axis-- > 0;) {
    if (channels_last && axis == 1) continue;
    strides[axis] = stride;
    stride = stride * dims[axis] + gap;
  }
  return strides;
}

std::vector<std::size_t> places_of(const Ints& dims, const Ints& strides) {
  std::vector<std::size_t> places = {0};
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    std::vector<std::size_t> finer;
    finer.reserve(places.size() * dims[axis]);
    for (const std::size_t start : places) {
      for (int i = 0; i < dims[axis]; ++i) finer.push_back(start + i * strides[axis]);
    }
    places.swap(finer);
  }
  return places;
}

TensorLayout layout_of(const Storage& storage) {
  return storage.arrangement == Arrangement::nhwc ? TensorLayout::nhwc : TensorLayout::nchw;
}

TensorDescriptor descriptor_of(const Storage& storage, const Ints& dims) {
  auto builder = TensorDescriptor::builder(storage.backend).type(storage.type).dims(dims);
  if (storage.arrangement != Arrangement::with_gaps) {
    return builder.layout(layout_of(storage)).build();
  }
  return builder.strides(strides_of(dims, storage.arrangement)).build();
}

// An output's values before the call, and how the call blends with them.
struct Output {
  Scaling scaling;
  Values previous;

  static Output unread(const Ints& dims) { return {{}, Values(product_of(dims), kNaN)}; }
  static Output drawn(const Ints& dims, Draws& draws) {
    const Scaling drawn_scaling = draws.scaling();
    return {drawn_scaling, draws.previous_output(product_of(dims), drawn_scaling)};
  }

  [[nodiscard]] Values blended(Values result) const {
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = scaling.alpha * result[i] + (scaling.beta == 0 ? 0 : scaling.beta * previous[i]);
    }
    return result;
  }
};

Tensor input(const Layer& layer, const Storage& storage, const Values& values) {
  return {layer.x_is_filter ? storage.packed() : storage, layer.x_dims, values};
}

Values run_forward(Cudnn& dnn, const Layer& layer, const Storage& storage, const Values& x,
                   const Output& output) {
  const Tensor y(storage, layer.y_dims, output.previous);
  layer.forward(dnn, input(layer, storage, x), y, output.scaling);
  return y.read();
}

Values run_backward(Cudnn& dnn, const Layer& layer, const Storage& storage, const Values& x,
                    const Values& y, const Values& dy, const Output& output) {
  const Tensor dx = input(layer, storage, output.previous);
  layer.backward(dnn,
                 {Tensor(storage, layer.y_dims, y), Tensor(storage, layer.y_dims, dy),
                  input(layer, storage, x), dx},
                 output.scaling);
  return dx.read();
}

Values plus(Values x, double factor, const Values& other) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * other[i];
  return x;
}

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::string description(const Layer& layer) {
  return layer.name + ", from " + ::testing::PrintToString(layer.x_dims) + " to " +
         ::testing::PrintToString(layer.y_dims);
}

}  // namespace

std::size_t product_of(const Ints& dims) {
  return std::accumulate(dims.begin(), dims.end(), std::size_t{1}, std::multiplies());
}

Storage Storage::packed() const {
  return {backend, type, arrangement == Arrangement::with_gaps ? Arrangement::nchw : arrangement};
}

Tensor::Tensor(const Storage& stored_as, const Ints& dims, const Values& values)
    : Scattered(stored_as.backend, stored_as.type,
                places_of(dims, strides_of(dims, stored_as.arrangement)), values),
      storage(stored_as),
      desc(descriptor_of(stored_as, dims)) {}

FilterDescriptor Tensor::filter() const {
  return FilterDescriptor::builder(storage.backend)
      .type(storage.type)
      .dims(desc.dims())
      .layout(layout_of(storage))
      .build();
}

Values LayerFixture::forward(const Layer& layer, const Values& x, DataType type) {
  return run_forward(dnn, layer, {backend(), type}, x, Output::unread(layer.y_dims));
}

Values LayerFixture::backward(const Layer& layer, const Values& x, const Values& dy) {
  return run_backward(dnn, layer, {backend()}, x, forward(layer, x), dy,
                      Output::unread(layer.x_dims));
}

double LayerFixture::forward_tolerance(const Layer& layer, DataType type) {
  return tolerance(type, layer.forward_terms) *
         (layer.may_transform && on_real_gpu() ? kTransformRoom : 1);
}

void LayerFixture::where_supported(const std::function<void()>& checks) {
  try {
    checks();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_supported || !on_real_gpu()) throw;
  }
}

void LayerFixture::expect_forward(const Layer& layer, const Values& x, const Values& y) {
  for (const DataType type : kRealTypes) {
    EXPECT_TRUE(are_close(forward(layer, x, type), y, forward_tolerance(layer, type)))
        << description(layer) << " in " << name_of(type);
  }
}

void LayerFixture::expect_like_reference(const Layer& layer, Draws& draws) {
  SCOPED_TRACE(description(layer));
  Cudnn reference(Backend::reference());
  const Storage plain{Backend::reference()};
  const Values x = draws.distinct_values(product_of(layer.x_dims));
  const Values dy = draws.values(product_of(layer.y_dims));
  const Values y = run_forward(reference, layer, plain, x, Output::unread(layer.y_dims));
  const Values dx = run_backward(reference, layer, plain, x, y, dy, Output::unread(layer.x_dims));

  for (const DataType type : kRealTypes) {
    for (const Arrangement arrangement :
         {Arrangement::nchw, Arrangement::nhwc, Arrangement::with_gaps}) {
      const Storage storage{backend(), type, arrangement};
      const Output to_y = Output::drawn(layer.y_dims, draws);
      const Output to_dx = Output::drawn(layer.x_dims, draws);
      const double allowed = forward_tolerance(layer, type);
      const auto checks = [&] {
        SCOPED_TRACE(descriptor_of(storage, layer.x_dims).to_string());
        EXPECT_TRUE(are_close(run_forward(dnn, layer, storage, x, to_y), to_y.blended(y), allowed))
            << "forward, alpha " << to_y.scaling.alpha << ", beta " << to_y.scaling.beta;
        const double longer =
            tolerance(type, layer.backward_terms) / tolerance(type, layer.forward_terms);
        EXPECT_TRUE(are_close(run_backward(dnn, layer, storage, x, y, dy, to_dx), to_dx.blended(dx),
                              allowed * longer))
            << "backward, alpha " << to_dx.scaling.alpha << ", beta " << to_dx.scaling.beta;
      };
      if (arrangement == Arrangement::nchw) {
        checks();
      } else {
        where_supported(checks);
      }
    }
  }
}

void LayerFixture::expect_true_gradient(const Layer& layer, Draws& draws) {
  // Less than half the distance between distinct values, so that no step crosses a kink.
  constexpr double kStep = 1e-5;
  const Values x = draws.distinct_values(product_of(layer.x_dims));
  ASSERT_LE(x.size(), 1 << 16);
  const Values dy = draws.values(product_of(layer.y_dims));
  const Values dx = backward(layer, x, dy);
  for (int trial = 0; trial < 2; ++trial) {
    const Values direction = draws.values(x.size());
    const Values change = plus(forward(layer, plus(x, kStep, direction)), -1,
                               forward(layer, plus(x, -kStep, direction)));
    EXPECT_TRUE(are_close({dot(dx, direction)}, {dot(dy, change) / (2 * kStep)}, 1e-5))
        << description(layer);
  }
}

void LayerFixture::expect_in_place(const Layer& layer, Draws& draws) {
  SCOPED_TRACE(description(layer));
  const Values x = draws.distinct_values(product_of(layer.x_dims));
  const Values dy = draws.values(x.size());
  const Values y = forward(layer, x);
  for (const DataType type : kRealTypes) {
    const Storage storage{backend(), type};
    const Tensor data(storage, layer.x_dims, x);
    layer.forward(dnn, data, data, {});
    EXPECT_TRUE(are_close(data.read(), y, tolerance(type, layer.forward_terms)));

    const Tensor gradient(storage, layer.x_dims, dy);
    layer.backward(dnn, {data, gradient, Tensor(storage, layer.x_dims, x), gradient}, {});
    EXPECT_TRUE(
        are_close(gradient.read(), backward(layer, x, dy), tolerance(type, layer.backward_terms)));
  }
}

}  // namespace ferrule::testing
