filegroup(
    name = "docs",
    srcs = glob(["*.md"]),
    visibility = ["//tests/docs:__pkg__"],
)
