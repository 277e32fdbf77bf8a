load("@rules_java//java:java_import.bzl", "java_import")
load("//tools/bazel:cc.bzl", "SELF_CONTAINED", "ferrule_binary", "ferrule_library")
load("//tools/bazel:java_module.bzl", "java_module_classes", "javadoc")
load("//tools/bazel:python.bzl", "python_generate")
load("//tools/bazel:version.bzl", "VERSION")
load("//tools/generator:libraries.bzl", "DESCRIPTIONS", "LIBRARIES", "first_file")

exports_files(["java/module-info.java"])

JAVA_SOURCES = glob(["java/**/*.java"]) + [
    "calls.srcjar",
    "generated.srcjar",
]

CALLS_GLUE = ["checked_calls.cc"] + [name + "_calls.cc" for name in LIBRARIES]

# The module `ferrule`, with the native library inside: the very jar that is installed.
java_import(
    name = "jni",
    jars = ["ferrule.jar"],
    tags = ["unsanitized"],
    visibility = ["//visibility:public"],
)

python_generate(
    name = "jar",
    srcs = [
        ":classes",
        ":libferrule_jni.so",
        "//tools/jar:THIRD-PARTY-NOTICES.txt",
    ],
    outs = ["ferrule.jar"],
    args = [
        VERSION,
        "$(location :classes)",
        "$(location :libferrule_jni.so)",
        "$(location //tools/jar:THIRD-PARTY-NOTICES.txt)",
        "$(location ferrule.jar)",
    ],
    module = "tools.jar.assemble",
    tags = ["unsanitized"],
    tool = ["//tools/jar"],
    visibility = ["//visibility:public"],
)

java_module_classes(
    name = "classes",
    srcs = JAVA_SOURCES,
    tags = ["unsanitized"],
    version = VERSION,
)

filegroup(
    name = "sources",
    srcs = JAVA_SOURCES,
    visibility = ["//tools/release:__pkg__"],
)

WITH_LINKS = [
    "java/ferrule/Buffer.java",
    "java/ferrule/View.java",
]

python_generate(
    name = "link_javadoc",
    srcs = WITH_LINKS,
    outs = ["linked.srcjar"],
    args = ["$(location %s)" % file for file in ["linked.srcjar"] + WITH_LINKS],
    module = "tools.reference.link_javadoc",
    tool = ["//tools/reference:link_javadoc"],
)

javadoc(
    name = "javadoc",
    # What a srcjar has replaces the file of that name.
    srcs = JAVA_SOURCES + ["linked.srcjar"],
    module = "ferrule",
    tags = ["unsanitized"],
    title = "Ferrule " + VERSION,
    visibility = ["//:__subpackages__"],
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

python_generate(
    name = "generate_calls",
    srcs = ["//tools/api_listing:nvidia.txt"] + DESCRIPTIONS + [first_file(name) for name in LIBRARIES],
    outs = ["calls.srcjar"] + CALLS_GLUE,
    args = [
        "$(location //tools/api_listing:nvidia.txt)",
        "$(location calls.srcjar)",
        "$(location checked_calls.cc)",
    ] + ["$(location %s)" % first_file(name) for name in LIBRARIES],
    module = "tools.java_bindings.calls.generate",
    tool = ["//tools/java_bindings"],
)

ferrule_library(
    name = "glue",
    srcs = glob([
        "**/*.cc",
    ]) + ["generated.cc"] + CALLS_GLUE,
    hdrs = glob(["**/*.h"]),
    tags = ["unsanitized"],
    # A test compiles it again, against a stand-in for the C++ API.
    textual_hdrs = ["generated.cc"],
    visibility = ["//tests/jni:__subpackages__"],
    deps = [
        "//:ferrule",
        "//cublas:internal",
        "//cudnn:internal",
        "//cudnn/attributes",
        "//runtime:internal",
        "@bazel_tools//tools/jdk:jni",
    ],
    alwayslink = True,
)

ferrule_binary(
    name = "libferrule_jni.so",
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
    deps = [":glue"],
)
