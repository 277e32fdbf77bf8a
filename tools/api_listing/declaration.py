"""One line of the listing, and how it is written and read.

KIND NAME(NAME: TYPE = DEFAULT, ...) : TYPE = VALUE [TRAIT, ...] /// COMMENT
"""

from __future__ import annotations

import re
from dataclasses import dataclass

_LINE = re.compile(
    r"(?P<kind>[a-z]+) (?P<name>.+?)(?:\((?P<parameters>.*?)\))?"
    r"(?: : (?P<type>.+?))?(?: = (?P<value>.+?))?(?: \[(?P<traits>.+)\])?"
)
_PARAMETER = re.compile(r"(?P<name>\w+): (?P<type>.+?)(?: = (?P<default>.+))?")
_COMMENT = " /// "


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    default: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.type}" + (f" = {self.default}" if self.default else "")


@dataclass(frozen=True)
class Declaration:
    kind: str
    # Qualified, but for the leading `ferrule::`.
    name: str
    # None for what is not a function.
    parameters: tuple[Parameter, ...] | None = None
    # A function's result, a field's type, or a class's bases.
    type: str = ""
    value: str = ""
    traits: tuple[str, ...] = ()
    comment: str = ""

    @property
    def scope(self) -> str:
        return self.name.rpartition("::")[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition("::")[2]

    @property
    def signature(self) -> str:
        if self.parameters is None:
            return self.name
        return f"{self.name}({', '.join(map(str, self.parameters))})"

    def __str__(self) -> str:
        return (
            f"{self.kind} {self.signature}"
            + (f" : {self.type}" if self.type else "")
            + (f" = {self.value}" if self.value else "")
            + (f" [{', '.join(self.traits)}]" if self.traits else "")
            + (_COMMENT + self.comment if self.comment else "")
        )


def _split(text: str) -> list[str]:
    """At the commas that are outside all brackets."""
    parts, depth = [""], 0
    for token in re.findall(r", | << | >> |.", text):
        depth += (token in ("<", "(", "{")) - (token in (">", ")", "}"))
        if token == ", " and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return parts if text else []


def _fields(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    match = pattern.fullmatch(text)
    if match is None:
        raise ValueError(f"the API listing cannot hold this: {text}")
    return match


def parse_line(line: str) -> Declaration:
    code, _, comment = line.partition(_COMMENT)
    match = _fields(_LINE, code)
    parameters = None
    if match["parameters"] is not None:
        parts = _split(match["parameters"])
        parameters = tuple(Parameter(**_fields(_PARAMETER, part).groupdict("")) for part in parts)
    return Declaration(
        kind=match["kind"],
        name=match["name"],
        parameters=parameters,
        type=match["type"] or "",
        value=match["value"] or "",
        traits=tuple(_split(match["traits"] or "")),
        comment=comment,
    )


def parse_listing(text: str) -> list[Declaration]:
    return [parse_line(line) for line in text.splitlines() if line and not line.startswith("#")]
