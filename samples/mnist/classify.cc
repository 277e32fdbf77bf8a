#include <iostream>

#include "samples/io/file_error.h"
#include "samples/mnist/bundled/bundled.h"
#include "samples/mnist/commands.h"
#include "samples/mnist/files/digit_image.h"
#include "samples/mnist/lenet.h"
#include "samples/mnist/output.h"
#include "samples/terminal/program.h"

namespace mnist {

void demonstrate(ferrule::Backend backend, const Weights& weights) {
  LeNet network(backend, weights);
  for (const auto& [name, digit] : bundled_digits()) {
    draw(digit);
    print_answer(name, network.predict({&digit, 1}));
  }
  std::cout << "\nBack end: " << backend << "\nSee --help for classify, eval and train.\n";
}

bool classify(ferrule::Backend backend, const Weights& weights, const ClassifyOptions& options) {
  LeNet network(backend, weights);
  const auto print = options.json ? print_answer_as_json : print_answer;
  bool read_all = true;
  for (const auto& path : options.images) {
    try {
      const Digit digit = read_digit(path);
      print(path, network.predict({&digit, 1}));
    } catch (const io::FileError& error) {
      terminal::print_error(kProgram, error);
      read_all = false;
    }
  }
  return read_all;
}

}  // namespace mnist
