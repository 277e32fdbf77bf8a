#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/call_site.h>
#include <ferrule/runtime/error.h>

#include <optional>
#include <string>
#include <string_view>

namespace ferrule::detail {

// What is wrong with one argument: "yDesc", "has dims [8, 16, 30, 30]", "[8, 16, 32, 32]".
struct Finding {
  std::string argument;
  std::string fault;
  std::string expected;
};

// Whether a library that fails in this way may have had an argument to object to.
constexpr bool blames_arguments(ErrorKind kind) {
  return kind == ErrorKind::invalid_argument || kind == ErrorKind::not_supported;
}

// The faults that any argument with a back end can have.
Finding closed_argument(std::string_view name);
Finding foreign_argument(std::string_view name, Backend actual, Backend expected);

// For the methods that refuse an argument before there is a C call to make.
[[noreturn]] void refuse(std::string_view method, const Finding& finding,
                         std::optional<Backend> backend, CallSite site);

}  // namespace ferrule::detail
