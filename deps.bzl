"""What the Ferrule library needs in order to build."""

load("//tools/bazel:cuda_headers.bzl", "cuda_headers")
load("//tools/bazel:python.bzl", "python_interpreter")

def ferrule_dependencies():
    """Declares NVIDIA's headers and the Python that runs the generators."""
    cuda_headers(name = "ferrule_cuda_headers", environment = "cuda13_headers")
    python_interpreter(name = "ferrule_python")

dependencies = module_extension(implementation = lambda _: ferrule_dependencies())
