"""The package of one wrapped library: runtime/, cudnn/ or cublas/."""

load("//tools/bazel:cc.bzl", "ferrule_library")
load("//tools/bazel:python.bzl", "python_generate")

def wrapper_library(name, description, deps, implementation_deps = [], linkopts = []):
    """Derives the checked calls from the description, and builds them with the package's sources.

    Headers at the top of the package are public, as <ferrule/NAME/...>. Those in its folders are not.

    Args:
      name: the public cc_library. `:headers` lists its files, and `:internal` has the other headers.
      description: the library's .api file.
      deps: what the public headers include.
      implementation_deps: what only the sources include.
      linkopts: as for cc_library.
    """
    generated = ["calls.h", "calls.cc", "internal/table.h"]
    python_generate(
        name = "calls",
        srcs = [description],
        outs = generated,
        args = ["$(location %s)" % file for file in [description] + generated],
        module = "tools.generator.wrapper",
        tool = [Label("//tools/generator:wrapper")],
    )
    native.filegroup(
        name = "headers",
        srcs = native.glob(["*.h"]) + ["calls.h"],
        visibility = ["//:__subpackages__"],
    )
    ferrule_library(
        name = "internal",
        hdrs = native.glob(["*/*.h"]) + ["internal/table.h"],
        visibility = ["//cublas:__pkg__", "//cudnn:__pkg__", "//tests:__subpackages__"] if name == "runtime" else None,
    )
    ferrule_library(
        name = name,
        srcs = native.glob(["**/*.cc"]) + ["calls.cc"],
        hdrs = [":headers"],
        include_prefix = "ferrule/" + name,
        implementation_deps = implementation_deps + [":internal"],
        linkopts = linkopts,
        visibility = ["//visibility:public"],
        deps = deps,
        # libferrule.so must have all of it, though nothing in the library calls it.
        alwayslink = True,
    )
