load("//tools/bazel:cc.bzl", "ferrule_binary", "ferrule_library")

# The programs that the README and the manual show.
package(default_visibility = ["//tests:__subpackages__"])

filegroup(
    name = "sources",
    srcs = glob(["*.cc"]),
)

[ferrule_binary(
    name = name,
    srcs = [name + ".cc"],
    deps = ["//:ferrule"],
) for name in [
    "hello",
    "tour",
]]

ferrule_library(
    name = "scores",
    srcs = ["scores.cc"],
    hdrs = ["scores.h"],
    deps = ["//:ferrule"],
)
