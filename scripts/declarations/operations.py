"""Turns declarations into operations as Python calls them: names, and parameters in NumPy's order."""

import re
from dataclasses import dataclass, field, replace

from headers import Declarations, Function, Variable, split_commas

# NumPy's parameters that a directive may name though the C++ function lacks them, with type and default.
# `out` and `order` are served alike for all operations. The others change nothing here.
COMMON = {
    "out": ("Array", "None"),
    "order": ("std::string", "None"),
    "kind": ("std::string", "None"),
    "like": ("Value", "None"),
    "optimize": ("Value", "False"),
    "assume_unique": ("bool", "False"),
    "hermitian": ("bool", "False"),
    "overwrite_input": ("bool", "False"),
    "subok": ("bool", "False"),
    "writeable": ("bool", "False"),
    "shuffle": ("bool", "True"),
    "sorted": ("bool", "True"),
    "stable": ("bool", "True"),
    "check_valid": ("std::string", "'raise'"),
    "method": ("std::string", "'eigh'"),
    "tol": ("double", "1e-08"),
}


@dataclass
class Formal:
    name: str
    # With its aliases written out, and its own names qualified.
    type: str
    # As Python writes it. None if it is required.
    default: str | None
    prose: str = ""
    other_name: str = ""
    is_keyword_only: bool = False
    is_spread: bool = False
    # Whether it is one of COMMON.
    is_common: bool = False


@dataclass
class Operation:
    name: str
    # The function's overloads, of which the first has every parameter.
    overloads: list[Function]
    formals: list[Formal] = field(default_factory=list)

    @property
    def function(self) -> Function:
        return self.overloads[0]

    def has(self, directive: str) -> bool:
        return directive in self.function.comment.directives

    def position_of(self, variable: str) -> int | None:
        names = [formal.name for formal in self.formals]
        return names.index(python_name(variable)) if python_name(variable) in names else None


def python_name(name: str) -> str:
    """A name loses the underscore that keeps it from being a keyword of C++, unless NumPy's has one too."""
    return name if name in ("ix_", "from_") else name.rstrip("_")


def word_of(enumerator: str) -> str:
    return "auto" if enumerator == "automatic" else enumerator.rstrip("_")


def written_out(kind: str, scope: tuple[str, ...], declarations: Declarations) -> str:
    def replace_name(found: re.Match[str]) -> str:
        name = declarations.qualified(found[0], scope)
        alias = declarations.aliases.get(name)
        return written_out(alias, tuple(name.split("::")[:-1]), declarations) if alias else name

    return re.sub(r"[A-Za-z_][\w:]*", replace_name, kind)


def options_of(parameter: Variable, function: Function, declarations: Declarations) -> str | None:
    """The qualified name of a parameter's struct of options, if it is one."""
    is_options = parameter.type.endswith(("Options", "Flags"))
    return declarations.qualified(parameter.type, function.scope) if is_options else None


def _python_default(default: str | None) -> str | None:
    if default is None:
        return None
    if default in ("{}", "Precision::automatic", "{0, 0, 0}"):
        return "None"
    if default.startswith("{"):
        items = [str(_python_default(item)) for item in split_commas(default[1:-1])]
        return items[0] if len(items) == 1 else f"({', '.join(items)})"
    if "::" in default:
        return repr(word_of(default.rpartition("::")[2]))
    return {"true": "True", "false": "False"}.get(default, default.replace('"', "'"))


def _formals_of(function: Function, declarations: Declarations) -> list[Formal]:
    """The function's own directive comes first, then its other parameters, then each struct's directive."""
    known: dict[str, Formal] = {}
    entries = split_commas(function.comment.directives.get("python", ""))
    left_out = set(function.comment.words("without"))
    wanted = set(entries)

    def learn(variable: Variable, scope: tuple[str, ...]) -> str:
        name, kind = python_name(variable.name), written_out(variable.type, scope, declarations)
        known[name] = Formal(name, kind, _python_default(variable.default), variable.prose)
        return name

    for parameter in function.parameters:
        if (struct_name := options_of(parameter, function, declarations)) is None:
            entries.append(learn(parameter, function.scope))
            continue
        struct = declarations.structs[struct_name]
        names = [learn(each, tuple(struct_name.split("::")[:-1])) for each in struct.fields]
        left_out |= set(struct.comment.words("without")) - wanted
        order = struct.comment.directives.get("python")
        entries += names if order is None else [*split_commas(order), "*", *names]

    formals: dict[str, Formal] = {}
    is_keyword_only = False
    for entry in entries:
        names_text, _, default = entry.lstrip("*").partition("=")
        name, _, other_name = names_text.partition("|")
        if name and name not in formals and name not in left_out:
            formal = known.get(name) or Formal(name, *COMMON[name], is_common=True)
            formals[name] = replace(
                formal,
                default=default or formal.default,
                other_name=other_name,
                is_keyword_only=is_keyword_only,
                is_spread=entry.startswith("*"),
            )
        is_keyword_only = is_keyword_only or entry.startswith("*")
    owner = [Formal("self", f"kernlink::random::{function.owner}", None)] if function.owner else []
    return owner + list(formals.values())


def _name_of(function: Function) -> str:
    areas = [each for each in function.scope if each not in ("kernlink", "detail", "forms")]
    name = python_name(function.name)
    return ".".join([*areas, *filter(None, [function.owner]), name]).replace("methods.", "Array.")


def operations_of(declarations: Declarations) -> list[Operation]:
    """In the order of their names. A form takes the place of the functions of its name."""
    by_name: dict[str, list[Function]] = {}
    for function in declarations.functions:
        overloads = by_name.setdefault(_name_of(function), [])
        if "forms" in function.scope:
            overloads.clear()
        overloads.append(function)

    operations = {}
    for name, overloads in by_name.items():
        operation = Operation(name, overloads)
        if operation.has("native") or "operator" in name:
            continue
        operation.formals = _formals_of(operation.function, declarations)
        for formal in operation.formals:
            takers = [each for each in overloads if formal.name in [own.name for own in each.parameters]]
            if takers and len(takers) < len(overloads):
                formal.default = "None"
            if any(
                own.type == "Texture" and own.name == formal.name
                for each in takers
                for own in each.parameters
            ):
                formal.type = f"std::variant<{formal.type}, Texture>"
        area = name[: name.rfind(".") + 1]
        others = [each if "." in each else area + each for each in operation.function.comment.words("also")]
        for each in [name, *others, *([f"Array.{name}"] if operation.has("method") else [])]:
            operations[each] = replace(operation, name=each)
    return [operations[name] for name in sorted(operations)]
