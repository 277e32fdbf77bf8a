#include <cudnn.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "tests/cpu/support.h"

#define DROPIN(soname, function) reinterpret_cast<decltype(&::function)>(load(soname, #function))

namespace ferrule::cpu {
namespace {

// Asks for the version that a program linked against NVIDIA's library would ask for.
void* load(const std::string& soname, const char* symbol) {
  void* library = dlopen(("cpu/dropin/" + soname).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    ADD_FAILURE() << "cannot load " << soname;
    return nullptr;
  }
  void* address = dlvsym(library, symbol, soname.c_str());
  // The library has to stay, even so.
  dlclose(library);
  return address;
}

TEST(DropinDeathTest, SaysWhyABadEnvironmentStopsIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto create = [] {
    setenv("FERRULE_CPU_ISA", "abacus", 1);
    cudnnHandle_t handle = nullptr;
    std::_Exit(DROPIN("libcudnn.so.9", cudnnCreate)(&handle) == CUDNN_STATUS_NOT_INITIALIZED ? 0
                                                                                             : 1);
  };
  EXPECT_EXIT(create(), testing::ExitedWithCode(0), "cudnnCreate failed: .*FERRULE_CPU_ISA");
}

TEST(DropinDeathTest, LetsAProcessExitWhileAStreamIsBusy) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    const auto never_return = [](void* /*unused*/) {
      std::promise<void> never_kept;
      never_kept.get_future().wait();
    };
    std::exit(DROPIN("libcudart.so.13", cudaLaunchHostFunc)(nullptr, never_return, nullptr));
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(cudaSuccess), "");
}

TEST(Dropin, EachSaysThatItIsFerrules) {
  for (const char* soname : {"libcudart.so.13", "libcublas.so.13", "libcudnn.so.9"}) {
    auto* version = reinterpret_cast<const char* (*)()>(load(soname, "ferrule_dropin_version"));
    ASSERT_NE(version, nullptr) << soname;
    EXPECT_STREQ(version(), FERRULE_VERSION);
  }
}

TEST(Dropin, KeepsApartFromTheBackEndThatTheProgramLinks) {
  void* memory = nullptr;
  ASSERT_EQ(DROPIN("libcudart.so.13", cudaMalloc)(&memory, 1), cudaSuccess);
  EXPECT_EQ(CPU(cudaFree)(memory), cudaErrorInvalidValue);
  EXPECT_EQ(DROPIN("libcudart.so.13", cudaGetLastError)(), cudaSuccess);
  EXPECT_EQ(DROPIN("libcudart.so.13", cudaFree)(memory), cudaSuccess);
}

}  // namespace
}  // namespace ferrule::cpu
