"""The C++ names that follow from NVIDIA's."""

import re

from tools.generator.model import Function, Library


def snake_case(name: str) -> str:
    """LRNCrossChannel becomes lrn_cross_channel, and Tensor4dDescriptor tensor_4d_descriptor."""
    name = re.sub(r"(?<=[a-z])(?=\dd(?:[A-Z]|$))", "_", name)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def short_name(library: Library, function: Function) -> str:
    """Without the library's prefix, which the namespace supplies: Sgemm."""
    return function.name.removeprefix(library.prefix)


def call_name(library: Library, function: Function) -> str:
    return snake_case(short_name(library, function))
