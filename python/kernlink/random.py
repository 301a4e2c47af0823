"""Counter-based random numbers, which fuse into expressions and are the same on every device.

Beside `default_rng`, it has NumPy's older functions, such as `seed`, `rand` and `randint`, which share
one stream.
"""

from ._core import Generator as Generator
from ._core import _default_rng

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
del TYPE_CHECKING


def default_rng(seed: "Any" = None) -> Generator:
    """A generator whose stream is the same on every device. With no seed, the system gives one.

    A seed is an integer from 0 up, a list of them, NumPy's `SeedSequence` or `PCG64`, or a generator,
    which is returned.
    """
    if isinstance(seed, Generator):
        return seed
    if seed is None or (type(seed) is int and 0 <= seed < 2**64):
        return _default_rng(seed)
    from ._random_state import seed_of

    return _default_rng(seed_of(seed))


def __dir__() -> list[str]:
    from ._random_state import RandomState

    return sorted(
        {"Generator", "RandomState", "default_rng", *(name for name in dir(RandomState) if name[0] != "_")}
    )


def __getattr__(name: str) -> "Any":
    if name == "__all__":
        return __dir__()
    if name in ("MT19937", "PCG64", "Philox", "SFC64", "SeedSequence"):
        # These are NumPy's, and serve only as seeds.
        return getattr(__import__("numpy.random", fromlist="_"), name)
    if name.startswith("_") or name not in __dir__():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._random_state import RandomState, shared

    globals()[name] = RandomState if name == "RandomState" else getattr(shared, name)
    return globals()[name]
