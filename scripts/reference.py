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
# Their members are NumPy's, or are described elsewhere.
NOT_OPENED = ("exceptions", "ndarray", "testing", "typing")


def parameters_of(value: Any) -> str:
    """Without their types, and nothing for what cannot be called."""
    if isinstance(value, kl.ufunc):
        return "(a)" if value.nin == 1 else "(a, b)"
    if signatures := getattr(value, "__nb_signature__", None):
        line = re.sub(r"\\(\d+)", lambda found: repr(signatures[0][2][int(found[1])]), signatures[0][0])
    elif text := getattr(value, "__text_signature__", None):
        line = f"def f{text.replace('$', '')}"
    elif inspect.isfunction(value):
        line = re.sub(r"<class '(\w+)'>", r"\1", f"def f{inspect.signature(value)}")
    else:
        return ""
    (function,) = ast.parse(line + ": ...").body
    assert isinstance(function, ast.FunctionDef)
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return "(" + re.sub(r"^self(, /)?(, )?", "", ast.unparse(function.args)) + ")"


def is_numpys(value: Any) -> bool:
    return str(getattr(value, "__module__", getattr(value, "__name__", ""))).startswith("numpy")


def row_of(name: str, value: Any) -> str:
    if is_numpys(value):
        return f"| `{name}` | NumPy's own. |"
    if (own_name := getattr(value, "__name__", name)) != name and not inspect.ismodule(value):
        return f"| `{name}` | Another name for `{own_name}`. |"
    if value is kl.ufunc:
        return f"| `{name}` | The class of the element-wise functions. |"
    signatures = getattr(value, "__nb_signature__", None)
    prose = (signatures[0][1] if signatures else inspect.getdoc(value)) or ""
    summary = " ".join(prose.split("\n\n")[0].split()).replace("|", "\\|")
    call = parameters_of(vars(value).get("__init__") if inspect.isclass(value) else value)
    return f"| `{name}{call}` | {summary} |"


def section_of(title: str, owner: ModuleType | type) -> list[str]:
    names = [name for name in getattr(owner, "__all__", None) or vars(owner) if not name.startswith("_")]
    if title == "RandomState":
        names = [name for name in names if not hasattr(kl.random.Generator, name) or name == "seed"]
    if title == "random":
        # Its other functions are the methods of these.
        names = ["Generator", "RandomState", "default_rng"]
    members = {name: getattr(owner, name) for name in sorted(names)}
    described = {
        name: value
        for name, value in members.items()
        if name in NOT_OPENED
        or not isinstance(value, kl.DType | ModuleType | str | bytes | int | float | tuple | None)
    }
    rows = [row_of(name, value) for name, value in described.items()]
    lines = ["", f"## `{title}`", "", "| name | meaning |", "|---|---|", *rows] if rows else []
    for name, value in members.items():
        has_members = inspect.ismodule(value) or (inspect.isclass(value) and inspect.ismodule(owner))
        if has_members and name not in NOT_OPENED and not is_numpys(value):
            lines += section_of(f"cuda.{name}" if title == "cuda" else name, value)
    return lines


print("\n".join([HEAD, *section_of("kernlink", kl)]))
