load("//tools/bazel:cc.bzl", "ferrule_library")
load(":copts.bzl", "KERNEL_COPTS")

package(default_visibility = ["//tests/cpu/kernels:__pkg__"])

ferrule_library(
    name = "kernels",
    srcs = ["kernels.cc"],
    hdrs = [
        "kernels.h",
        "settings.h",
    ],
    copts = KERNEL_COPTS,
    visibility = [
        "//benchmarks:__subpackages__",
        "//cpu:__subpackages__",
        "//runtime:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":tuned",
        "//cpu/kernels/isa:portable",
        "//cpu/problems",
    ] + select({
        "@platforms//cpu:x86_64": [
            "//cpu/kernels/isa:avx2",
            "//cpu/kernels/isa:avx512",
        ],
        "//conditions:default": [],
    }),
)

ferrule_library(
    name = "primitives",
    hdrs = ["primitives.h"],
    visibility = [
        "//cpu/kernels/isa:__pkg__",
        "//tests/cpu/kernels:__pkg__",
    ],
    deps = ["//cpu/problems"],
)

# Blocking, packing and threading, compiled once for every instruction set.
ferrule_library(
    name = "tuned",
    srcs = [
        "axis.h",
        "blas.cc",
        "broadcast.cc",
        "broadcast.h",
        "convolution.cc",
        "grid.h",
        "layers.cc",
        "partition.h",
        "patches.cc",
        "patches.h",
        "product.cc",
        "product.h",
        "scratch.cc",
        "scratch.h",
        "unfolding.h",
    ],
    hdrs = ["tuned.h"],
    copts = KERNEL_COPTS,
    deps = [
        ":primitives",
        ":threads",
        "//cpu/problems",
    ],
)

ferrule_library(
    name = "threads",
    srcs = [
        "machine.cc",
        "settings.cc",
        "thread_pool.cc",
    ],
    hdrs = [
        "function_ref.h",
        "machine.h",
        "settings.h",
        "thread_pool.h",
    ],
    copts = KERNEL_COPTS,
    # The workers never end, so dlclose must leave their code in place.
    linkopts = select({
        "@platforms//os:linux": ["-Wl,-z,nodelete"],
        "//conditions:default": [],
    }),
)
