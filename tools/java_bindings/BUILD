filegroup(
    name = "java_bindings",
    srcs = glob(["*.py"]) + ["//tools/api_listing:declaration.py"],
    visibility = [
        "//jni:__pkg__",
        "//tests:__subpackages__",
    ],
)
