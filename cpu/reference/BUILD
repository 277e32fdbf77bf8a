load("//tools/bazel:cc.bzl", "ferrule_library")

# Plain single-threaded loops that sum in double: what the tuned kernels are held to.
ferrule_library(
    name = "reference",
    srcs = glob(["*.cc"]) + ["loops.h"],
    hdrs = ["reference.h"],
    visibility = [
        "//cpu:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//cpu/problems"],
)
