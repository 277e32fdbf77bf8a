load("@rules_java//java:java_binary.bzl", "java_binary")
load("@rules_java//java:java_library.bzl", "java_library")

package(default_visibility = ["//tests:__subpackages__"])

exports_files(["Quickstart.java"])

java_library(
    name = "quickstart",
    srcs = ["Quickstart.java"],
    tags = ["unsanitized"],
    deps = ["//jni"],
)

java_binary(
    name = "java",
    main_class = "quickstart.Quickstart",
    tags = ["unsanitized"],
    runtime_deps = [":quickstart"],
)
