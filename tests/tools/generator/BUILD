load("//tools/bazel:python.bzl", "python_test")

python_test(
    name = "parse_test",
    size = "small",
    src = "parse_test.py",
    data = ["//tools/generator:wrapper"],
    tags = ["unsanitized"],
)

python_test(
    name = "headers_test",
    size = "small",
    src = "headers_test.py",
    data = [
        "//cublas:cublas.api",
        "//cudnn:cudnn.api",
        "//runtime:cudart.api",
        "//tools/generator:description",
        "@ferrule_cuda12_headers//:files",
        "@ferrule_cuda_headers//:files",
    ],
    tags = ["unsanitized"],
)
