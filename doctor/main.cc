// ferrule-doctor: says what Ferrule finds on this machine, and what to do about it.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "doctor/calls.h"
#include "doctor/examination.h"
#include "doctor/report.h"
#include "samples/terminal/printable.h"
#include "samples/terminal/program.h"

namespace doctor {
namespace {

int run(int argc, char** argv) {
  ferrule::BackendOptions options;
  std::string required;
  bool lists_calls = false;
  CLI::App app(
      "Says which of NVIDIA's libraries Ferrule finds, tries each back end, and says "
      "what to do next.",
      "ferrule-doctor");
  app.add_option("--require", required,
                 "Exit with 1 unless this back end works: cuda, cpu or reference")
      ->check(CLI::IsMember({"cuda", "cpu", "reference"}))
      ->option_text("NAME");
  app.add_flag("--calls", lists_calls,
               "Instead of the report, list each wrapped function: whether the cpu back end does "
               "its work, and whether the libraries that cuda finds have it");
  app.add_option("--cuda-path", options.cuda_path,
                 "Folders separated by colons, in place of FERRULE_CUDA_PATH")
      ->type_name("DIRS");
  app.add_option_function<int>(
         "--device", [&](int device) { options.device = device; }, "The device to try cuda on")
      ->type_name("N");
  app.footer(
      "Exit status: 1 if the required back end does not work or, without --require, if a back end "
      "that loads fails its test; 2 for a bad command line; else 0.");
  if (const auto status = terminal::parse(app, argc, argv)) return *status;

  if (lists_calls) print_calls(options);
  if (lists_calls && required.empty()) return EXIT_SUCCESS;
  const Examination examination = examine(options);
  if (!lists_calls) print_report(examination, options);
  for (const Checkup& checkup : examination.checkups) {
    if (required.empty() ? !checkup.has_failed_test() : checkup.name != required) continue;
    if (checkup.works()) continue;
    (void)std::fflush(stdout);
    (void)std::fprintf(stderr, "ferrule-doctor: the %s back end does not work: %s\n",
                       checkup.name.c_str(), terminal::printable(checkup.first_problem()).c_str());
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace doctor

int main(int argc, char** argv) {
  return terminal::run_program("ferrule-doctor", [&] { return doctor::run(argc, argv); });
}
