load("//tools/bazel:cc.bzl", "ferrule_library")
load(":copts.bzl", "UNFUSED")

package(default_visibility = [
    "//samples:__subpackages__",
    "//tests:__subpackages__",
])

ferrule_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = [
        "file.h",
        "file_error.h",
    ],
)

ferrule_library(
    name = "picture",
    srcs = ["picture.cc"],
    hdrs = ["picture.h"],
)

ferrule_library(
    name = "image",
    srcs = [
        "bmp.cc",
        "bmp_checks.cc",
        "bmp_checks.h",
        "decoders.h",
        "exif.cc",
        "exif.h",
        "image.cc",
        "jpeg.cc",
        "pgm.cc",
        "png.cc",
    ],
    hdrs = ["image.h"],
    copts = UNFUSED,
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    deps = [
        ":file",
        ":picture",
        "@ferrule_jpeg//:jpeg",
        "@ferrule_png//:png",
        "@ferrule_sdl//:sdl",
        "@ferrule_zlib//:zlib",
    ],
)
