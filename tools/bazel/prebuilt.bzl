"""A repository for a library that is already built, from conda-forge or from the machine."""

load("//tools/conda:prefix.bzl", "CONDA_VARIABLES", "conda_prefix")

_LIBRARY_FOLDERS = ["lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"]
_INCLUDE_FOLDERS = ["include", "include/x86_64-linux-gnu", "include/aarch64-linux-gnu"]

_BUILD = """\
load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

filegroup(
    name = "libraries",
    srcs = {libraries},
)

cc_library(
    name = "{target}",
    srcs = {libraries},
    hdrs = glob(["include/**"]),
    includes = ["include"],
    linkstatic = True,
)
"""

def _find(repository_ctx, prefixes, folders, names):
    for name in names.split("|"):
        for prefix in prefixes:
            for folder in folders:
                path = repository_ctx.path("/".join([prefix, folder, name]))
                if path.exists:
                    return path
    fail("Found no %s under %s. Install %s, or build with ./bazelw and a conda client." %
         (names.replace("|", " or "), " or ".join(prefixes), repository_ctx.attr.package))

def _prebuilt_library_impl(repository_ctx):
    attr = repository_ctx.attr
    pinned = conda_prefix(repository_ctx, attr.environment)
    prefixes = [pinned] if pinned else repository_ctx.os.environ.get("FERRULE_PREFIXES", "/usr/local:/usr").split(":")
    for name in attr.headers:
        repository_ctx.symlink(_find(repository_ctx, prefixes, _INCLUDE_FOLDERS, name), "include/" + name)
    libraries = []
    for names in attr.libraries:
        path = _find(repository_ctx, prefixes, _LIBRARY_FOLDERS, names)
        libraries.append("lib/" + path.basename)
        repository_ctx.symlink(path, libraries[-1])
    repository_ctx.file("BUILD", _BUILD.format(target = attr.target, libraries = libraries))

prebuilt_library = repository_rule(
    implementation = _prebuilt_library_impl,
    attrs = {
        "environment": attr.string(mandatory = True, doc = "A list in tools/conda/environments."),
        "headers": attr.string_list(doc = "Files or folders under include/."),
        "libraries": attr.string_list(doc = "Files under lib/; `a|b` takes the first that exists."),
        "package": attr.string(mandatory = True, doc = "What to tell a user to install."),
        "target": attr.string(mandatory = True, doc = "The name of the cc_library."),
    },
    environ = CONDA_VARIABLES + ["FERRULE_PREFIXES"],
    local = True,
)
