exports_files(["environment.sh"] + glob(["environments/*.txt"]))

filegroup(
    name = "files",
    srcs = glob([
        "*.sh",
        "environments/*.txt",
    ]),
    visibility = ["//tests/tools:__subpackages__"],
)
