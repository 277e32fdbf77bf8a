load("//tools/bazel:cc.bzl", "ferrule_library")

# The whole library: #include <ferrule/ferrule.h>
ferrule_library(
    name = "ferrule",
    hdrs = ["ferrule.h"],
    include_prefix = "ferrule",
    visibility = ["//visibility:public"],
    deps = [
        "//cublas",
        "//cudnn",
        "//runtime",
    ],
)

# ./bazelw run //:install -- PREFIX
alias(
    name = "install",
    actual = "//tools/install",
)

exports_files([
    "README.md",
    "bazelw",
    "ferrule.h",
])
