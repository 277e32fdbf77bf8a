"""The C++ that reads a frame and makes its checked call."""

from __future__ import annotations

from tools.generator.model import Form, Library
from tools.generator.naming import call_name, snake_case
from tools.generator.source_text import guarded
from tools.java_bindings.calls.care import Care
from tools.java_bindings.calls.signature import Argument, Shape, Signature
from tools.java_bindings.text import NOTICE, block, paragraphs

_INCLUDES = ["allocations", "attributes", "copies", "frame", "handles", "streams"]


def _memory_use(argument: Argument) -> str:
    parameter = argument.parameter
    if parameter.has_form(Form.OPAQUE):
        return "opaque"
    if argument.type == "void*" and parameter.pointer and parameter.pointer.space == "host":
        return "written" if parameter.is_written else "values"
    if parameter.name in ("code", "image", "fatCubin"):
        return "image"
    return "written" if parameter.is_written else "read"


def _use(signature: Signature, handle: Argument) -> str:
    return f"Call::Use::{'change' if signature.changes(handle) else 'read'}"


def _reading(signature: Signature, argument: Argument) -> str:
    name, type_, shape = argument.name, argument.type, argument.shape
    if shape == Shape.CALLBACK:
        return f'QueuedCallback {name}(frame, "{name}");'
    if shape == Shape.ARRAY and argument.element == Shape.HANDLE and argument.parameter.is_written:
        return f'const HandlesOut {name}(frame, "{name}");'
    if shape == Shape.POINTER:
        return f'Memory& {name} = frame.memory("{name}", Memory::Use::{_memory_use(argument)});'
    if shape == Shape.HANDLE:
        null = "allowed" if signature.may_be_null(argument) else "refused"
        value = f'handle<{type_}>("{name}", {_use(signature, argument)}, Frame::Null::{null})'
    elif shape == Shape.VALUE:
        value = f"number<{type_}>()"
    elif shape == Shape.TEXT:
        value = f'text("{name}")'
    elif shape == Shape.STRUCT:
        whole = ".data()" if argument.is_nullable else "[0]"
        value = f'array<{type_}>("{name}"){whole}'
    else:
        lists = {Shape.TEXT: "texts", Shape.HANDLE: f"handles<{type_}>"}
        value = f'{lists.get(argument.element, f"array<{type_}>")}("{name}")'
    return f"const auto {name} = frame.{value};"


def _readings(signature: Signature) -> list[str]:
    return [_reading(signature, a) for a in signature.arguments + signature.fields if a.is_sent]


def _passing(signature: Signature, argument: Argument) -> str:
    name, parameter = argument.name, argument.parameter
    if argument.shape == Shape.ABSENT:
        return "nullptr"
    if argument.shape == Shape.CALLBACK:
        return f"{parameter.type}{{&QueuedCallback::run}}"
    if argument.shape == Shape.USER_DATA:
        return f"{signature.arguments[1].name}.user_data({signature.stream})"
    if argument.shape == Shape.HANDLE:
        is_wrapped = parameter.type in signature.library.handles and not signature.destroys
        return name if is_wrapped else f"{name}.get()"
    if argument.shape == Shape.ARRAY:
        if not parameter.is_written:
            return f"std::span<{argument.type} const>({name})"
        return f"{name}.raws<{argument.type}>()" if argument.element == Shape.HANDLE else name
    if argument.shape != Shape.POINTER:
        return name
    if parameter.has_form(Form.OPAQUE):
        address = f"{name}.address({str(argument.is_nullable).lower()})"
        return address if "*" in parameter.type else f"reinterpret_cast<CUdeviceptr>({address})"
    if parameter.has_form(Form.ARRAY):
        words = f"{name}.words()"
        return words if parameter.is_written else f"std::span<void* const>({words})"
    return f"{name}.whole()" if argument in signature.fields else f"{name}.argument()"


def _call(signature: Signature, replaced: dict[int, str]) -> str:
    names = [argument.name for argument in signature.arguments]
    passed = [
        replaced[place].format(*names) if place in replaced else _passing(signature, argument)
        for place, argument in enumerate(signature.arguments + signature.fields)
        if argument.parameter.is_passed
    ]
    name = call_name(signature.library, signature.function)
    arguments = ", ".join(["frame.backend()", *passed, "kJavaSite"])
    return f"{signature.library.name}::try_{name}({arguments})"


def _giving(signature: Signature, output: Argument) -> str:
    if output.shape == Shape.POINTER:
        return "frame.give_address(address_from(value));"
    if output.shape != Shape.HANDLE:
        return "frame.give(value);"
    return f"give_{'created' if signature.creates else 'lent'}(frame, value);"


