"""Writes the operations' type stubs, as the patterns that nanobind's generator of stubs takes."""

import re
import textwrap

from headers import Declarations, split_commas
from operations import Formal, Operation, word_of, written_out
from table import description_of, gives_of, parameters_of, takes_of

_ARRAY = "kernlink._core.Array"
_TYPES = {
    "bool": "bool",
    "int": "typing.SupportsIndex",
    "std::int64_t": "typing.SupportsIndex",
    "double": "typing.SupportsFloat",
    "std::string": "str",
    "std::string_view": "str",
    "Array": "kernlink._typing.Data",
    "Operand": "kernlink._typing.Data",
    "Scalar": "kernlink._typing.Number",
    "DType": "kernlink._typing.TypeLike",
    "Device": "kernlink._typing.DeviceLike",
    "Axes": "kernlink._typing.Integers | None",
    "Shape": "kernlink._typing.Integers",
    "std::vector<int>": "kernlink._typing.Integers",
    "std::vector<Array>": "collections.abc.Sequence[kernlink._typing.Data] | kernlink._core.Array",
    "Padding": "kernlink._typing.Padding",
    "kernlink::image::PerAxis": "kernlink._typing.Numbers",
    "kernlink::image::FilterAxes": "kernlink._typing.Integers | str",
    "kernlink::sparse::CsrArray": "kernlink._core.CsrArray | kernlink._typing.ScipySparse",
    "Texture": "kernlink._core.Texture",
}
_RESULTS = {
    "void": "None",
    "bool": "bool",
    "int": "int",
    "std::int64_t": "int",
    "Shape": "tuple[int, ...]",
    "DType": "kernlink._core.DType",
    "Table": "kernlink._results.Table",
}


def _annotation_of(kind: str, declarations: Declarations) -> str:
    if kind in declarations.enumerations:
        return f"typing.Literal[{', '.join(repr(word_of(each)) for each in declarations.enumerations[kind])}]"
    if found := re.fullmatch(r"std::(?:optional|variant)<(.*)>", kind):
        return " | ".join(_annotation_of(each, declarations) for each in split_commas(found[1]))
    return _TYPES.get(kind, "typing.Any")


def _formal_annotation(formal: Formal, declarations: Declarations) -> str:
    kind = formal.type.removeprefix("std::vector<").removesuffix(">") if formal.is_spread else formal.type
    annotation = _annotation_of(kind, declarations)
    takes_none = kind.startswith("std::optional") or formal.name == "norm"
    return f"{annotation} | None" if takes_none and not annotation.endswith("None") else annotation


def _signatures_of(operation: Operation, declarations: Declarations) -> list[str]:
    """An operation gives an Array if it is given one, so most have two signatures."""
    annotations = [_formal_annotation(formal, declarations) for formal in operation.formals]
    result = written_out(operation.function.result, operation.function.scope, declarations)
    on_device = {"Array": _ARRAY, "std::pair<Array, Array>": f"tuple[{_ARRAY}, {_ARRAY}]"}.get(result)
    if result == "std::vector<Array>":
        on_device = f"list[{_ARRAY}]" if operation.has("list") else f"tuple[{_ARRAY}, ...]"
    if result == "std::variant<Array, kernlink::sparse::CsrArray>":
        on_device = None
    name = operation.name.rpartition(".")[2]

    def signature(types: list[str], returned: str) -> str:
        return f"def {name}({parameters_of(operation, types)}) -> {returned}:"

    if operation.name.startswith(("Array.", "random.Generator.")):
        return [
            re.sub(
                r"\(\w+",
                "(self",
                signature(["", *annotations[1:]], on_device or _RESULTS.get(result, "typing.Any")),
                count=1,
            )
        ]
    takes = [takes_of(formal, operation) for formal in operation.formals]
    subject = next((at for at, each in enumerate(takes) if each in ("data", "operand", "arrays")), None)
    if on_device is None or gives_of(operation) != "host_data":
        return [signature(annotations, on_device or _RESULTS.get(result, "typing.Any"))]
    if subject is None or operation.formals[subject].default is not None:
        return [signature(annotations, "typing.Any")]
    narrow = list(annotations)
    narrow[subject] = f"collections.abc.Sequence[{_ARRAY}]" if takes[subject] == "arrays" else _ARRAY
    return [
        f"@typing.overload\n{each}"
        for each in (signature(narrow, on_device), signature(annotations, "typing.Any"))
    ]


def patterns_of(operations: list[Operation], declarations: Declarations) -> str:
    patterns = []
    for operation in operations:
        area, _, name = operation.name.rpartition(".")
        owner = {"": "_core", "Array": "_core.Array", "random.Generator": "_core.Generator"}.get(area, area)
        description = textwrap.indent(f'"""{description_of(operation, declarations)}"""', "    ")
        stub = "\n".join(f"{each}\n{description}" for each in _signatures_of(operation, declarations))
        patterns.append(f"^{re.escape(f'kernlink.{owner}.{name}')}$:\n{textwrap.indent(stub, '    ')}\n")
    return "\n".join(patterns)
