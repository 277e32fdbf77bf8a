load("//tools/bazel:cc.bzl", "ferrule_library")

# It replaces operator new for the whole program.
ferrule_library(
    name = "heap",
    testonly = True,
    srcs = ["heap.cc"],
    hdrs = [
        "fuse.h",
        "heap.h",
    ],
    visibility = ["//tests:__subpackages__"],
    alwayslink = True,
)
