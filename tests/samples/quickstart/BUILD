load("//tests/support:backend_test.bzl", "backend_test")

backend_test(
    name = "scores_test",
    srcs = ["scores_test.cc"],
    deps = ["//samples/quickstart:scores"],
)
