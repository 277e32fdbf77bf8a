"""One C function's checked call, as C++."""

from __future__ import annotations

import re

from tools.generator.model import Form, Function, Library, Parameter
from tools.generator.naming import call_name, short_name, snake_case

_RETURNED = (Form.VALUE, Form.CONVERTED)
_REGIONS = (Form.EXTENT, Form.SCALAR)


class CheckedCall:
    def __init__(self, library: Library, function: Function) -> None:
        self.library = library
        self.function = function
        self.name = call_name(library, function)
        self.inputs = [p for p in function.parameters if not p.has_form(*_RETURNED)]
        self.outputs = [p for p in function.parameters if p.has_form(*_RETURNED)]
        self.regions = [p for p in function.parameters if p.has_form(*_REGIONS)]
        # An owner must not be destroyed behind its back, so destroy calls take raw handles only.
        destroys = any(function.symbol == handle.destroy for handle in library.handles.values())
        self.handles = [p for p in self.inputs if p.type in library.handles and not destroys]

    def declaration(self) -> str:
        lines = [f"/// {self.function.name}"]
        if len(self.outputs) > 1:
            fields = [f"  {_output_type(p)} {snake_case(p.name)};" for p in self.outputs]
            lines = [f"struct {self._value_type()} {{", *fields, "};", *lines]
        site = "CallSite site = CallSite::here()"
        lines.append(f"FERRULE_API {self._value_type()} {self.name}({self._signature(site)});")
        lines.append(f"FERRULE_API {self._result_type()} try_{self.name}({self._signature(site)});")
        return "\n".join(lines)

    def definition(self) -> str:
        signature = self._signature("CallSite site")
        forwarded = ", ".join(["backend", *(p.name for p in self.inputs), "site"])
        unwrap = "check" if self._value_type() == "void" else "value"
        return "\n".join(
            [
                f"{self._result_type()} try_{self.name}({signature}) {{",
                *(f"  {line}" for line in self._body()),
                "}",
                "",
                f"{self._value_type()} {self.name}({signature}) {{",
                f"  return try_{self.name}({forwarded}).{unwrap}();",
                "}",
            ]
        )

    def _value_type(self) -> str:
        if self.function.false_on:
            return "bool"
        if not self.function.returns_status:
            return self.function.returns
        if len(self.outputs) > 1:
            return short_name(self.library, self.function).replace("_v", "V") + "Result"
        return _output_type(self.outputs[0]) if self.outputs else "void"

    def _result_type(self) -> str:
        return "Status" if self._value_type() == "void" else f"Result<{self._value_type()}>"

    def _signature(self, site: str) -> str:
        inputs = [f"{self._input_type(p)} {p.name}" for p in self.inputs]
        return ", ".join(["Backend backend", *inputs, site])

    def _input_type(self, parameter: Parameter) -> str:
        if parameter in self.handles:
            return f"Handle<{parameter.type}>"
        element = parameter.pointee.removeprefix("const ")
        if parameter.has_form(Form.SCALAR):
            return f"const Scalar<{element}>&"
        if parameter.has_form(Form.EXTENT):
            return f"const Pointer<{parameter.pointee}>&"
        if parameter.has_form(Form.ARRAY):
            is_input = element != parameter.pointee
            return f"List<{element}>" if is_input else f"std::span<{element}>"
        return parameter.type

    def _body(self) -> list[str]:
        conditions = "\n      && ".join(["entry != nullptr", *self._checks()])
        shown = ", ".join(f'{{"{p.name}", describe(checker, {p.name})}}' for p in self.inputs)
        return [
            "Call checker(backend, site);",
            f"auto* const entry = checker.find(table::{self.function.symbol});",
            f"if ({conditions}) {{",
            *(f"  {line}" for line in self._invocation()),
            "}",
            f"return checker.failure({{{shown}}});",
        ]

    def _checks(self) -> list[str]:
        checks = [f'checker.accepts("{p.name}", {p.name})' for p in self.handles]
        for parameter in self.inputs:
            name, pointer = parameter.name, parameter.pointer
            if pointer and pointer.form == Form.ARRAY:
                length = pointer.detail
                checks.append(f'checker.accepts("{name}", {name}.size(), {length}, "{length}")')
            elif pointer and pointer.form in _REGIONS:
                is_rule = "(" in pointer.space
                space = _rule(pointer.space) if is_rule else f"MemoryKind::{pointer.space}"
                nullable = "true" if pointer.nullable else "false"
                need = (
                    f'{{{space}, {_rule(pointer.detail)}, {nullable}, "{_cited(pointer.detail)}"}}'
                )
                checks.append(f'checker.accepts("{name}", {name}, {need})')
        return checks

    def _invocation(self) -> list[str]:
        function = self.function
        call = f"entry({', '.join(map(self._c_argument, function.parameters))})"
        if function.returns == "void":
            return [f"{call};", "return {};"]
        if not function.returns_status:
            return [f"return {call};"]
        lines = [f"{_output_storage(p)} {p.name}{{}};" for p in self.outputs]
        lines.append(f"const {function.returns} outcome = {call};")
        if function.false_on:
            lines.append(f"if (outcome == {function.false_on}) return false;")
        success = [*self._effects(), f"return {self._returned()};"]
        lines += ["if (checker.succeeded(outcome)) {", *(f"  {line}" for line in success), "}"]
        return lines + [f"checker.explain({_explanation(rule)});" for rule in function.explanations]

    def _c_argument(self, parameter: Parameter) -> str:
        if parameter.has_form(Form.VALUE):
            return f"&{parameter.name}"
        if parameter.has_form(Form.CONVERTED):
            return f"{parameter.name}.raw()"
        if parameter.has_form(Form.ARRAY):
            return f"{parameter.name}.data()"
        is_wrapped = parameter in self.handles or parameter in self.regions
        return f"{parameter.name}.get()" if is_wrapped else parameter.name

    def _effects(self) -> list[str]:
        effects = [f"{_rule(effect)};" for effect in self.function.effects]
        in_use = [p.name for p in self.regions if p.pointer and p.pointer.space != "host"]
        if in_use:
            queues = [p.name for p in self.handles if self.library.handles[p.type].is_queue]
            stream = f"stream_of({queues[0]})" if queues else "nullptr"
            effects.append(f"mark_used({', '.join([stream, *in_use])});")
        return effects

    def _returned(self) -> str:
        if self.function.false_on:
            return "true"
        values = [p.name + (".value()" if p.has_form(Form.CONVERTED) else "") for p in self.outputs]
        if len(values) > 1:
            return f"{self._value_type()}{{{', '.join(values)}}}"
        return values[0] if values else "{}"


def _output_type(parameter: Parameter) -> str:
    pointer = parameter.pointer
    return pointer.detail if pointer and pointer.form == Form.CONVERTED else parameter.pointee


def _output_storage(parameter: Parameter) -> str:
    value = _output_type(parameter)
    return f"Conversion<{value}>" if parameter.has_form(Form.CONVERTED) else value


def _rule(expression: str) -> str:
    """Every rule takes the call first, through which it can ask the library about a descriptor."""
    return re.sub(r"(\w+)\(", r"rules::\1(checker, ", expression).replace(", )", ")")


def _cited(expression: str) -> str:
    """The parameters that a rule depends on, each once."""
    return " ".join(dict.fromkeys(re.findall(r"\b([A-Za-z_]\w*)\b(?!\()", expression)))


def _explanation(expression: str) -> str:
    """Explanations name the argument at fault, so they get names along with values."""
    rule, _, arguments = expression.partition("(")
    named = re.sub(r"\b([A-Za-z_]\w*)\b", r'Named{"\1", \1}', arguments)
    return f"explanations::{rule}(checker, {named}"
