// ferrule-resnet: names what a photo shows, with or without a GPU. The network is in network.cc.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <numeric>

#include "samples/io/file.h"
#include "samples/io/file_error.h"
#include "samples/resnet/hub.h"
#include "samples/resnet/network.h"
#include "samples/resnet/photo.h"
#include "samples/terminal/printable.h"
#include "samples/terminal/program.h"

namespace resnet {
namespace {

using nlohmann::json;

constexpr std::size_t kShown = 5;
constexpr std::size_t kMaxLabelsMebibytes = 16;

struct Options {
  std::string photo;
  std::string weights = "timm/resnet18.a1_in1k";
  // timm's models do not name their classes, and this one has the same thousand.
  std::string labels = "microsoft/resnet-50";
  std::string backend = "auto";
  int side = 224;
  int repeat = 1;
  bool json = false;
};

std::vector<std::string> read_labels(const std::filesystem::path& path, std::size_t count) {
  const json config =
      json::parse(io::File::open(path).read_all(kMaxLabelsMebibytes), nullptr, false);
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < count; ++i) {
    const json::json_pointer place("/id2label/" + std::to_string(i));
    if (!config.contains(place) || !config[place].is_string()) {
      throw io::FileError(path, "it is not JSON whose id2label names class " + std::to_string(i));
    }
    labels.push_back(config[place]);
  }
  return labels;
}

// The five likeliest classes, with their softmax.
json best_of(const std::vector<float>& logits, const std::vector<std::string>& labels) {
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
    throw std::runtime_error("the weights give scores that are not numbers");
  }
  std::vector<std::size_t> order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return logits[i]; });
  const auto odds = [&](std::size_t i) { return std::exp(double{logits[i]} - logits[order[0]]); };
  const double total = std::transform_reduce(order.begin(), order.end(), 0.0, std::plus(), odds);
  json best;
  for (const std::size_t i : std::span(order).first(std::min(kShown, order.size()))) {
    best.push_back({{"class", i}, {"label", labels[i]}, {"probability", odds(i) / total}});
  }
  return best;
}

void classify(const Options& options) {
  const auto backend = ferrule::Backend::named(options.backend);
  const std::vector<float> image = read_photo(options.photo, options.side);
  Network network(backend, read_safetensors(find_or_fetch(options.weights, "model.safetensors")),
                  options.side);

  std::vector<float> logits;
  std::chrono::duration<double> quickest = std::chrono::hours(1);
  for (int run = 0; run < options.repeat; ++run) {
    const auto start = std::chrono::steady_clock::now();
    logits = network.logits(image);
    quickest = std::min<decltype(quickest)>(quickest, std::chrono::steady_clock::now() - start);
  }

  const json best =
      best_of(logits, read_labels(find_or_fetch(options.labels, "config.json"), logits.size()));
  if (options.json) {
    const json report{{"backend", backend.to_string()},
                      {"best", best},
                      {"logits", logits},
                      {"seconds", quickest.count()}};
    std::puts(report.dump(-1, ' ', true).c_str());
    return;
  }
  for (const json& entry : best) {
    std::printf("%5.1f%%  %s\n", 100 * entry["probability"].get<double>(),
                terminal::printable(entry["label"].get<std::string>()).c_str());
  }
}

int run(int argc, char** argv) {
  Options options;
  CLI::App app("Names what a photo shows, with ResNet-18.", "ferrule-resnet");
  app.option_defaults()->always_capture_default();
  app.add_option("PHOTO", options.photo, "JPEG, PNG, BMP or PGM")->required();
  app.add_option("--weights", options.weights, "A safetensors file, or a model on Hugging Face");
  app.add_option("--labels", options.labels,
                 "A config.json with id2label, or a model that has one");
  app.add_option("--backend", options.backend, "Where to run; by default cuda if it works")
      ->check(CLI::IsMember({"auto", "cuda", "cpu", "reference"}));
  app.add_option("--size", options.side, "The side of the network's input")
      ->check(CLI::Range(32, 1024));
  app.add_option("--repeat", options.repeat, "Runs, of which --json gives the quickest")
      ->check(CLI::Range(1, 100'000));
  app.add_flag("--json", options.json, "Print JSON, with every class's score");
  if (const auto status = terminal::parse(app, argc, argv)) return *status;
  classify(options);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace resnet

int main(int argc, char** argv) {
  return terminal::run_program("ferrule-resnet", [&] { return resnet::run(argc, argv); });
}
