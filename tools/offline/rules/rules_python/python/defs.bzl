"""Names that Bazel's own JDK package loads. Ferrule builds nothing with them."""

def py_binary(name, **_kwargs):
    # A Java toolchain depends on one such program, which it runs only for Android.
    native.genrule(name = name, outs = [name + ".absent"], cmd = "false", executable = True)

def py_test(**_kwargs):
    pass
