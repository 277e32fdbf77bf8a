load("//tools/generator:wrapper.bzl", "wrapper_library")

exports_files(["cublas.api"])

wrapper_library(
    name = "cublas",
    description = "cublas.api",
    implementation_deps = ["//runtime:internal"],
    deps = ["//runtime"],
)
