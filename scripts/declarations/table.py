"""Writes the C++ table of operations, which kernlink/detail/operations.hpp describes."""

import json
import re
from dataclasses import replace

from headers import Declarations, Function
from operations import Formal, Operation, options_of, word_of

_SORT_KINDS = "stable quicksort mergesort heapsort introselect sort table"


def takes_of(formal: Formal, operation: Operation) -> str:
    """One of `Takes`."""
    kind = re.sub(r"^std::optional<(.*)>$", r"\1", formal.type)
    if formal.is_spread:
        kind = kind.removeprefix("std::vector<").removesuffix(">")
    first_array = next((each for each in operation.formals if each.type == "Array"), None)
    if formal.name == "out" or (operation.has("writes") and formal is first_array):
        return "target"
    if formal.is_common:
        return "setting"
    if re.search(r"\b(Value|Pick|Blocks)\b", kind):
        return "nested"
    if kind.startswith("std::variant") and re.search(r"\b(Array|Operand)\b", kind):
        return "anything"
    plain = {"Array": "data", "Operand": "operand", "DType": "type", "Device": "device"}
    lists = {"std::vector<Array>": "arrays", "std::vector<Operand>": "operands"}
    return (plain | lists).get(kind, "setting")


def gives_of(operation: Operation) -> str:
    """One of `Gives`."""
    if operation.function.owner:
        return "drawn_array"
    if operation.has("loads"):
        return "loaded_array"
    takes = {takes_of(formal, operation) for formal in operation.formals}
    return "new_array" if operation.has("makes") or takes <= {"setting", "type", "device"} else "host_data"


def parameters_of(operation: Operation, annotations: list[str] | None = None) -> str:
    """As a Python function would declare them."""
    # An optional parameter's other name is one more keyword.
    entries = list(enumerate(operation.formals))
    entries += [
        (at, replace(each, name=each.other_name, default="None", is_keyword_only=True))
        for at, each in entries
        if each.other_name and each.default
    ]
    parts: list[str] = []
    for position, formal in entries:
        if formal.is_keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        part = "*" * formal.is_spread + formal.name
        if annotations and annotations[position]:
            is_nullable = formal.default != "None" or annotations[position].endswith("None")
            part += f": {annotations[position]}{'' if is_nullable else ' | None'}"
        if formal.default is not None and not formal.is_spread:
            part += f" = {formal.default}" if annotations else f"={formal.default}"
        parts.append(part)
    return ", ".join(parts)


def description_of(operation: Operation, declarations: Declarations) -> str:
    """The function's comment, and then a line for each option that has one, or that is one of some words."""
    lines = []
    for formal in operation.formals:
        words = [repr(word_of(each)) for each in declarations.enumerations.get(formal.type, [])]
        choices = f"One of {', '.join(words)}." if words else ""
        if formal.prose or choices:
            lines.append(f"{formal.name}: {formal.prose} {choices}".replace("  ", " ").strip())
    return "\n\n".join(filter(None, [operation.function.comment.prose, "\n".join(lines)]))


def _call_of(operation: Operation, function: Function, declarations: Declarations) -> list[str]:
    """The statements that read the arguments of one overload, call it, and return the result."""
    lines = []
    for parameter in function.parameters:
        name, position = f"{parameter.name.rstrip('_')}_given", operation.position_of(parameter.name)
        if struct_name := options_of(parameter, function, declarations):
            lines.append(f"{struct_name} {name};")
            for each in declarations.structs[struct_name].fields:
                if (place := operation.position_of(each.name)) is not None:
                    lines.append(f"given.read({place}, {name}.{each.name});")
                if each.name == "size" and (out := operation.position_of("out")) is not None:
                    lines.append(f"given.read_size_of({out}, {name}.size);")
            continue
        assert position is not None
        formal = operation.formals[position]
        default = "{}" if formal.is_spread else parameter.default
        if default is None and formal.default not in (None, "None"):
            default = formal.default
        if default is None:
            lines.append(f"const auto {name} = given.get<{parameter.type}>({position});")
        else:
            lines += [f"{parameter.type} {name} = {default};", f"given.read({position}, {name});"]
    common = {formal.name: position for position, formal in enumerate(operation.formals) if formal.is_common}
    if "kind" in common:
        lines.append(f'given.require_choice({common["kind"]}, "{_SORT_KINDS}");')

    callee = f"given.get<{function.owner}>(0)." if function.owner else f"::{'::'.join(function.scope)}::"
    arguments = ", ".join(f"{each.name.rstrip('_')}_given" for each in function.parameters)
    call = f"{callee}{function.name}({arguments})"
    if function.result == "void":
        return [*lines, f"{call};", "return {};"]
    result = f"::kernlink::detail::value_of({call}{', false' * operation.has('list')})"
    if "order" in common:
        result = f"given.ordered({common['order']}, {result})"
    if "out" in common:
        result = f"given.written({common['out']}, {result})"
    return [*lines, f"return {result};"]


