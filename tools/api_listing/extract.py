"""Usage: extract.py OUTPUT HEADER... -- COMPILER_FLAG...

Lists what the headers declare in namespace ferrule for users to name.
"""

from __future__ import annotations

import ctypes
import functools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import (  # type: ignore[import-not-found]
    AccessSpecifier,
    Cursor,
    CursorKind,
    Diagnostic,
    ExceptionSpecificationKind,
    Index,
    TranslationUnit,
    TypeKind,
    conf,
)

from tools.api_listing.declaration import Declaration, Parameter, parse_line

PREAMBLE = """\
# Ferrule's public C++ API, from which the build derives the Java one.
# Do not edit: ./bazelw run //tools/api_listing:update
#
# Names are in namespace ferrule. The traits in brackets that are not C++'s own:
#   site      it takes a trailing CallSite, which callers leave out
#   special   it copies, moves or destroys
#   cpp_only  it is marked FERRULE_CPP_ONLY, and has no Java twin
"""

KINDS = {
    CursorKind.CLASS_DECL: "class",
    CursorKind.CLASS_TEMPLATE: "class",
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION: "class",
    CursorKind.STRUCT_DECL: "struct",
    CursorKind.ENUM_DECL: "enum",
    CursorKind.ENUM_CONSTANT_DECL: "enumerator",
    CursorKind.FIELD_DECL: "field",
    CursorKind.VAR_DECL: "variable",
    # libclang has no name for a variable template.
    CursorKind.UNEXPOSED_DECL: "variable",
    CursorKind.CONCEPT_DECL: "concept",
    CursorKind.TYPE_ALIAS_DECL: "alias",
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL: "alias",
    CursorKind.USING_DECLARATION: "using",
    CursorKind.CONSTRUCTOR: "constructor",
    CursorKind.DESTRUCTOR: "destructor",
    CursorKind.CXX_METHOD: "method",
    CursorKind.CONVERSION_FUNCTION: "method",
    CursorKind.FUNCTION_DECL: "function",
}
TYPES = ("class", "struct", "enum")
FUNCTIONS = ("constructor", "destructor", "method", "function")
TEMPLATE_PARAMETERS = (
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
)
NAMELESS = (CursorKind.CXX_ACCESS_SPEC_DECL, CursorKind.STATIC_ASSERT, *TEMPLATE_PARAMETERS)
HIDDEN = (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED)


@functools.cache
def contents(file: str) -> bytes:
    return Path(file).read_bytes()


def source(cursor: Cursor) -> str:
    start, end = cursor.extent.start, cursor.extent.end
    if start.file is None:
        return ""
    return " ".join(contents(start.file.name)[start.offset : end.offset].decode().split())


def children(cursor: Cursor, *kinds: CursorKind) -> list[Cursor]:
    return [child for child in cursor.get_children() if child.kind in kinds]


def spelling(cursor_type: Cursor) -> str:
    return re.sub(r" (?=[&*])", "", cursor_type.spelling)


def evaluated_integer(cursor: Cursor) -> str:
    """The Python bindings leave libclang's evaluator out."""
    library = conf.lib
    library.clang_Cursor_Evaluate.argtypes = [Cursor]
    library.clang_Cursor_Evaluate.restype = ctypes.c_void_p
    is_unsigned = cursor.type.get_canonical().kind == TypeKind.ULONG
    value_type = ctypes.c_ulonglong if is_unsigned else ctypes.c_longlong
    library.clang_EvalResult_getAsLongLong.restype = value_type
    result = ctypes.c_void_p(library.clang_Cursor_Evaluate(cursor))
    if not result:
        return ""
    value = library.clang_EvalResult_getAsLongLong(result)
    library.clang_EvalResult_dispose(result)
    return str(value)


def initial_value(cursor: Cursor) -> str:
    """As written, but integers are worked out, so that no reader has to understand C++."""
    written = source(cursor).partition(" = ")[2]
    is_integer = cursor.type.get_canonical().kind in (TypeKind.INT, TypeKind.LONG, TypeKind.ULONG)
    if written and is_integer and "__builtin" not in written:
        return evaluated_integer(list(cursor.get_children())[-1]) or written
    return written


def comment(cursor: Cursor) -> str:
    if cursor.kind == CursorKind.ENUM_CONSTANT_DECL:
        # Clang lends an enumerator's comment to those after it.
        before = contents(cursor.location.file.name)[: cursor.location.offset].rstrip()
        if b"///" not in before.splitlines()[-1]:
            return ""
    return " ".join((cursor.raw_comment or "").replace("///", " ").split())


def common_traits(cursor: Cursor) -> Iterator[str]:
    if written := [source(child) for child in children(cursor, *TEMPLATE_PARAMETERS)]:
        yield f"template<{', '.join(text or 'auto' for text in written)}>"
    if any(a.spelling == "ferrule_cpp_only" for a in children(cursor, CursorKind.ANNOTATE_ATTR)):
        yield "cpp_only"


