load("@rules_java//java:java_library.bzl", "java_library")
load("//tools/bazel:cc.bzl", "SELF_CONTAINED", "ferrule_binary")
load("//tools/bazel:python.bzl", "python_generate")

ARCHITECTURES = [
    "aarch64",
    "x86_64",
]

# Package `ferrule`, with the native library inside the jar.
java_library(
    name = "jni",
    srcs = glob(["java/ferrule/*.java"]) + ["generated.srcjar"],
    resource_strip_prefix = "jni",
    resources = select({
        "@platforms//cpu:" + architecture: [":linux_" + architecture]
        for architecture in ARCHITECTURES
    }),
    tags = ["unsanitized"],
    visibility = ["//visibility:public"],
)

python_generate(
    name = "generate",
    srcs = ["//tools/api_listing:api.txt"],
    outs = [
        "generated.cc",
        "generated.srcjar",
    ],
    args = [
        "$(location //tools/api_listing:api.txt)",
        "$(location generated.srcjar)",
        "$(location generated.cc)",
    ],
    module = "tools.java_bindings.generate",
    tool = ["//tools/java_bindings"],
)

ferrule_binary(
    name = "libferrule_jni.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["generated.cc"],
    additional_linker_inputs = ["exports.lds"],
    linkopts = SELF_CONTAINED + [
        "-Wl,--version-script,$(location exports.lds)",
        "-Wl,--strip-all",
        # Back ends and their threads live until the process ends.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    tags = ["unsanitized"],
    visibility = ["//tests/jni:__pkg__"],
    deps = [
        "//:ferrule",
        "@bazel_tools//tools/jdk:jni",
    ],
)

# Where NativeLibrary.java looks for it.
[genrule(
    name = "linux_" + architecture,
    srcs = [":libferrule_jni.so"],
    outs = ["ferrule/native/linux-%s/libferrule_jni.so" % architecture],
    cmd = "cp $< $@",
    tags = ["manual"],
) for architecture in ARCHITECTURES]
