load("//tools/bazel:cc.bzl", "ferrule_library")

ferrule_library(
    name = "cpu",
    hdrs = ["entry_points.h"],
    visibility = [
        "//benchmarks:__subpackages__",
        "//cpu/dropin:__pkg__",
        "//runtime:__pkg__",
        "//tests:__subpackages__",
    ],
)
