load("//tools/bazel:python.bzl", "python_test")

python_test(
    name = "bazelw_test",
    size = "small",
    src = "bazelw_test.py",
    data = [
        "//:bazelw",
        "//tools/conda:files",
    ],
    tags = ["unsanitized"],
)
