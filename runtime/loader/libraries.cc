#include "runtime/loader/libraries.h"

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "runtime/internal/text.h"

namespace ferrule::detail {
namespace {

constexpr const char* kDriver = "libcuda.so.1";
constexpr int kCudnnMajor = 9;

std::string dropin_version(const SharedLibrary& library) {
  auto* version = library.function<const char*()>("ferrule_dropin_version");
  return version == nullptr ? "" : version();
}

// CUDA's versions are 1000 * major + 10 * minor.
int major_of(int version) { return version / 1000; }
std::string cuda_name(int version) {
  return text("CUDA ", major_of(version), ".", version % 1000 / 10);
}

int major_in(const std::string& file_name) {
  return std::stoi(file_name.substr(file_name.rfind('.') + 1));
}

// 0 where the library does not say.
int query(const SharedLibrary& library, const char* symbol) {
  int version = 0;
  auto* get = library.function<int(int*)>(symbol);
  return get != nullptr && get(&version) == 0 ? version : 0;
}

std::string version_name(const char* title, const SharedLibrary& library, const char* symbol) {
  auto* get = library.function<int(libraryPropertyType, int*)>(symbol);
  std::string name = title;
  for (const auto part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    if (get == nullptr || get(part, &number) != 0) return title;
    name += text(part == MAJOR_VERSION ? " " : ".", number);
  }
  return name;
}

LoadFailure not_found(const std::string& what, const std::string& to_install,
                      std::vector<std::string> tried) {
  return {text("could not load ", what, " for the cuda back end"), std::move(tried),
          text("Install ", to_install,
               ", set FERRULE_CUDA_PATH to the folder that holds it, or use Backend::cpu().")};
}

// NVIDIA's driver, which is not touched until it is known that these are not the drop-ins.
class Driver {
 public:
  const SharedLibrary& library() {
    if (!library_ && why_missing_.empty()) library_ = SharedLibrary::open(kDriver, why_missing_);
    return library_;
  }

  int version() { return library() ? query(library_, "cuDriverGetVersion") : 0; }

  [[nodiscard]] LoadFailure missing() const {
    return {text("could not load NVIDIA's driver, ", kDriver),
            {text(kDriver, " (system search path): ", why_missing_)},
            "Install the driver (in a container, give it the GPU), or use Backend::cpu()."};
  }

