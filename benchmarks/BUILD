load("@rules_shell//shell:sh_binary.bzl", "sh_binary")
load("//tools/bazel:cc.bzl", "SELF_CONTAINED", "ferrule_binary")

ferrule_binary(
    name = "sgemm_engine",
    srcs = ["sgemm_engine.cc"],
    linkopts = SELF_CONTAINED + ["-ldl"],
    deps = [
        "//cpu",
        "//tools/bazel:cuda_headers",
    ],
)

# Each installs its peer when it is first run.
[sh_binary(
    name = name,
    srcs = ["@ferrule_python//:python3"],
    args = [
        "-m",
        "benchmarks." + name,
        "$(rootpath %s)" % program,
    ],
    data = glob(["*.py"]) + [program],
    tags = ["manual"],
) for name, program in {
    "lenet": "//samples/mnist",
    "sgemm": ":sgemm_engine",
}.items()]
