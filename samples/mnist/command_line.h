#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "samples/mnist/commands.h"

namespace mnist {

enum class Command { demonstrate, classify, eval, train };

struct CommandLine {
  // Set where help or a usage error has been printed, and there is nothing to run.
  std::optional<int> exit_status;
  Command command = Command::demonstrate;
  std::string backend = "auto";
  // 0 is the library's default.
  int threads = 0;
  // Empty for the bundled weights.
  std::filesystem::path weights;
  ClassifyOptions classify;
  EvalOptions eval;
  TrainOptions train;
};

CommandLine read_command_line(int argc, char** argv);

}  // namespace mnist
