"""Compiler flags for the kernels."""

# The kernels are optimised whatever the compilation mode, because a debug build of a program should
# still run its network. Under the sanitizers, compiling them is what takes the time.
def _optimised(sanitized_flags):
    return select({
        Label("//tools/bazel:sanitized"): sanitized_flags,
        "//conditions:default": ["-O2"],
    })

KERNEL_COPTS = _optimised(["-O1"])

# UBSan and scope checks keep a tile out of registers, which costs minutes to compile and to run.
# The tests have a copy of these templates that UBSan does check.
VECTOR_COPTS = _optimised(["-O1", "-fno-sanitize=undefined", "-fno-sanitize-address-use-after-scope"]) + ["-ffp-contract=fast", "-fno-math-errno"]
