#include "tests/support/backends.h"

#include <utility>

namespace ferrule::testing {
namespace {

std::vector<BackendUnderTest> find_backends() {
  const CpuIsa best = Backend::cpu_isa();
  std::vector<BackendUnderTest> backends = {{"reference", BackendKind::reference, best}};
  for (const auto& [name, isa] :
       {std::pair{"cpu_portable", CpuIsa::portable}, std::pair{"cpu_avx2", CpuIsa::avx2},
        std::pair{"cpu_avx512", CpuIsa::avx512}}) {
    if (isa <= best) backends.push_back({name, BackendKind::cpu, isa});
  }
  backends.push_back({"cuda", BackendKind::cuda, best});
  return backends;
}

}  // namespace

const std::vector<BackendUnderTest>& backends_under_test() {
  static const std::vector<BackendUnderTest> backends = find_backends();
  return backends;
}

BackendTest::BackendTest() : previous_isa_(Backend::cpu_isa()) {
  Backend::limit_cpu_isa(GetParam().isa);
}

BackendTest::~BackendTest() { Backend::limit_cpu_isa(previous_isa_); }

Backend BackendTest::backend() {
  if (GetParam().kind == BackendKind::cuda) return Backend::cuda();
  return GetParam().kind == BackendKind::cpu ? Backend::cpu() : Backend::reference();
}

bool BackendTest::on_real_gpu() {
  return GetParam().kind == BackendKind::cuda &&
         backend().to_string().find("not a GPU") == std::string::npos;
}

}  // namespace ferrule::testing
