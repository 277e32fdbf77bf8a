#pragma once

#include <memory>
#include <string>

namespace indicators {
class ProgressBar;
}  // namespace indicators

namespace mnist {

// Drawn only where standard output is a terminal, so that logs stay clean.
class ProgressBar {
 public:
  ProgressBar(const std::string& title, bool is_wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double fraction_done);
  void clear();

 private:
  std::unique_ptr<indicators::ProgressBar> bar_;
};

}  // namespace mnist
