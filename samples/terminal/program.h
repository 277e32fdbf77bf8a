#pragma once

#include <exception>
#include <functional>
#include <optional>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
}  // namespace CLI

// What every program does before and after its work.
namespace terminal {

// Gives the exit status, if help or a usage error has been printed and there is nothing to run.
// Otherwise relative paths now start from the user's folder, also under `bazel run`.
std::optional<int> parse(CLI::App& app, int argc, char** argv);

// On stderr. Only Ferrule's own errors may take several lines.
void print_error(const char* program, const std::exception& error);

// Gives the exit status. An exception, or output that could not be written, is a failure.
int run_program(const char* program, const std::function<int()>& work);

}  // namespace terminal
