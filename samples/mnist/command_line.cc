#include "samples/mnist/command_line.h"

#include <CLI/CLI.hpp>
#include <charconv>

#include "samples/terminal/program.h"

namespace mnist {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxCount = 100'000;

CLI::Option* add_path(CLI::App* command, const char* flag, const char* kind, fs::path& path,
                      const char* help) {
  const auto take = [&path, flag](const std::string& value) {
    if (value.empty()) throw CLI::ValidationError(flag, "the path is empty");
    path = value;
  };
  return command->add_option_function<std::string>(flag, take, help)->type_name(kind);
}

// In decimal only: CLI11 would read 010 as eight, and wrap a negative seed.
template <class Number>
CLI::Option* add_number(CLI::App* command, const char* flag, Number& number, Number least,
                        Number most, const char* help) {
  const auto take = [=, &number](const std::string& value) {
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, number);
    if (error == std::errc() && stop == end && number >= least && number <= most) return;
    throw CLI::ValidationError(flag, '"' + value + "\" is not a whole number from " +
                                         std::to_string(least) + " to " + std::to_string(most));
  };
  auto* option = command->add_option_function<std::string>(flag, take, help)->type_name("N");
  return number >= least ? option->default_str(std::to_string(number)) : option;
}

CLI::App* add_classify(CLI::App& app, ClassifyOptions& options) {
  auto* command = app.add_subcommand("classify", "Name the digit in each image");
  const auto take = [&](const std::vector<std::string>& paths) {
    options.images.assign(paths.begin(), paths.end());
  };
  command->add_option_function<std::vector<std::string>>("IMAGE", take, "PGM, PNG, JPEG or BMP")
      ->type_name("")
      ->required();
  command->add_flag("--json", options.json, "Print a line of JSON for each image");
  return command;
}

CLI::App* add_eval(CLI::App& app, EvalOptions& options) {
  auto* command = app.add_subcommand("eval", "Measure the accuracy on MNIST's test set");
  add_path(command, "--data", "DIR", options.data, "The folder with MNIST's t10k files")
      ->required();
  add_number(command, "--batch", options.batch, 1, kMaxCount, "Images in a batch");
  add_path(command, "--predictions", "FILE", options.predictions, "Write a digit a line here");
  command->add_flag("--json", options.json, "Print one line of JSON");
  return command;
}

CLI::App* add_train(CLI::App& app, TrainOptions& options) {
  auto* command = app.add_subcommand("train", "Train new weights on MNIST's training set");
  add_path(command, "--data", "DIR", options.data, "The folder with MNIST's train files")
      ->required();
  add_path(command, "--out", "DIR", options.out, "The folder to write the weights to")->required();
  add_number(command, "--epochs", options.epochs, 1, kMaxCount, "Passes over the training set");
  add_number(command, "--batch", options.batch, 1, kMaxCount, "Images in a batch");
  add_number<std::uint64_t>(command, "--seed", options.seed, 0, UINT64_MAX,
                            "For the first weights and the shuffle");
  command->add_flag("--json", options.json, "Print a line of JSON for each epoch");
  return command;
}

}  // namespace

CommandLine read_command_line(int argc, char** argv) {
  CommandLine line;
  CLI::App app("Recognises handwritten digits. With no subcommand, it shows a few of its own.",
               kProgram);
  app.require_subcommand(0, 1);
  auto* classify = add_classify(app, line.classify);
  auto* eval = add_eval(app, line.eval);
  auto* train = add_train(app, line.train);
  for (auto* command : {classify, eval}) {
    add_path(command, "--weights", "DIR", line.weights, "A weight folder, if not the bundled one");
  }
  for (auto* command : {&app, classify, eval, train}) {
    command->add_option("--backend", line.backend, "Where to run; by default cuda if it works")
        ->type_name("NAME")
        ->check(CLI::IsMember({"auto", "cuda", "cpu", "reference"}));
    add_number(command, "--threads", line.threads, 1, 256,
               "Threads of the cpu back end; by default one a core");
  }

  line.exit_status = terminal::parse(app, argc, argv);
  if (classify->parsed()) line.command = Command::classify;
  if (eval->parsed()) line.command = Command::eval;
  if (train->parsed()) line.command = Command::train;
  return line;
}

}  // namespace mnist
