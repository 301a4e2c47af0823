"""`Kernel.tune`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._errors import ArgumentError
from ._records import Tuning, Variant

if TYPE_CHECKING:
    from ._core import Kernel


def _choices(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def tune(
    kernel: Kernel,
    *arguments: Any,
    block: Any = None,
    defines: Mapping[str, Any] | None = None,
    threads: Any = None,
    grid: Any = None,
    shared: Any = 0,
    **options: Any,
) -> Tuning:
    if unknown := options.keys() - {"tolerance", "device", "check"}:
        raise ArgumentError(f"tune has no option `{min(unknown)}`")
    if defines is not None and not isinstance(defines, Mapping):
        raise ArgumentError(f"tune: defines maps each macro to a list of values, but is {defines!r}")
    if isinstance(block, tuple) and len(block) <= 3 and all(isinstance(size, int) for size in block):
        raise ArgumentError(
            f"tune: block={block} could be one block or several; give a list, as [{block}] or {list(block)}"
        )
    blocks = [] if block is None or callable(block) else _choices(block)
    if not blocks and block is not None and not callable(block):
        raise ArgumentError("tune: `block` has no values to try")
    if len(blocks) > 1 and grid is not None and not callable(grid):
        raise ArgumentError(
            "tune: with a fixed `grid`, each block would run another number of threads; give `threads`"
        )
    # This is the order in which the library tries them.
    macros = {name: _choices(values) for name, values in sorted((defines or {}).items())}
    choices = itertools.product(*macros.values(), blocks or [None])
    tried: list[dict[str, Any]] = []

    def sizes() -> tuple[Any, ...]:
        *values, chosen = next(choices)
        tried.append(dict(zip(macros, values, strict=True)))
        known = tried[-1] | {"block": block(dict(tried[-1])) if callable(block) else chosen}
        return tuple(
            size(known) if callable(size) else size for size in (threads, grid, known["block"], shared)
        )

    found = kernel._tune(*arguments, blocks=blocks, defines=macros, sizes=sizes, **options)
    return Tuning(
        tuple(
            Variant(size[0] if size and len(size) == 1 else size, values, timing, failure or None, tuned)
            for values, (tuned, size, timing, failure) in zip(tried, found, strict=True)
        )
    )
