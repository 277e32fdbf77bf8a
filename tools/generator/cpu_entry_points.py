"""Derives the CPU back end's C interface from one library's description.

People write only the bodies of the entry points, in cpu/entry. This declares them, wraps each in
a function with NVIDIA's exact signature, lists those by name, and writes the drop-in library.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from tools.generator.model import Function, Library
from tools.generator.parse import read_library

# cublasSgemm, cublasDgemm_64 and their kin share one template: entry::blas::gemm.
BLAS_FAMILY = re.compile(r"cublas(?!Create|Destroy)[SDCZ](?P<routine>[a-z][a-z0-9]*)(_64)?")
LIBRARY_HANDLES = ("cudnnHandle_t", "cublasHandle_t")


def parameter_list(function: Function) -> list[str]:
    return [f"{parameter.type} {parameter.name}" for parameter in function.parameters]


def argument_list(function: Function) -> list[str]:
    return [parameter.name for parameter in function.parameters]


def signature(function: Function) -> str:
    return f"{function.returns} {function.symbol}({', '.join(parameter_list(function))})"


def exported_names(function: Function) -> list[str]:
    return [function.symbol, *filter(None, [function.cuda12_symbol])]


def can_refuse(library: Library, function: Function) -> bool:
    return function.returns == library.status


def makes_library_handle(function: Function) -> bool:
    return any(parameter.pointee in LIBRARY_HANDLES for parameter in function.parameters)


def needs_device(library: Library, function: Function) -> bool:
    """The others find their device in a handle, or have no use for one."""
    is_runtime_call = library.name == "cudart" and can_refuse(library, function)
    return is_runtime_call or makes_library_handle(function)


def declaration(library: Library, function: Function) -> str:
    returns = function.returns
    if function.returns_status:
        returns = "bool" if function.false_on else "void"
    device = ["Device& target"] if needs_device(library, function) else []
    parameters = ", ".join(device + parameter_list(function))
    promise = "" if can_refuse(library, function) else " noexcept"
    return f"{returns} {function.name}({parameters}){promise};"


def declarations(library: Library) -> str:
    functions = [f for f in library.functions if not BLAS_FAMILY.fullmatch(f.name)]
    lines = "\n".join(declaration(library, function) for function in functions)
    return f"""\
#pragma once

#include <{library.header}>

#include "cpu/entry/boundary.h"

namespace ferrule::cpu {{
class Device;
}}

// An entry point that returns has succeeded. One that fails throws, having changed nothing.
namespace ferrule::cpu::entry {{

{lines}

// Turns the exception in flight into a status, and notes it where the library keeps its errors.
{library.status} {library.name}_failure(Engine engine) noexcept;

}}  // namespace ferrule::cpu::entry
"""


def thunk(library: Library, function: Function) -> str:
    family = BLAS_FAMILY.fullmatch(function.name)
    body = f"blas::{family['routine']}" if family else function.name
    device = ["Device::of(kEngine)"] if needs_device(library, function) else []
    call = f"entry::{body}({', '.join(device + argument_list(function))})"
    success = f"{library.status}{{}}"
    if not function.returns_status:
        statements = f"return {call};"
    elif function.false_on:
        statements = f"return {call} ? {success} : {function.false_on};"
    else:
        statements = f"{call};\n  return {success};"
    head = f"template <Engine kEngine>\n{signature(function)} noexcept"
    if not can_refuse(library, function):
        return f"{head} {{\n  {statements}\n}}\n"
    return (
        f"{head} try {{\n  {statements}\n}} catch (...) {{\n"
        f"  return {library.name}_failure(kEngine);\n}}\n"
    )


def table_row(function: Function, name: str) -> str:
    # The cast fails to compile if the description and NVIDIA's header disagree.
    addresses = ", ".join(
        f"address_of<decltype(::{function.symbol})>(thunk::{function.symbol}<Engine::{engine}>)"
        for engine in ("reference", "tuned")
    )
    return f'      {{"{name}", {addresses}}},'


def table(library: Library) -> str:
    has_families = any(BLAS_FAMILY.fullmatch(function.name) for function in library.functions)
    templates = '#include "cpu/entry/cublas_routines.h"\n' if has_families else ""
    thunks = "\n".join(thunk(library, function) for function in library.functions)
    rows = "\n".join(table_row(f, name) for f in library.functions for name in exported_names(f))
    return f"""\
#include "cpu/device/device.h"
#include "cpu/entry/{library.name}_declarations.h"
{templates}#include "cpu/entry/symbols.h"

namespace ferrule::cpu::entry {{
namespace {{
namespace thunk {{

{thunks}
}}  // namespace thunk
}}  // namespace

std::span<const Symbol> {library.name}_symbols() {{
  static const Symbol kSymbols[] = {{
{rows}
  }};
  return kSymbols;
}}

}}  // namespace ferrule::cpu::entry
"""


def export(function: Function) -> str:
    forward = "forward_and_explain" if makes_library_handle(function) else "forward"
    arguments = ", ".join([f'"{function.symbol}"', *argument_list(function)])
    return (
        f'extern "C" {signature(function)} {{\n'
        f"  return ferrule::dropin::{forward}<{function.symbol}>({arguments});\n}}\n"
    )


def exports(library: Library) -> str:
    functions = "\n".join(export(function) for function in library.functions)
    return f'#include <{library.header}>\n\n#include "cpu/dropin/forward.h"\n\n{functions}'


def version_script(library: Library, soname: str) -> str:
    """NVIDIA's libraries give every symbol a version that is named after the soname."""
    names = [name for function in library.functions for name in exported_names(function)]
    lines = "".join(f"    {name};\n" for name in [*names, "ferrule_dropin_version"])
    return f"{soname} {{\n  global:\n{lines}  local:\n    *;\n}};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("description", type=Path)
    parser.add_argument("--soname", help="of the drop-in, for --version-script")
    writers: dict[str, Callable[[Library], str]] = {
        "declarations": declarations,
        "table": table,
        "exports": exports,
        "version-script": lambda library: version_script(library, options.soname),
    }
    for name in writers:
        parser.add_argument(f"--{name}", dest=name, type=Path, metavar="FILE")
    options: argparse.Namespace = parser.parse_args()

    library = read_library(options.description)
    for name, write in writers.items():
        if path := getattr(options, name):
            banner = f"/* Generated from {options.description.name}. */\n"
            path.write_text(banner + write(library), encoding="utf-8")


if __name__ == "__main__":
    main()
