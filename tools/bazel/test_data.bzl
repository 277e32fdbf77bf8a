"""The data sets that some tests read. They are not part of the project, and may be absent."""

_SETS = ["lenet", "mnist", "onnx_conv"]

def _test_data_impl(repository_ctx):
    default = "%s/../shared/data" % repository_ctx.workspace_root
    root = repository_ctx.os.environ.get("FERRULE_TEST_DATA", default)
    build = ['package(default_visibility = ["//visibility:public"])']
    for name in _SETS:
        folder = repository_ctx.path(root + "/" + name)
        repository_ctx.watch(folder)
        if folder.exists:
            repository_ctx.symlink(folder, name)
        build.append('filegroup(name = "{0}_files", srcs = glob(["{0}/**"], allow_empty = True))'.format(name))
    repository_ctx.file("BUILD", "\n".join(build) + "\n")

test_data = repository_rule(
    implementation = _test_data_impl,
    environ = ["FERRULE_TEST_DATA"],
    local = True,
)
