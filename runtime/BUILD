load("//tools/generator:wrapper.bzl", "wrapper_library")

exports_files(["cudart.api"])

# Back ends, errors, owners, memory, streams and events.
wrapper_library(
    name = "runtime",
    description = "cudart.api",
    implementation_deps = [
        "//cpu",
        "//cpu/kernels",
    ],
    linkopts = ["-ldl"],
    deps = ["//tools/bazel:cuda_headers"],
)
