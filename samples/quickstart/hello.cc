#include <ferrule/ferrule.h>

#include <iostream>

int main() {
  using namespace ferrule;
  auto backend = Backend::automatic();  // The GPU if there is one, else the CPU.
  Cudnn dnn(backend);

  auto x_desc = TensorDescriptor::builder(backend).dims({1, 1, 3, 3}).build();
  auto w_desc = FilterDescriptor::builder(backend).dims({1, 1, 2, 2}).build();
  auto conv = ConvolutionDescriptor::builder(backend).stride({1, 1}).build();
  auto y_desc = conv.output_descriptor(x_desc, w_desc);

  auto x = Buffer<float>::copy_of(backend, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  auto w = Buffer<float>::copy_of(backend, {1, 2, 3, 4});
  auto y = Buffer<float>::allocate(backend, y_desc.element_count());

  dnn.convolution_forward(conv, x_desc, x, w_desc, w, y_desc, y);
  for (float value : y.to_host()) std::cout << value << ' ';  // 37 47 67 77
  std::cout << '\n';
}
