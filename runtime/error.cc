#include <ferrule/runtime/error.h>

#include <string_view>
#include <utility>

namespace ferrule {
namespace {

constexpr std::size_t kLabelWidth = 13;

void add_line(std::string& message, std::string_view label, std::string_view text) {
  if (text.empty()) return;
  std::string margin = "  " + std::string(label) + ":";
  margin.resize(kLabelWidth, ' ');
  message += '\n' + margin;
  for (const char letter : text) {
    message += letter;
    if (letter == '\n') message.append(kLabelWidth, ' ');
  }
}

std::string message_of(const ErrorDetails& details) {
  std::string message = details.cause.empty()
                            ? details.function + " failed: " + details.status_name
                            : details.function + " is unavailable: " + details.cause;
  add_line(message, details.argument_name.empty() ? "arguments" : "argument", details.argument);
  add_line(message, "expected", details.expected);
  add_line(message, "back end", details.backend);
  add_line(message, "library", details.library_message);
  if (!details.file.empty()) {
    add_line(message, "called at", details.file + ":" + std::to_string(details.line));
  }
  return message;
}

}  // namespace

Error::Error(ErrorDetails details)
    : std::runtime_error(message_of(details)),
      details_(std::make_shared<const ErrorDetails>(std::move(details))) {}

Error::~Error() = default;

}  // namespace ferrule
