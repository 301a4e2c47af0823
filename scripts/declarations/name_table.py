"""Prints the table of names in docs/cupy.md, from the headers and the package."""

import importlib

import kernlink as kl
from headers import read_declarations
from operations import operations_of, python_name

DECLARATIONS = read_declarations()
OPERATIONS = [each for each in operations_of(DECLARATIONS) if "." not in each.name]
# Each row's headers, and its modules of Python, whose names start with an underscore.
ROWS = {
    "making arrays": "create matrices _index_syntax",
    "copies and types": "copies _types",
    "views": "views _overlap",
    "joining and padding": "arrange",
    "indexing": "indexing",
    "order and sets": "sorting",
    "element-wise, with options": "math",
    "reductions": "reduce nan",
    "statistics": "statistics",
    "signals and polynomials": "signals polynomials",
    "products": "products",
    "calling your function": "_callbacks",
    "files and printing": "_files",
    "from CuPy": "_array_api _cupy_kernels",
}


def names_in(source: str) -> list[str]:
    if source.startswith("_"):
        return list(importlib.import_module(f"kernlink.{source}").__all__)
    declared = {python_name(each.name) for each in DECLARATIONS.functions if each.header == source}
    return [each.name for each in OPERATIONS if python_name(each.function.name) in declared]


rows = {
    title: [name for source in sources.split() for name in names_in(source)]
    for title, sources in ROWS.items()
}
rows["ufuncs"] = [name for name, each in vars(kl).items() if isinstance(each, kl.ufunc)]
listed = {name for names in rows.values() for name in names}
rows["others"] = [name for name in names_in("detail/numpy_forms") if name not in listed]
for title, owner in {
    "a ufunc's methods": kl.ufunc,
    "an array's members": kl.Array,
    "`linalg`": kl.linalg,
    "`fft`": kl.fft,
    "`random`": kl.random,
    "`cuda`": kl.cuda,
}.items():
    rows[title] = [name for name in getattr(owner, "__all__", dir(owner)) if not name.startswith("_")]

print("| kind | names |\n|---|---|")
for title, names in rows.items():
    print(f"| {title} | {' '.join(f'`{name}`' for name in sorted(names))} |")
