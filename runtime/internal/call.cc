#include "runtime/internal/call.h"

#include <span>
#include <string_view>

#include "runtime/internal/text.h"

namespace ferrule::detail {
namespace {

constexpr std::size_t kListWidth = 84;

std::string_view name_of(MemoryKind kind) { return kind == MemoryKind::host ? "host" : "device"; }

std::string amount(std::uint64_t count, DataType type) {
  const std::uint64_t bytes = saturating_product(count, size_of(type));
  if (bytes == Extent::kTooLarge) return "2^64 bytes";
  if (type == DataType::untyped) return text(count, count == 1 ? " byte" : " bytes");
  return text(count, " ", name_of(type), count == 1 ? " element (" : " elements (", bytes,
              " bytes)");
}

std::string cited_values(std::string_view cited, std::span<const Call::Argument> arguments) {
  std::string values;
  for (const auto& [name, value] : arguments) {
    if (text(" ", cited, " ").find(text(" ", name, " ")) == std::string::npos) continue;
    values += text(values.empty() ? ", from " : ", ", name, " ", value);
  }
  return values;
}

std::string all_values(std::span<const Call::Argument> arguments) {
  std::string lines;
  std::size_t line_start = 0;
  for (const auto& [name, value] : arguments) {
    const std::string item = text(name, " = ", value);
    if (!lines.empty()) {
      const bool fits = lines.size() - line_start + item.size() <= kListWidth;
      lines += fits ? ", " : ",\n";
      if (!fits) line_start = lines.size();
    }
    lines += item;
  }
  return lines;
}

}  // namespace

bool Call::refuse_handle(const char* name, const Resource& resource) {
  if (resource.backend() == nullptr) return refuse(closed_argument(name));
  return refuse(foreign_argument(name, Access::backend(*resource.backend()), backend()));
}

bool Call::refuse_array(const char* name, std::size_t size, std::uint64_t length,
                        const char* cited) {
  return refuse({name, text("has ", size, " values"), text("at least ", length)}, cited);
}

bool Call::refuse_region(const char* name, const Region& region, const Requirement& need,
                         RegionFault fault) {
  const std::string needed = "at least " + amount(need.extent.count, need.extent.type);
  switch (fault) {
    case RegionFault::closed:
      return refuse(closed_argument(name));
    case RegionFault::backend:
      return refuse(foreign_argument(name, Access::backend(*region.backend), backend()));
    case RegionFault::kind:
      return refuse({name, text("is in ", name_of(region.kind), " memory"),
                     text(name_of(need.kind), " memory")});
    case RegionFault::device:
      return refuse({name, text("is on device ", region.device),
                     text("memory on the handle's device, ", device_)});
    case RegionFault::type:
      return refuse(
          {name, text("has type ", name_of(region.type)), text(name_of(need.extent.type))},
          need.cited);
    case RegionFault::start:
      return refuse({name, "has nothing before its first element",
                     "a raw pointer, since negative strides reach back"},
                    need.cited);
    case RegionFault::size:
      return refuse(
          {name, "holds " + amount(region.bytes / size_of(region.type), region.type), needed},
          need.cited);
    case RegionFault::null:
    case RegionFault::none:
      break;
  }
  return refuse({name, "is null", needed}, need.cited);
}

bool Call::refuse(Finding finding, const char* cited) {
  note_status(function_->library->invalid_status);
  // The library was not called, so whatever it has to say is about an earlier call.
  failure_->details.library_message.clear();
  failure_->finding = std::move(finding);
  failure_->cited = cited;
  return false;
}

bool Call::note_status(int status) {
  failure_ = std::make_unique<Failure>();
  failure_->details.status = status;
  function_->library->interpret(state_, failure_->details);
  if (failure_->details.status_name.empty())
    failure_->details.status_name = text("status ", status);
  return false;
}

void Call::explain(std::optional<Finding> finding) {
  if (blames_arguments(failure_->details.kind) && !failure_->finding) {
    failure_->finding = std::move(finding);
  }
}

Status Call::failure(std::initializer_list<Argument> arguments) {
  ErrorDetails details;
  if (failure_ == nullptr) {
    details.kind = ErrorKind::unavailable;
    details.cause = state_.look_up(*function_).why_missing;
  } else {
    details = std::move(failure_->details);
    details.backend = backend().to_string();
    if (const auto& finding = failure_->finding) {
      details.argument_name = finding->argument;
      details.argument = text(finding->argument, " ", finding->fault);
      details.expected = finding->expected + cited_values(failure_->cited, arguments);
    } else {
      details.argument = all_values(arguments);
    }
  }
  details.function = function_->name;
  details.file = site_.file;
  details.line = site_.line;
  return Status(std::move(details));
}

}  // namespace ferrule::detail
