"""Derives parts of the CPU back end from the API descriptions."""

load("//tools/bazel:python.bzl", "python_generate")

DESCRIPTIONS = {
    "cublas": "//cublas:cublas.api",
    "cudart": "//runtime:cudart.api",
    "cudnn": "//cudnn:cudnn.api",
}

def generate_from_description(name, library, outs, args = []):
    """Runs tools/generator/cpu_entry_points.py.

    Args:
      name: The target, which stands for all the outputs.
      library: A key of DESCRIPTIONS.
      outs: The file to write for each of the generator's output options.
      args: Its other options.
    """
    python_generate(
        name = name,
        srcs = [DESCRIPTIONS[library]],
        outs = outs.values(),
        args = ["$(location %s)" % DESCRIPTIONS[library]] + args +
               ["--%s=$(location %s)" % option for option in outs.items()],
        module = "tools.generator.cpu_entry_points",
        tool = [
            "//tools/generator:cpu_entry_points.py",
            "//tools/generator:description",
        ],
    )
