load("//tools/bazel:cc.bzl", "ferrule_library")

# What the entry points hand to the reference loops and to the kernels: checked, plain values.
ferrule_library(
    name = "problems",
    hdrs = glob(["*.h"]),
    visibility = [
        "//cpu:__subpackages__",
        "//tests/cpu:__subpackages__",
    ],
)
