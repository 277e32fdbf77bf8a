#pragma once

#include <ferrule/runtime/call_site.h>
#include <ferrule/runtime/export.h>
#include <ferrule/runtime/printing.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace ferrule {

enum class BackendKind : std::uint8_t { cuda, cpu, reference };

/// The instruction sets that the cpu back end has kernels for, from least to most capable.
enum class CpuIsa : std::uint8_t { portable, avx2, avx512 };

/// Where calls run. A small value that is copied freely and stays valid until the process ends.
class FERRULE_API Backend {
 public:
  /// NVIDIA's libraries. It throws without a driver, a runtime or a device, and never falls back.
  /// cuDNN and cuBLAS are each loaded on first use.
  static Backend cuda(CallSite site = CallSite::here());
  /// Tuned, threaded kernels.
  static Backend cpu(CallSite site = CallSite::here());
  /// Plain loops that sum in double, to compare against and to step through.
  static Backend reference();
  /// The one that FERRULE_BACKEND names, else cuda if it is available, else cpu.
  /// When it falls back, it says why on stderr, once.
  static Backend automatic(CallSite site = CallSite::here());
  /// From "auto", "cuda", "cpu" or "reference".
  static Backend named(std::string_view name, CallSite site = CallSite::here());

  /// Whether there is a device, and the runtime, cuDNN and cuBLAS all load.
  static bool cuda_available();
  /// Empty where cuda is available.
  static std::string why_cuda_unavailable();

  /// The threads of the cpu back end, for the whole process. 0 restores the default:
  /// FERRULE_CPU_THREADS, else the cores that the process may use.
  static void set_cpu_threads(int threads, CallSite site = CallSite::here());
  static int cpu_threads();
  /// Caps the instruction set of the cpu back end, for the whole process, as FERRULE_CPU_ISA does.
  static void limit_cpu_isa(CpuIsa highest);
  static CpuIsa cpu_isa();

  [[nodiscard]] BackendKind kind() const;
  /// "cuda", "cpu" or "reference".
  [[nodiscard]] std::string_view name() const;
  /// The name, and what it runs on: "cpu (AVX2, 8 threads)".
  [[nodiscard]] std::string to_string() const;

  /// Waits for all work on all streams.
  void synchronize(CallSite site = CallSite::here()) const;

  friend bool operator==(Backend, Backend) = default;

 private:
  friend detail::Access;
  explicit Backend(const detail::BackendState* state) : state_(state) {}

  const detail::BackendState* state_;
};

}  // namespace ferrule
