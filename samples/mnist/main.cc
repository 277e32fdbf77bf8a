// ferrule-mnist: LeNet on handwritten digits, with or without a GPU. The network is in lenet.cc.

#include <ferrule/ferrule.h>

#include <cstdlib>

#include "samples/mnist/bundled/bundled.h"
#include "samples/mnist/command_line.h"
#include "samples/mnist/commands.h"
#include "samples/terminal/program.h"

namespace mnist {
namespace {

int run(const CommandLine& line) {
  if (line.exit_status) return *line.exit_status;
  ferrule::Backend::set_cpu_threads(line.threads);
  const auto backend = ferrule::Backend::named(line.backend);
  const auto weights = [&] {
    return line.weights.empty() ? bundled_weights() : read_weights(line.weights);
  };

  switch (line.command) {
    case Command::demonstrate:
      demonstrate(backend, weights());
      break;
    case Command::classify:
      return classify(backend, weights(), line.classify) ? EXIT_SUCCESS : EXIT_FAILURE;
    case Command::eval:
      eval(backend, weights(), line.eval);
      break;
    case Command::train:
      train(backend, line.train);
      break;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace mnist

int main(int argc, char** argv) {
  return terminal::run_program(mnist::kProgram,
                               [&] { return mnist::run(mnist::read_command_line(argc, argv)); });
}
