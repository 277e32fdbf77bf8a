load("//cpu:generate.bzl", "CPU_LIBRARIES", "generate_from_description")
load("//tools/bazel:cc.bzl", "ferrule_library")

[
    generate_from_description(
        name = library + "_entry_points",
        outs = {
            "declarations": library + "_declarations.h",
            "table": library + "_table.cc",
        },
        library = library,
    )
    for library in CPU_LIBRARIES
]

# NVIDIA's C functions: each checks its arguments, states a problem, and gives it to a stream.
ferrule_library(
    name = "entry",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "boundary.h",
            "symbols.h",
        ],
    ) + [library + "_entry_points" for library in CPU_LIBRARIES],
    hdrs = [
        "boundary.h",
        "symbols.h",
    ],
    # A C caller may pass any number as an enum, so the checks of range must not be optimised away.
    copts = ["-fno-strict-enums"],
    visibility = ["//cpu:__subpackages__"],
    deps = [
        "//cpu/device",
        "//cublas/types",
        "//cudnn/attributes",
        "//tools/bazel:cuda_headers",
    ],
)
