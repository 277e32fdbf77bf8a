load("//tools/bazel:cc.bzl", "ferrule_binary", "ferrule_test")

package(default_testonly = True)

ferrule_binary(
    name = "libstand_in.so",
    srcs = ["stand_in.cc"],
    linkshared = True,
)

ferrule_binary(
    name = "probe",
    srcs = ["probe.cc"],
    deps = ["//:ferrule"],
)

ferrule_test(
    name = "loader_test",
    srcs = ["loader_test.cc"],
    data = [
        ":libstand_in.so",
        ":probe",
        "//cpu/dropin",
    ],
    deps = ["//tests/support/process"],
)
