load("//tools/bazel:cc.bzl", "ferrule_library")

ferrule_library(
    name = "kernels",
    srcs = [
        "kernels.cc",
        "machine.cc",
        "machine.h",
        "settings.cc",
    ],
    hdrs = [
        "kernels.h",
        "settings.h",
    ],
    visibility = [
        "//benchmarks:__subpackages__",
        "//cpu:__subpackages__",
        "//runtime:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//cpu/problems"],
)
