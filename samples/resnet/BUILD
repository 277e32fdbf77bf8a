load("//tools/bazel:cc.bzl", "SELF_CONTAINED", "ferrule_binary", "ferrule_library")

exports_files(["network.cc"])

alias(
    name = "resnet",
    actual = ":ferrule-resnet",
    visibility = ["//visibility:public"],
)

ferrule_library(
    name = "safetensors",
    srcs = ["safetensors.cc"],
    hdrs = ["safetensors.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//samples/io:file",
        "//tools/bazel:cuda_headers",
        "@ferrule_json//:json",
    ],
)

ferrule_binary(
    name = "ferrule-resnet",
    srcs = [
        "hub.cc",
        "hub.h",
        "main.cc",
        "network.cc",
        "network.h",
        "photo.cc",
        "photo.h",
    ],
    linkopts = SELF_CONTAINED,
    visibility = ["//visibility:public"],
    deps = [
        ":safetensors",
        "//:ferrule",
        "//samples/io:file",
        "//samples/io:image",
        "//samples/terminal",
        "@ferrule_cli11//:cli11",
        "@ferrule_json//:json",
    ],
)
