"""Times everyday calls on inputs drawn from a seed, beside NumPy and SciPy or, on a GPU, CuPy and PyTorch.

    scripts/bench everyday DEVICE SEED [PATTERN] [ELEMENTS]

It checks each result against NumPy's in float64, and prints the fastest peer's time over ours, worst first.
"""

import importlib
import re
import statistics
import sys
import warnings
from pathlib import Path
from typing import Any

import kernlink as kl
import numpy
import scipy.sparse
from drawn import Drawn
from names import Library

LINES = [line for line in Path(__file__).with_name("everyday.txt").read_text().splitlines() if line[0] != "#"]


def texts_of(line: str) -> dict[str, str]:
    """The call for each library, and its check."""
    call, *others = line.split(" | ")
    given = dict(other.split(" ", 1) for other in others)
    peer = given.get("peer", call)
    return {"kernlink": call, "numpy": peer, "cupy": peer, "torch": call, "check": "r"} | given


def loaded(library: str, value: Any) -> Any:
    module = importlib.import_module(library)
    if isinstance(value, list):
        return [loaded(library, each) for each in value]
    if library == "kernlink" and not scipy.sparse.issparse(value):
        return kl.load(value).copy_to_device()
    if not scipy.sparse.issparse(value):
        return module.tensor(value, device="cuda") if library == "torch" else module.array(value)
    if library == "torch":
        parts = (loaded(library, part) for part in (value.indptr, value.indices, value.data))
        return module.sparse_csr_tensor(*parts, value.shape)
    if library == "cupy":
        return importlib.import_module("cupyx.scipy.sparse").csr_matrix(scipy.sparse.csr_matrix(value))
    return kl.sparse.load(value) if library == "kernlink" else value


def library_with(name: str, host: dict[str, Any], view: str) -> Library:
    library = Library(name, {})
    library.names |= {key: loaded(name, value) for key, value in host.items()}
    library.names |= {key: eval(key + view, library.names) for key in "ab" if key in host}
    return library


def checked_values(library: Library, texts: dict[str, str], call: str) -> Any:
    value = eval(texts["check"], library.names | {"r": eval(call, library.names)})
    if isinstance(value, kl.sparse.CsrArray):
        value = value.to_scipy()
    return value @ numpy.arange(value.shape[1]) if scipy.sparse.issparse(value) else numpy.asarray(value)


def require_right(texts: dict[str, str], host: dict[str, Any], drawn: Drawn) -> None:
    is_rounded = {key: getattr(value, "dtype", None) == "float32" for key, value in host.items()}
    wide = {key: value.astype("float64") if is_rounded[key] else value for key, value in host.items()}
    expected = checked_values(library_with("numpy", wide, drawn.view), texts, texts["numpy"])
    got = checked_values(library_with("kernlink", host, drawn.view), texts, texts["kernlink"])
    # A sum of many terms may cancel, so its error goes by their number rather than by its size.
    scale = abs(expected).max(initial=0) + drawn.size**0.5 / 100
    allowed = 0 if got.dtype.kind in "biu" else scale * (1e-4 if drawn.dtype == "float32" else 1e-11)
    numpy.testing.assert_allclose(got, expected, 0, allowed, err_msg=texts["kernlink"])


def shape_of(value: Any) -> Any:
    return [len(value)] if isinstance(value, list) else value.shape


def measure(line: str, drawn: Drawn, peers: list[str]) -> tuple[float, str]:
    """The ratio, and a row that describes it."""
    texts = texts_of(line)
    used = compile(texts["kernlink"], "call", "eval").co_names
    host = {name: getattr(drawn, name) for name in used if name in vars(Drawn) and name != "shape"}
    require_right(texts, host, drawn)
    ours = library_with("kernlink", host, drawn.view).seconds(texts["kernlink"])
    best, peer = min(
        (library_with(name, host, drawn.view).seconds_if_it_can(texts[name]), name) for name in peers
    )
    inputs = " ".join(f"{key}{shape_of(value)}" for key, value in host.items() if key != "b")
    kind = f"{drawn.dtype} {drawn.values} {inputs} {drawn.view if 'a' in host else ''}"
    return best / ours, f"{ours * 1e3:9.3f} {peer:6} {texts['kernlink']}  # {kind}"


def main(device: str, seed: str, pattern: str = "", elements: str = "") -> None:
    warnings.simplefilter("ignore")
    kl.set_default_device(device)
    peers = ["cupy", "torch"] if kl.default_device().info().gpu else ["numpy"]
    size = int(elements or (1 << 22 if peers == ["numpy"] else 1 << 24))
    rows = sorted(
        measure(line, Drawn([int(seed), number], size), peers)
        for number, line in enumerate(LINES)
        if re.search(pattern, line)
    )
    print("  ratio        ms peer   call")
    for ratio, row in rows:
        print(f"{ratio:7.2f} {row}")
    ratios = [ratio for ratio, _ in rows if ratio < numpy.inf]
    behind = sum(ratio < 0.9 for ratio in ratios)
    mean = statistics.geometric_mean(ratios)
    print(f"{mean:7.2f} geometric mean of {len(ratios)}, of which {behind} are under 0.9")


if __name__ == "__main__":
    main(*sys.argv[1:])