 private:
  SharedLibrary library_;
  std::string why_missing_;
};

std::optional<LoadFailure> device_failure(const SharedLibrary& runtime, Driver& driver) {
  int count = 0;
  const cudaError_t status = runtime.function<cudaError_t(int*)>("cudaGetDeviceCount")(&count);
  if (status == cudaSuccess && count > 0) return std::nullopt;
  const std::string path = driver.library().path();
  if (status == cudaErrorStubLibrary) {
    return LoadFailure{text(path, " is the toolkit's stub, not a driver"),
                       {},
                       "Take its folder off the library path, or use Backend::cpu()."};
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return LoadFailure{text("NVIDIA's driver (", path, ") finds no device"),
                       {},
                       "Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use Backend::cpu()."};
  }
  auto* explain = runtime.function<const char*(cudaError_t)>("cudaGetErrorString");
  return LoadFailure{text("cudaGetDeviceCount failed with status ", +status,
                          explain == nullptr ? "" : text(" (", explain(status), ")")),
                     {},
                     text("Check that nvidia-smi works with ", path, ", or use Backend::cpu().")};
}

// The drop-ins work on host memory and NVIDIA's libraries on a GPU's, so the two cannot mix.
std::string mixing_objection(const SharedLibrary& library, const LoadedRuntime& runtime) {
  if (dropin_version(library) == runtime.dropin_version) return "";
  return text(runtime.dropin_version.empty() ? "it is one of Ferrule's drop-ins, unlike "
                                             : "it is not of the same drop-ins as ",
              runtime.library.path().string());
}

// libcudnn only forwards. It aborts the process at the first call if it cannot find its graph
// library, and under a sanitizer it looks in the wrong place, so its parts are opened here.
std::string cudnn_parts_objection(const Search& search, const SharedLibrary& cudnn) {
  for (const char* part : {"graph", "ops", "cnn"}) {
    const std::string name = text("libcudnn_", part, ".so.", kCudnnMajor);
    std::string why;
    if (SharedLibrary::open(cudnn.path().replace_filename(name), why)) continue;
    if (!search.find_any(name)) return text("it needs ", name, " beside it: ", why);
  }
  return "";
}

std::string cudnn_version_objection(const SharedLibrary& cudnn, int cuda_major) {
  auto* version = cudnn.function<std::size_t()>("cudnnGetVersion");
  auto* built_for = cudnn.function<std::size_t()>("cudnnGetCudartVersion");
  if (version == nullptr || built_for == nullptr) return "it is not cuDNN";
  if (version() / 10000 != kCudnnMajor) {
    return text("its version is ", version(), ", and only cuDNN ", kCudnnMajor, " is supported");
  }
  const int built_major = major_of(static_cast<int>(built_for()));
  if (built_major == cuda_major) return "";
  return text("it is built for CUDA ", built_major, ", and the runtime is CUDA ", cuda_major);
}

// cuDNN opens these by bare name when it needs them, which finds them only if they are loaded.
void preload_cudnn_helpers(const Search& search, int cuda_major) {
  for (const char* stem : {"libcublasLt.so.", "libnvrtc.so."})
    search.find_any(text(stem, cuda_major));
}

}  // namespace

LoadedRuntime load_runtime(const Search& search) {
  LoadedRuntime runtime;
  Driver driver;
  const auto objection = [&](const SharedLibrary& library, const std::string& name) -> std::string {
    if (library.symbol("cudaGetDeviceCount") == nullptr) return "it is not the CUDA runtime";
    runtime.major = major_in(name);
    runtime.dropin_version = dropin_version(library);
    const int newest = runtime.dropin_version.empty() ? driver.version() : 0;
    if (newest == 0 || runtime.major <= major_of(newest)) return "";
    return text("the driver supports only up to ", cuda_name(newest));
  };
  std::vector<std::string> tried;
  runtime.library = search.find({"libcudart.so.13", "libcudart.so.12"}, objection, tried);

  const bool is_dropin = runtime.library && !runtime.dropin_version.empty();
  if (!is_dropin && !driver.library()) {
    runtime.failure = driver.missing();
    // Someone who meant to use the drop-ins needs to see where they were looked for.
    if (!runtime.library) {
      runtime.failure->summary += ", or a CUDA runtime";
      std::ranges::move(tried, std::back_inserter(runtime.failure->tried));
      runtime.failure->advice +=
          "\nFERRULE_CUDA_PATH names the folder of the runtime, or of the drop-ins, which need no "
          "driver.";
    }
  } else if (!runtime.library) {
    runtime.failure = not_found("the CUDA runtime", "CUDA 12 or 13", std::move(tried));
  } else {
    runtime.version = cuda_name(query(runtime.library, "cudaRuntimeGetVersion"));
    if (!is_dropin) runtime.failure = device_failure(runtime.library, driver);
  }
  return runtime;
}

LoadedLibrary load_cudnn(const Search& search, const LoadedRuntime& runtime) {
  const bool is_dropin = !runtime.dropin_version.empty();
  const auto objection = [&](const SharedLibrary& library, const std::string& /*name*/) {
    std::string why = mixing_objection(library, runtime);
    if (why.empty() && !is_dropin) why = cudnn_parts_objection(search, library);
    return why.empty() ? cudnn_version_objection(library, runtime.major) : why;
  };
  std::vector<std::string> tried;
  const SharedLibrary library = search.find({text("libcudnn.so.", kCudnnMajor)}, objection, tried);
  if (!library) {
    const std::string cudnn = text("cuDNN ", kCudnnMajor);
    return {.failure =
                not_found(cudnn, text(cudnn, " for CUDA ", runtime.major), std::move(tried))};
  }
  if (!is_dropin) preload_cudnn_helpers(search, runtime.major);
  return {library, version_name("cuDNN", library, "cudnnGetProperty")};
}

LoadedLibrary load_cublas(const Search& search, const LoadedRuntime& runtime) {
  const auto objection = [&](const SharedLibrary& library, const std::string& /*name*/) {
    return mixing_objection(library, runtime);
  };
  std::vector<std::string> tried;
  const SharedLibrary library =
      search.find({text("libcublas.so.", runtime.major)}, objection, tried);
  if (!library) {
    const std::string cublas = text("cuBLAS ", runtime.major);
    return {.failure = not_found(cublas, cublas, std::move(tried))};
  }
  return {library, version_name("cuBLAS", library, "cublasGetProperty")};
}

}  // namespace ferrule::detail
