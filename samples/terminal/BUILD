load("//tools/bazel:cc.bzl", "ferrule_library")

ferrule_library(
    name = "terminal",
    srcs = [
        "printable.cc",
        "program.cc",
    ],
    hdrs = [
        "printable.h",
        "program.h",
    ],
    visibility = [
        "//doctor:__pkg__",
        "//samples:__subpackages__",
    ],
    deps = [
        "//:ferrule",
        "@ferrule_cli11//:cli11",
    ],
)
