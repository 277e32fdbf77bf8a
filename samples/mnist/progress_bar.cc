#include "samples/mnist/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <indicators/progress_bar.hpp>
#include <indicators/terminal_size.hpp>
#include <iostream>

namespace mnist {

ProgressBar::ProgressBar(const std::string& title, bool is_wanted) {
  if (!is_wanted || isatty(STDOUT_FILENO) == 0) return;
  // A line that wraps cannot be drawn over. The brackets and the percentage take 10 columns.
  const std::size_t taken = title.size() + 10;
  const std::size_t reported = indicators::terminal_width();
  const std::size_t columns = reported == 0 ? 80 : reported;
  if (columns <= taken) return;
  namespace option = indicators::option;
  bar_ = std::make_unique<indicators::ProgressBar>(
      option::PrefixText{title + " "}, option::ShowPercentage{true},
      option::BarWidth{std::min<std::size_t>(columns - taken, 50)});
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