def function_traits(cursor: Cursor) -> Iterator[str]:
    traits = {
        "static": cursor.is_static_method(),
        "explicit": cursor.is_explicit_method(),
        "const": cursor.is_const_method(),
        "noexcept": cursor.exception_specification_kind
        == ExceptionSpecificationKind.BASIC_NOEXCEPT,
        "deleted": cursor.is_deleted_method(),
        "special": cursor.kind == CursorKind.DESTRUCTOR
        or cursor.is_copy_constructor()
        or cursor.is_move_constructor()
        or cursor.spelling == "operator=",
    }
    return (trait for trait, applies in traits.items() if applies)


def function(cursor: Cursor, kind: str, scope: str) -> Declaration:
    parameters = [
        Parameter(child.spelling or "_", spelling(child.type), initial_value(child))
        for child in children(cursor, CursorKind.PARM_DECL)
    ]
    traits = list(function_traits(cursor))
    if parameters and parameters[-1] == Parameter("site", "CallSite", "CallSite::here()"):
        parameters.pop()
        traits.append("site")
    name, result = cursor.spelling, spelling(cursor.result_type)
    if kind in ("constructor", "destructor"):
        name, result = name.partition("<")[0], ""
    elif cursor.kind == CursorKind.CONVERSION_FUNCTION:
        name = f"operator {result}"
    traits += common_traits(cursor)
    return Declaration(
        kind, scope + name, tuple(parameters), result, "", tuple(traits), comment(cursor)
    )


def other(cursor: Cursor, kind: str, scope: str) -> Declaration:
    name, type_name, value = cursor.spelling, "", ""
    if kind in ("class", "struct"):
        bases = children(cursor, CursorKind.CXX_BASE_SPECIFIER)
        public = [spelling(base.type) for base in bases if base.access_specifier not in HIDDEN]
        type_name = ", ".join(base for base in public if not base.startswith("detail::"))
        if cursor.kind != CursorKind.CLASS_TEMPLATE:
            # With the arguments of a specialisation.
            name = cursor.displayname
    elif kind == "enum":
        type_name = spelling(cursor.enum_type)
    elif kind == "enumerator":
        value = str(cursor.enum_value)
    elif cursor.kind in (CursorKind.FIELD_DECL, CursorKind.VAR_DECL):
        type_name, value = spelling(cursor.type), initial_value(cursor)
    elif kind == "using":
        name = source(cursor).rpartition("::")[2]
    elif kind == "alias":
        type_name = source(cursor).partition(" = ")[2]
    traits = tuple(common_traits(cursor))
    return Declaration(kind, scope + name, None, type_name, value, traits, comment(cursor))


def kind_of(cursor: Cursor) -> str:
    kind = cursor.kind
    if kind == CursorKind.FUNCTION_TEMPLATE:
        kind = CursorKind.from_id(conf.lib.clang_getTemplateCursorKind(cursor))
    if kind not in KINDS:
        sys.exit(f"{cursor.location.file}:{cursor.location.line}: cannot list a {kind.name}")
    return KINDS[kind]


def is_public_name(cursor: Cursor) -> bool:
    is_named = cursor.kind.is_declaration() and cursor.kind not in NAMELESS
    return is_named and cursor.access_specifier not in HIDDEN


def members(parent: Cursor, scope: str) -> Iterator[Declaration]:
    for cursor in parent.get_children():
        if cursor.kind == CursorKind.NAMESPACE:
            if cursor.spelling != "detail":
                yield from members(cursor, f"{scope}{cursor.spelling}::")
        elif cursor.kind == CursorKind.FRIEND_DECL:
            for friend in children(cursor, CursorKind.FUNCTION_DECL):
                yield function(friend, "function", scope)
        elif is_public_name(cursor):
            yield from declarations(cursor, scope)


def declarations(cursor: Cursor, scope: str) -> Iterator[Declaration]:
    kind = kind_of(cursor)
    if kind in FUNCTIONS:
        yield function(cursor, kind, scope)
    elif kind not in TYPES:
        yield other(cursor, kind, scope)
    elif cursor.is_definition():
        declaration = other(cursor, kind, scope)
        yield declaration
        yield from members(cursor, f"{declaration.name}::")


def parse(headers: list[str], flags: list[str]) -> TranslationUnit:
    main_file = ("listing.cc", "".join(f"#include <{header}>\n" for header in headers))
    unit = Index.create().parse(main_file[0], ["-std=c++20", *flags], [main_file])
    if errors := [str(found) for found in unit.diagnostics if found.severity >= Diagnostic.Error]:
        sys.exit("\n".join(errors))
    return unit


def listing(headers: list[str], flags: list[str]) -> str:
    """By header, then in the order of the source, so that the order of includes does not show."""
    lines: dict[str, list[str]] = {header: [] for header in sorted(headers)}
    for namespace in children(parse(headers, flags).cursor, CursorKind.NAMESPACE):
        if namespace.spelling != "ferrule":
            continue
        header = next(name for name in lines if namespace.location.file.name.endswith("/" + name))
        for declaration in members(namespace, ""):
            if parse_line(str(declaration)) != declaration:
                sys.exit(f"{header}: this line would be misread: {declaration}")
            lines[header].append(f"{declaration}\n")
    sections = [f"\n# <{header}>\n{''.join(found)}" for header, found in lines.items() if found]
    return PREAMBLE + "".join(sections)


if __name__ == "__main__":
    separator = sys.argv.index("--")
    Path(sys.argv[1]).write_text(listing(sys.argv[2:separator], sys.argv[separator + 1 :]))
