#include "samples/quickstart/scores.h"

std::vector<float> scores_of(ferrule::Backend backend, const std::vector<float>& images,
                             const std::vector<float>& filters, const std::vector<float>& weights) {
  using namespace ferrule;
  Cudnn dnn(backend);
  Cublas blas(backend);
  auto x_desc = TensorDescriptor::builder(backend).type(DataType::f32).dims({8, 3, 32, 32}).build();
  auto w_desc = FilterDescriptor::builder(backend).type(DataType::f32).dims({16, 3, 3, 3}).build();
  auto conv = ConvolutionDescriptor::builder(backend).padding({1, 1}).stride({1, 1}).build();
  auto y_desc = conv.output_descriptor(x_desc, w_desc);  // 8 x 16 x 32 x 32
  auto x = Buffer<float>::copy_of(backend, images);
  auto w = Buffer<float>::copy_of(backend, filters);
  auto y = Buffer<float>::allocate(backend, y_desc.element_count());
  auto fc = Buffer<float>::copy_of(backend, weights);
  auto scores = Buffer<float>::allocate(backend, 8 * 10);

  dnn.convolution_forward(conv, x_desc, x, w_desc, w, y_desc, y);
  blas.gemm(y.row_major(8, 16384), fc.row_major(16384, 10), scores.row_major(8, 10));
  return scores.to_host();
}