def _results(signature: Signature, first: str) -> list[str]:
    function, outputs = signature.function, signature.outputs
    if function.false_on:
        return [f"if (!outcome.value()) frame.set_status({function.false_on});"]
    if not function.returns_status:
        return ["frame.give(outcome.value());"] * (function.returns != "void")
    lines = ["[[maybe_unused]] const auto all = outcome.value();"] * bool(outputs)
    for output in [] if signature.destroys else outputs:
        value = f"all.{snake_case(output.name)}" if len(outputs) > 1 else "all"
        giving = first if first and output is outputs[0] else _giving(signature, output)
        lines.append(f"{{ const auto& value = {value}; {giving} }}")
    return lines + [
        f"{a.name}.give(typeid({a.type}));"
        for a in signature.arguments
        if a.shape == Shape.ARRAY and a.element == Shape.HANDLE and a.parameter.is_written
    ]


def _body(signature: Signature) -> list[str]:
    care = signature.care
    names = [argument.name for argument in signature.arguments]
    memory = [a for a in signature.arguments + signature.fields if a.shape == Shape.POINTER]
    memory = [a for a in memory if a.is_sent and a.parameter.has_form(Form.EXTENT)]

    def code(template: str) -> str:
        return template.format(
            *names, stream=signature.stream, call=_call(signature, care.arguments)
        )

    lines = [*_readings(signature), "frame.lock();"]
    if signature.destroys:
        lines.append("if (destroys(frame)) return;")
    is_copy = signature.function.symbol.startswith(
        ("cudaMemcpy", "cuMemcpy", "cublasSet", "cublasGet")
    )
    if signature.stream and is_copy and memory:
        lines.append(f"require_no_java_memory_in_capture(frame, {signature.stream});")
    lines.append(code(care.before))
    if care.instead:
        return [*lines, code(care.instead)]
    is_runtimes = signature.library.name in ("cudart", "driver")
    overwritten = [a.name for a in memory if a.parameter.is_written and (is_runtimes or is_copy)]
    return [
        *lines,
        f"const auto outcome = {_call(signature, {})};",
        "if (!frame.succeeded(outcome)) return;",
        *(f"forget_addresses({name});" for name in overwritten),
        *_results(signature, code(care.give)),
        code(care.after),
    ]


def _is_plain(signature: Signature) -> bool:
    """Whether a PlainFrame can serve it: a descriptor, then numbers in and out."""
    sent = [a for a in signature.arguments + signature.fields if a.is_sent]
    others = [
        a.element if a.shape == Shape.ARRAY else a.shape for a in sent[1:] + signature.outputs
    ]
    return (
        "Descriptor" in signature.function.name
        and [a.shape for a in sent[:1]] == [Shape.HANDLE]
        and set(others) <= {Shape.VALUE}
        and signature.care == Care()
        and not signature.destroys
    )


def _plain_function(signature: Signature) -> list[str]:
    handle = signature.arguments[0]
    lines = [
        f"if (!frame.holds(typeid({handle.type}), {_use(signature, handle)})) return false;",
        f"const auto {handle.name} = frame.handle<{handle.type}>();",
        *_readings(signature)[1:],
        f"const auto outcome = {_call(signature, {})};",
        "if (!frame.succeeded(outcome)) return true;",
        *_results(signature, ""),
        "return true;",
    ]
    return block(f"bool run_plain_{signature.function.symbol}(PlainFrame& frame)", lines)


def _function(signature: Signature) -> list[str]:
    lines = block(
        f"void run_{signature.function.symbol}(Frame& frame)", filter(None, _body(signature))
    )
    if _is_plain(signature):
        lines += _plain_function(signature)
    return [guarded(signature.function.requires, "\n".join(lines))]


def _row(signature: Signature) -> str:
    function = signature.function
    plain = f", run_plain_{function.symbol}" * _is_plain(signature)
    row = f'{{"{function.name}", run_{function.symbol}{plain}}},'
    if not function.requires:
        return row
    return f'#if {function.requires}\n{row}\n#else\n{{"{function.name}", nullptr}},\n#endif'


def library_source(library: Library, signatures: list[Signature]) -> str:
    table = block("static constexpr CheckedCall kCalls[] =", map(_row, signatures), "};")
    parts = [
        [NOTICE],
        ["#include <ferrule/ferrule.h>"],
        [f'#include "jni/calls/{name}.h"' for name in _INCLUDES],
        ['#include "runtime/internal/copy_rules.h"'],
        ["namespace ferrule::jni {", "namespace {"],
        ["using detail::Access;", "using detail::address_from;"],
        *map(_function, signatures),
        ["}  // namespace"],
        block(f"std::span<const CheckedCall> {library.name}_calls()", [*table, "return kCalls;"]),
        ["}  // namespace ferrule::jni", ""],
    ]
    return "\n".join(paragraphs(parts))


def index_source(libraries: list[Library]) -> str:
    functions = [f"{library.name}_calls" for library in libraries]
    body = [
        f"static constexpr std::array kAll{{{', '.join(functions)}}};",
        "return kAll[library]();",
    ]
    parts = [
        [NOTICE],
        ['#include "jni/calls/frame.h"'],
        ["namespace ferrule::jni {"],
        [f"std::span<const CheckedCall> {function}();" for function in functions],
        block("std::span<const CheckedCall> checked_calls(int library)", body),
        ["}  // namespace ferrule::jni", ""],
    ]
    return "\n".join(paragraphs(parts))
