load("//tools/bazel:cc.bzl", "ferrule_library")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

ferrule_library(
    name = "data",
    srcs = ["data.cc"],
    hdrs = ["data.h"],
    deps = ["@ferrule_googletest//:gtest_main"],
)

ferrule_library(
    name = "backends",
    srcs = ["backends.cc"],
    hdrs = ["backends.h"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        "//:ferrule",
        "@ferrule_googletest//:gtest_main",
    ],
)