def _test_for(function: Function, operation: Operation) -> str:
    """Whether an overload's arguments are all there, and a texture where it takes one."""
    tests = []
    for each in function.parameters:
        if each.default is None:
            question = "holds<Texture>" if each.type == "Texture" else "has"
            tests.append(f"given.{question}({operation.position_of(each.name)})")
    return " && ".join(tests)


def _formal_of(formal: Formal, operation: Operation) -> str:
    is_required = json.dumps(formal.default is None and not formal.is_spread)
    return f'{{"{formal.name}", Takes::{takes_of(formal, operation)}, {is_required}, "{formal.other_name}"}}'


def _runner_of(operation: Operation, name: str, declarations: Declarations) -> str:
    """The first overload that fits is called. One for a texture is tried before the others."""
    body = []
    overloads = sorted(operation.overloads, key=lambda each: each.parameters[0].type != "Texture")
    for function in overloads:
        lines = _call_of(operation, function, declarations)
        if function is not overloads[-1]:
            lines = [f"if ({_test_for(function, operation)}) {{", *lines, "}"]
        body += lines
    formals = ", ".join(_formal_of(each, operation) for each in operation.formals)
    return (
        f"namespace {'::'.join(operation.function.scope)} {{\n"
        f"static ::kernlink::detail::Value run_{name}(const ::kernlink::detail::Arguments& given) {{\n  "
        + "\n  ".join(body)
        + f"\n}}\n}}\nnamespace kernlink::detail {{\nstatic constexpr Formal formals_{name}[]{{{formals}}};\n"
        f"static_assert(std::size(formals_{name}) <= max_formals);\n}}"
    )


def _converters_of(declarations: Declarations) -> list[str]:
    """The words of each enumeration, and `value_of` for each struct of results."""
    lines = []
    for name, enumerators in declarations.enumerations.items():
        words = ", ".join(json.dumps(word_of(each)) for each in enumerators)
        lines.append(
            f"template <> std::span<const std::string_view> words_of<::{name}>() {{\n"
            f"  static constexpr std::string_view words[]{{{words}}};\n  return words;\n}}"
        )
    for name, struct in declarations.structs.items():
        if not struct.fields or struct.fields[0].type != "Array":
            continue
        names = struct.comment.words("fields") or [each.name for each in struct.fields]
        # A count among results is an array too.
        items = [
            f"full({{}}, all.{each.name})" if "int" in each.type else f"all.{each.name}"
            for each in struct.fields
        ]
        lines.append(
            f"inline Value value_of(const ::{name}& all) {{\n"
            f"  static constexpr std::string_view names[]{{{', '.join(map(json.dumps, names))}}};\n"
            f"  return List{{{{{', '.join(f'value_of({item})' for item in items)}}}, names}};\n}}"
        )
    lines.append(
        "template <class... Kinds> static Value value_of(const std::variant<Kinds...>& any) {\n"
        "  return std::visit([](const auto& each) { return value_of(each); }, any);\n}"
    )
    return lines


def table_of(operations: list[Operation], declarations: Declarations) -> str:
    runners: dict[int, str] = {}
    definitions, rows = [], []
    for operation in operations:
        if id(operation.function) not in runners:
            runners[id(operation.function)] = operation.name.replace(".", "_")
            definitions.append(_runner_of(operation, runners[id(operation.function)], declarations))
        name = runners[id(operation.function)]
        texts = [operation.name, parameters_of(operation), description_of(operation, declarations)]
        positional = sum(not formal.is_keyword_only for formal in operation.formals)
        spreads = any(formal.is_spread for formal in operation.formals)
        rows.append(
            f"  {{{', '.join(map(json.dumps, texts))}, formals_{name}, {positional}, {json.dumps(spreads)}, "
            f"Gives::{gives_of(operation)}, ::{'::'.join(operation.function.scope)}::run_{name}}},"
        )
    return "\n".join(
        [
            '// Written by scripts/declarations.\n#include "ops/arguments.hpp"\nnamespace kernlink::detail {',
            *_converters_of(declarations),
            "}",
            *definitions,
            "namespace kernlink::detail {\nstatic constexpr Operation table[]{",
            *rows,
            "};\nstd::span<const Operation> operations() { return table; }\n}\n",
        ]
    )
