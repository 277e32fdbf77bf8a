"""Usage: wrapper.py DESCRIPTION CALLS_H CALLS_CC TABLE_H

Writes a library's checked calls, and its part of the dispatch table.
"""

import sys
from pathlib import Path

from tools.generator.checked_call import CheckedCall
from tools.generator.model import Enumeration, Function, Handle, Library
from tools.generator.naming import call_name
from tools.generator.parse import DescriptionError, read_library

_PUBLIC_HEADERS = ["backend", "device_properties", "handle", "list", "region", "result"]


def _file(source: Path, *parts: str) -> str:
    return "\n\n".join([f"// Generated from {source.name}. Do not edit.", *parts]) + "\n"


def _namespace(name: str, *parts: str) -> str:
    return "\n\n".join([f"namespace {name} {{", *parts, f"}}  // namespace {name}"])


def _handle_traits(library: Library, handle: Handle) -> str:
    names = {function.symbol: call_name(library, function) for function in library.functions}
    return f"""template <>
struct HandleTraits<{handle.type}> {{
  static {handle.type} create(Backend backend, CallSite site) {{
    return {library.name}::{names[handle.create]}(backend, site);
  }}
  static void destroy(Backend backend, {handle.type} handle) {{
    static_cast<void>({library.name}::try_{names[handle.destroy]}(backend, handle));
  }}
}};"""


def calls_header(library: Library, source: Path) -> str:
    includes = [library.header, *(f"ferrule/runtime/{name}.h" for name in _PUBLIC_HEADERS)]
    calls = [CheckedCall(library, function).declaration() for function in library.functions]
    traits = [
        _handle_traits(library, handle) for handle in library.handles.values() if handle.create
    ]
    return _file(
        source,
        "#pragma once",
        "\n".join(f"#include <{name}>" for name in includes),
        _namespace(f"ferrule::{library.name}", *calls),
        _namespace("ferrule", *traits),
    )


def calls_source(library: Library, source: Path) -> str:
    folder = source.parent.name
    internal = [f"{folder}/internal/{name}.h" for name in ["explanations", "rules", "table"]]
    calls = [CheckedCall(library, function).definition() for function in library.functions]
    return _file(
        source,
        f"#include <ferrule/{folder}/calls.h>",
        "\n".join(f'#include "{name}"' for name in internal),
        _namespace(f"ferrule::{library.name}", "using namespace detail;", *calls),
    )


def _table_entry(library: Library, index: int, function: Function) -> str:
    signature = f"{function.returns}({', '.join(p.type for p in function.parameters)})"
    names = [function.name, function.symbol, function.cuda12_symbol or function.symbol]
    texts = ", ".join(f'"{text}"' for text in [*names, function.since])
    entry = f"&k{library.name.capitalize()}, {index}, {texts}"
    return f"inline constexpr Function<{signature}> {function.symbol}{{{{{entry}}}}};"


def _enumeration_names(enumeration: Enumeration) -> str:
    return "\n".join(
        [
            f"inline std::string describe(const Call& /*call*/, {enumeration.type} value) {{",
            *(f'  if (value == {name}) return "{name}";' for name in enumeration.names),
            "  return std::to_string(value);",
            "}",
        ]
    )


def table_header(library: Library, source: Path) -> str:
    entries = [_table_entry(library, *indexed) for indexed in enumerate(library.functions)]
    return _file(
        source,
        "#pragma once",
        f"#include <{library.header}>",
        '#include "runtime/internal/describe.h"',
        f'#include "{source.parent.name}/internal/library.h"',
        _namespace(
            "ferrule::detail",
            f"static_assert({len(entries)} <= kMaxFunctionsPerLibrary);",
            _namespace("table", "\n".join(entries)),
            *map(_enumeration_names, library.enumerations),
        ),
    )


def main(source: Path, outputs: list[Path]) -> None:
    library = read_library(source)
    for output, write in zip(outputs, [calls_header, calls_source, table_header]):
        output.write_text(write(library, source), encoding="utf-8")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
    except DescriptionError as error:
        sys.exit(str(error))
