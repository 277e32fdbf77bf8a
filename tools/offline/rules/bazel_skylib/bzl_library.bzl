"""A name that Bazel's own packages load. Ferrule builds nothing with it."""

def bzl_library(**_kwargs):
    pass
