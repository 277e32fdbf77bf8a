#include "samples/mnist/progress_bar.h"

#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>

namespace mnist {

ProgressBar::ProgressBar(const std::string& title, bool is_wanted) {
  if (!is_wanted || isatty(STDOUT_FILENO) == 0) return;
  namespace option = indicators::option;
  bar_ = std::make_unique<indicators::ProgressBar>(
      option::PrefixText{title + " "}, option::BarWidth{30}, option::ShowPercentage{true},
      option::ShowElapsedTime{true}, option::ShowRemainingTime{true});
  bar_->set_progress(0);
}

ProgressBar::~ProgressBar() { clear(); }

void ProgressBar::show(double fraction_done) {
  const auto percent = static_cast<std::size_t>(100 * fraction_done);
  if (bar_ != nullptr && percent != bar_->current()) bar_->set_progress(percent);
}

void ProgressBar::clear() {
  if (bar_ != nullptr) std::cout << "\r\033[K" << std::flush;
  bar_ = nullptr;
}

}  // namespace mnist
