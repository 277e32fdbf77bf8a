load("//samples/io:copts.bzl", "UNFUSED")
load("//tools/bazel:cc.bzl", "ferrule_library")

ferrule_library(
    name = "files",
    srcs = [
        "data_set.cc",
        "digit_image.cc",
        "text_file.cc",
        "weights.cc",
    ],
    hdrs = [
        "data_set.h",
        "digit_image.h",
        "text_file.h",
        "weights.h",
    ],
    visibility = [
        "//benchmarks:__subpackages__",
        "//samples:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":digit",
        ":normalise",
        ":storage",
        "//samples/io:file",
        "//samples/io:image",
    ],
)

ferrule_library(
    name = "digit",
    hdrs = ["digit.h"],
)

ferrule_library(
    name = "storage",
    srcs = [
        "file_set.cc",
        "folder_lock.cc",
        "unpacked_file.cc",
    ],
    hdrs = [
        "file_set.h",
        "folder_lock.h",
        "unpacked_file.h",
    ],
    visibility = ["//tests/samples/mnist/files:__pkg__"],
    deps = [
        "//samples/io:file",
        "@ferrule_zlib//:zlib",
    ],
)

ferrule_library(
    name = "normalise",
    srcs = [
        "ink.cc",
        "ink.h",
        "normalise.cc",
        "plane.cc",
        "plane.h",
        "strokes.cc",
        "strokes.h",
    ],
    hdrs = ["normalise.h"],
    copts = UNFUSED,
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":digit",
        "//samples/io:picture",
    ],
)
