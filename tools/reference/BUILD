load("//tools/bazel:script.bzl", "script")

package(default_visibility = ["//tests:__subpackages__"])

# The committed listings and their reader: all that a consumer's build takes from here.
filegroup(
    name = "links",
    srcs = [
        "calls.txt",
        "entries.txt",
        "links.py",
        "//tools/api_listing:declaration.py",
    ],
    visibility = ["//:__subpackages__"],
)

filegroup(
    name = "link_javadoc",
    srcs = [
        "link_javadoc.py",
        ":links",
    ],
    visibility = ["//jni:__pkg__"],
)

filegroup(
    name = "page",
    srcs = [
        "page.py",
        ":links",
    ],
    visibility = ["//docs:__pkg__"],
)

filegroup(
    name = "listers",
    srcs = [
        "call_graph.py",
        "list_calls.py",
        "list_entries.py",
        "//tools/api_listing:declaration.py",
        "//tools/generator:wrapper",
    ],
    visibility = ["//tools/reference/current:__pkg__"],
)

script(
    name = "update",
    src = "update.sh",
    data = [
        "//tools/reference/current:calls",
        "//tools/reference/current:entries",
    ],
    tags = ["manual"],
)
