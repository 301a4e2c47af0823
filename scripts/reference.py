"""Prints docs/reference.md from the package's own signatures and docstrings."""

import ast
import inspect
import re
from types import ModuleType
from typing import Any

import kernlink as kl

HEAD = """# Reference

Every public name of the Python package, with the first paragraph of its `help()`. C++ has the same names,
less NumPy's synonyms, in `namespace kernlink`, with a struct of options for the keywords;
[its headers](../include/kernlink) say what each call throws, and [MPI](mpi.md) has its own page.
`scripts/reference.py` writes this one."""


def parameters_of(value: Any) -> str:
    """Without their types, and nothing for what cannot be called."""
    if signatures := getattr(value, "__nb_signature__", None):
        line = re.sub(r"\\(\d+)", lambda found: repr(signatures[0][2][int(found[1])]), signatures[0][0])
    elif inspect.isfunction(value):
        line = f"def f{inspect.signature(value)}"
    else:
        return ""
    (function,) = ast.parse(line + ": ...").body
    assert isinstance(function, ast.FunctionDef)
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return "(" + re.sub(r"^self(, /)?(, )?", "", ast.unparse(function.args)) + ")"


def row_of(name: str, value: Any) -> str:
    signatures = getattr(value, "__nb_signature__", None)
    prose = (signatures[0][1] if signatures else inspect.getdoc(value)) or ""
    summary = " ".join(prose.split("\n\n")[0].split()).replace("|", "\\|")
    call = parameters_of(vars(value).get("__init__") if inspect.isclass(value) else value)
    return f"| `{name}{call}` | {summary} |"


def section_of(title: str, owner: ModuleType | type) -> list[str]:
    names = getattr(owner, "__all__", None) or vars(owner)
    members = {
        name: inspect.getattr_static(owner, name) for name in sorted(names) if not name.startswith("_")
    }
    described = {
        name: value
        for name, value in members.items()
        if not isinstance(value, kl.DType | ModuleType | str | bytes | int | tuple | None)
    }
    rows = [row_of(name, value) for name, value in described.items()]
    lines = ["", f"## `{title}`", "", "| name | meaning |", "|---|---|", *rows] if rows else []
    for name, value in members.items():
        if inspect.ismodule(value) or (inspect.isclass(value) and inspect.ismodule(owner)):
            lines += section_of(name, value)
    return lines


print("\n".join([HEAD, *section_of("kernlink", kl)]))
