// The code that docs/cpp.md shows. It prints what each part computes, and a test reads that.

#include <ferrule/ferrule.h>

#include <iostream>
#include <vector>

using namespace ferrule;

namespace {

void print(const std::vector<float>& values) {
  for (const float value : values) std::cout << value << ' ';
  std::cout << '\n';
}

void streams(Backend backend) {
  Stream stream(backend, {.non_blocking = true});
  Cublas blas(backend);
  blas.set_stream(stream);

  auto y = Buffer<float>::zeros(backend, 3);
  {
    auto x = Buffer<float>::copy_of(backend, {1, 2, 3});
    blas.axpy(2, x, y);
  }  // This does not wait. The memory of x is freed once the axpy has run.
  print(y.to_host());  // This does wait: 2 4 6
}

void checked_calls(Backend backend) {
  Cublas blas(backend);
  auto x = Buffer<float>::copy_of(backend, {1, 2, 3});
  cublas::sscal(backend, blas, 3, 10.0F, x, 1);  // cublasSscal: 10 20 30

  const Status status = cublas::try_sscal(backend, blas, 4, 10.0F, x, 1);
  if (!status.ok()) std::cout << status.error()->what() << '\n';
  print(x.to_host());
}

void errors(Backend backend) {
  Cudnn dnn(backend);
  auto x_desc = TensorDescriptor::builder(backend).dims({8, 3, 32, 32}).build();
  auto w_desc = FilterDescriptor::builder(backend).dims({16, 3, 3, 3}).build();
  auto y_desc = TensorDescriptor::builder(backend).dims({8, 16, 30, 30}).build();
  auto conv = ConvolutionDescriptor::builder(backend).padding({1, 1}).build();
  auto x = Buffer<float>::zeros(backend, x_desc.element_count());
  auto w = Buffer<float>::zeros(backend, w_desc.element_count());
  auto y = Buffer<float>::zeros(backend, y_desc.element_count());
  try {
    dnn.convolution_forward(conv, x_desc, x, w_desc, w, y_desc, y);
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace

int main() {
  const auto backend = Backend::reference();
  streams(backend);
  checked_calls(backend);
  errors(backend);
}
