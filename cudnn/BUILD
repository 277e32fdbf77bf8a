load("//tools/generator:wrapper.bzl", "wrapper_library")

exports_files(["cudnn.api"])

wrapper_library(
    name = "cudnn",
    description = "cudnn.api",
    implementation_deps = ["//runtime:internal"],
    deps = ["//runtime"],
)
