#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/error.h>
#include <gtest/gtest.h>

#include <functional>
#include <string_view>

namespace ferrule::testing {

// What the call throws. If it throws nothing, the test fails.
Error error_of(const std::function<void()>& call);

// Expects an invalid argument, reported in the caller's file, whose "argument" and "expected" lines
// start with these texts.
void expect_refused(const std::function<void()>& call, std::string_view argument,
                    std::string_view expected = "", CallSite site = CallSite::here());

// A back end whose objects this one must refuse.
Backend other_than(Backend backend);

}  // namespace ferrule::testing

#define EXPECT_REFUSED(expression, ...) \
  ::ferrule::testing::expect_refused([&] { static_cast<void>(expression); }, __VA_ARGS__)
