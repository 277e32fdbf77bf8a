"""Reads an API description. docs/description.md defines the format."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.generator.model import Enumeration, Form, Function, Handle, Library, Parameter, Pointer

Substitutions = list[dict[str, str]]


class DescriptionError(Exception):
    """The description is wrong or leaves something to guess."""


@dataclass
class Block:
    """An unindented line, and the indented ones under it."""

    line: int
    keyword: str
    title: str
    body: list[str]


def read_library(path: Path) -> Library:
    return parse_library(path.read_text(encoding="utf-8"), str(path))


def parse_library(text: str, source: str) -> Library:
    library = Library(name="")
    sets: dict[str, Substitutions] = {}
    for block in _blocks(text):
        try:
            _add_block(library, sets, block)
        except DescriptionError as error:
            raise DescriptionError(f"{source}:{block.line}: {block.title}: {error}") from None
    return library


def _blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line[0].isspace() and blocks:
            blocks[-1].body.append(line.strip())
        else:
            blocks.append(Block(number, *_first_word(line), []))
    return blocks


def _first_word(line: str) -> tuple[str, str]:
    word, _, rest = line.strip().partition(" ")
    return word, rest.strip()


def _settings(block: Block, allowed: set[str]) -> dict[str, str]:
    settings = dict(map(_first_word, block.body))
    if unknown := set(settings) - allowed:
        raise DescriptionError(f"unknown setting {min(unknown)}")
    return settings


def _add_block(library: Library, sets: dict[str, Substitutions], block: Block) -> None:
    if block.keyword == "library":
        library.name = block.title
        vars(library).update(_settings(block, {"prefix", "status", "header", "since"}))
    elif block.keyword == "handle":
        given = _settings(block, {"create", "destroy", "queue"})
        library.handles[block.title] = Handle(
            block.title, given.get("create", ""), given.get("destroy", ""), "queue" in given
        )
    elif block.keyword == "enum":
        _, prefix = _first_word(block.body[0])
        names = [prefix + word for line in block.body[1:] for word in line.split()]
        library.enumerations.append(Enumeration(block.title, names))
    elif block.keyword == "set":
        name, rows = _first_word(block.title)
        sets[name] = _substitutions(rows)
    elif block.keyword == "function":
        for symbol, body in _expand(block, sets):
            if any(symbol == function.symbol for function in library.functions):
                raise DescriptionError(f"{symbol} is described twice")
            library.functions.append(_function(library, symbol, body))
    else:
        raise DescriptionError(f"unknown keyword {block.keyword}")


def _substitutions(text: str) -> Substitutions:
    """`P T = S float | D double`, where a dash stands for nothing."""
    names, _, rows = text.partition("=")
    substitutions = []
    for row in rows.split("|"):
        values = ["" if value == "-" else value for value in row.split()]
        if len(values) != len(names.split()):
            raise DescriptionError(f"`{row.strip()}` does not give each of `{names.strip()}`")
        substitutions.append(dict(zip(names.split(), values)))
    return substitutions


def _expand(block: Block, sets: dict[str, Substitutions]) -> Iterator[tuple[str, list[str]]]:
    axes = [rest for word, rest in map(_first_word, block.body) if word == "each"]
    body = [line for line in block.body if _first_word(line)[0] != "each"]
    for choice in itertools.product(*(sets.get(axis) or _substitutions(axis) for axis in axes)):
        values = {name: value for row in choice for name, value in row.items()}
        try:
            yield block.title.format_map(values), [line.format_map(values) for line in body]
        except KeyError as name:
            raise DescriptionError(f"no `each` line gives {name}") from None


def _function(library: Library, symbol: str, body: list[str]) -> Function:
    function = Function(symbol, returns=library.status, since=library.since)
    for line in body:
        word, rest = _first_word(line)
        if word == "returns":
            function.returns, function.returns_status = rest, False
        elif word == "since":
            function.since = rest
        elif word == "cuda12":
            function.cuda12_symbol = rest
        elif word == "false_on":
            function.false_on = rest
        elif word == "explain":
            function.explanations.append(rest)
        elif word == "then":
            function.effects.append(rest)
        else:
            function.parameters += _parameters(line)
    return function


def _parameters(line: str) -> list[Parameter]:
    declaration, _, annotation = line.partition(":")
    match = re.fullmatch(r"(.+?) (\w+(?:, \w+)*)", declaration.strip())
    if not match:
        raise DescriptionError(f"cannot read `{line}`")
    c_type, names = match.groups()
    if not c_type.endswith("*") and annotation:
        raise DescriptionError(f"{names} is not a pointer, so it takes no annotation")
    pointer = _pointer(c_type, names, annotation.strip()) if c_type.endswith("*") else None
    return [Parameter(c_type, name, pointer) for name in names.split(", ")]


def _pointer(c_type: str, name: str, annotation: str) -> Pointer:
    forms = "|".join(form.value for form in Form)
    match = re.fullmatch(
        rf"(host|device|\w+\(.*?\)) (in|out|inout)( nullable)?; ({forms})(?: (.+))?", annotation
    )
    if not match:
        raise DescriptionError(
            f"the pointer {name} is not classified: "
            f"write `{c_type} {name}: host|device in|out|inout [nullable]; {forms} ...`"
        )
    pointer = Pointer(match[1], match[2], bool(match[3]), Form(match[4]), match[5] or "")
    if bool(pointer.detail) == (pointer.form in (Form.VALUE, Form.OPAQUE)):
        needs = "takes nothing" if pointer.detail else "needs a length, rule or type"
        raise DescriptionError(f"{name}: `{pointer.form.value}` {needs} after it")
    if c_type.startswith("const ") and c_type.count("*") == 1 and pointer.direction != "in":
        raise DescriptionError(f"{name} points to const, so it cannot be {pointer.direction}")
    if pointer.form in (Form.VALUE, Form.CONVERTED, Form.ARRAY) and pointer.space != "host":
        raise DescriptionError(f"{name}: `{pointer.form.value}` is for host memory")
    if pointer.form in (Form.VALUE, Form.CONVERTED) and pointer.direction != "out":
        raise DescriptionError(f"{name}: `{pointer.form.value}` is for outputs")
    return pointer
