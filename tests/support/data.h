#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string_view>

namespace ferrule::testing {

// The folder of an outside data set, such as "mnist". It may not exist.
std::filesystem::path data_set(std::string_view name);

}  // namespace ferrule::testing

#define SKIP_WITHOUT_DATA_SET(name)                                 \
  if (!std::filesystem::exists(::ferrule::testing::data_set(name))) \
  GTEST_SKIP() << "the data set \"" << (name) << "\" is absent: set FERRULE_TEST_DATA"
