"""What an API description says, once it has been read."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum


class Form(Enum):
    """How a pointer parameter reaches the checked call."""

    VALUE = "value"  # One output, returned.
    CONVERTED = "converted"  # One output, returned as a struct of ours.
    ARRAY = "array"  # A host span.
    EXTENT = "extent"  # A region, whose size a rule gives.
    SCALAR = "scalar"  # Such a region, or a number.
    OPAQUE = "opaque"  # An address that the library does not read through.


@dataclass(frozen=True)
class Pointer:
    space: str  # "host", "device", or a call of the rule that decides.
    direction: str  # "in", "out" or "inout".
    nullable: bool
    form: Form
    detail: str  # The length, the rule or the struct that goes with the form.


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    pointer: Pointer | None = None

    @property
    def pointee(self) -> str:
        return self.type[:-1]

    def has_form(self, *forms: Form) -> bool:
        return self.pointer is not None and self.pointer.form in forms


@dataclass
class Function:
    symbol: str  # As exported by CUDA 13's library: cublasSgemm_v2.
    returns: str
    returns_status: bool = True  # False where what it returns is a value, even of the status type.
    since: str = ""
    cuda12_symbol: str = ""  # Set where CUDA 12 exports it under another name.
    false_on: str = ""  # A status that answers "no" and is not a failure.
    parameters: list[Parameter] = field(default_factory=list)
    explanations: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """As NVIDIA's manual has it: cublasSgemm."""
        return re.sub(r"_v2(?=(_64)?$)", "", self.symbol)


@dataclass
class Handle:
    type: str
    create: str = ""  # Both are empty for a handle of another library.
    destroy: str = ""
    is_queue: bool = False  # Work given to it runs in the order of one stream.


@dataclass
class Enumeration:
    type: str
    names: list[str] = field(default_factory=list)


@dataclass
class Library:
    name: str
    prefix: str = ""
    status: str = ""
    header: str = ""
    since: str = ""
    handles: dict[str, Handle] = field(default_factory=dict)
    enumerations: list[Enumeration] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
