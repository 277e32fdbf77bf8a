#pragma once

#include <ferrule/runtime/backend.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

namespace ferrule::testing {

// A back end to test. It is only a name, so that listing the tests loads no library.
struct BackendUnderTest {
  std::string name;
  BackendKind kind;
  CpuIsa isa;

  friend std::ostream& operator<<(std::ostream& out, const BackendUnderTest& backend) {
    return out << backend.name;
  }
};

// reference; cpu with each instruction set that the machine has and FERRULE_CPU_ISA allows; cuda.
const std::vector<BackendUnderTest>& backends_under_test();

// Runs a test once on each of them. Where cuda cannot be loaded, its tests fail.
class BackendTest : public ::testing::TestWithParam<BackendUnderTest> {
 protected:
  BackendTest();
  ~BackendTest() override;

  static Backend backend();
  // Whether NVIDIA's own libraries do the work, which may refuse what the drop-ins accept.
  static bool on_real_gpu();

 private:
  CpuIsa previous_isa_;
};

}  // namespace ferrule::testing

#define INSTANTIATE_FOR_EVERY_BACKEND(Suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                        \
                           ::testing::ValuesIn(::ferrule::testing::backends_under_test()), \
                           ::testing::PrintToStringParamName())
