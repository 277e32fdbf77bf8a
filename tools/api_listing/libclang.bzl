"""A Python that can import libclang's bindings."""

load("//tools/conda:prefix.bzl", "CONDA_VARIABLES", "conda_prefix")

def _libclang_impl(repository_ctx):
    prefix = conda_prefix(repository_ctx, "libclang")
    python = prefix + "/bin/python3" if prefix else repository_ctx.which("python3")
    if not python or repository_ctx.execute([python, "-c", "import clang.cindex"]).return_code != 0:
        fail("Listing the API needs libclang's Python bindings. " +
             "Install them, or build with ./bazelw and a conda client.")
    repository_ctx.file("python3", '#!/bin/sh\nexec "%s" -B "$@"\n' % python)
    repository_ctx.file("BUILD", 'exports_files(["python3"])\n')

libclang = repository_rule(
    implementation = _libclang_impl,
    environ = CONDA_VARIABLES + ["PATH"],
    local = True,
)
