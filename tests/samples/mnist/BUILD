load("//tests/support:backend_test.bzl", "backend_test")
load("//tools/bazel:cc.bzl", "ferrule_library", "ferrule_test")

package(default_testonly = True)

backend_test(
    name = "lenet_test",
    srcs = ["lenet_test.cc"],
    data = ["@ferrule_test_data//:lenet_files"],
    deps = [
        "//samples/mnist:lenet",
        "//samples/mnist/bundled",
        "//samples/mnist/files",
        "//tests/support:data",
    ],
)

ferrule_library(
    name = "program",
    hdrs = ["program.h"],
    data = [
        "//cpu/dropin",
        "//samples/mnist",
    ],
    deps = [
        "//tests/support:data",
        "//tests/support/process",
    ],
)

ferrule_test(
    name = "command_line_test",
    srcs = ["command_line_test.cc"],
    data = ["//samples/mnist/bundled:sources"],
    deps = [
        ":program",
        "//samples/mnist/bundled",
    ],
)

ferrule_test(
    name = "real_data_test",
    size = "medium",
    srcs = ["real_data_test.cc"],
    data = [
        "@ferrule_test_data//:lenet_files",
        "@ferrule_test_data//:mnist_files",
    ],
    tags = ["unsanitized"],
    deps = [
        ":program",
        "//samples/mnist/files",
    ],
)
