#include "samples/terminal/program.h"

#include <ferrule/runtime/error.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <stdexcept>
#include <string>

#include "samples/terminal/printable.h"

namespace terminal {
namespace {

// `bazel run` starts a program in its runfiles, and says where the user was.
void return_to_users_folder() {
  namespace fs = std::filesystem;
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  if (folder != nullptr && fs::current_path().string().find(".runfiles") != std::string::npos) {
    fs::current_path(folder);
  }
}

}  // namespace

std::optional<int> parse(CLI::App& app, int argc, char** argv) {
  constexpr int kUsageError = 2;
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return printable(error.what()) + "\nRun with --help for more information.\n";
  });
  try {
    app.parse(argc, argv);
    return_to_users_folder();
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kUsageError;
  }
}

void print_error(const char* program, const std::exception& error) {
  std::fflush(stdout);
  std::string message = printable(error.what());
  if (dynamic_cast<const ferrule::Error*>(&error) != nullptr) {
    message = printable_lines(error.what());
  } else if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    message = "there is not enough memory";
  }
  std::fprintf(stderr, "%s: %s\n", program, message.c_str());
}

int run_program(const char* program, const std::function<int()>& work) {
  // A limit on the size of files then gives an error like a full disk's, instead of a kill.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = work();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::runtime_error("could not write to standard output");
    }
    return status;
  } catch (const std::exception& error) {
    print_error(program, error);
    return EXIT_FAILURE;
  }
}

}  // namespace terminal
