load("//tools/bazel:cc.bzl", "ferrule_test")
load("//tools/bazel:junit.bzl", "junit_test")

package(default_testonly = True)

LENET = [
    "//:ferrule",
    "//samples/mnist:lenet",
    "//samples/mnist/bundled",
]

ferrule_test(
    name = "failures_test",
    size = "medium",
    srcs = [
        "failing_calls.cc",
        "failing_calls.h",
        "failures_test.cc",
    ],
    deps = LENET + [
        "//cpu",
        "//tests/support/heap",
    ],
)

# ASan holds freed memory back, so the process would grow.
ferrule_test(
    name = "soak_test",
    srcs = ["soak_test.cc"],
    tags = ["unsanitized"],
    deps = LENET + ["//tests/support/heap"],
)

junit_test(
    name = "java_soak_test",
    srcs = ["SoakTest.java"],
    # With the whole heap resident from the start, any growth of the process is native.
    jvm_flags = [
        "-Xms128m",
        "-Xmx128m",
        "-XX:+AlwaysPreTouch",
    ],
    newest = "manual",
    deps = [
        "//jni",
        "//samples/mnist/java:ferrule-mnist",
    ],
)

ferrule_test(
    name = "findings_test",
    srcs = ["findings_test.cc"],
    deps = [
        "//cpu",
        "//tools/bazel:cuda_headers",
    ],
)
