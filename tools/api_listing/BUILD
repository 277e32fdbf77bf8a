load("@rules_shell//shell:sh_binary.bzl", "sh_binary")
load(":api_listing.bzl", "api_listing")

package(default_visibility = ["//tests:__subpackages__"])

# The committed listing and its reader: all that a consumer's build takes from here.
exports_files(
    [
        "api.txt",
        "declaration.py",
    ],
    visibility = ["//:__subpackages__"],
)

filegroup(
    name = "extract",
    srcs = [
        "declaration.py",
        "extract.py",
    ],
)

api_listing(
    name = "current",
    headers = [
        "//:ferrule.h",
        "//cublas:headers",
        "//cudnn:headers",
        "//runtime:headers",
    ],
    library = "//:ferrule",
    tags = ["manual"],
)

sh_binary(
    name = "update",
    srcs = ["update.sh"],
    data = [":current"],
    tags = ["manual"],
)
