load("//tools/bazel:cc.bzl", "ferrule_library")

ferrule_library(
    name = "process",
    testonly = True,
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["@ferrule_googletest//:gtest_main"],
)
