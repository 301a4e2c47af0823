"""Checks the layers, and runs clang-tidy on what build/ compiles: lint.py CLANG_TIDY [FOLDER...]"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each includes and calls only itself and those before it.
LAYERS = ["base", "device", "backends", "memory", "compile", "queue", "kernels"]
LAYERS += ["graph", "schedule", "lower", "interpret", "array", "user", "ops", "io", "programs"]
CLIENTS = ["include", "cli", "python", "mpi", "bench", "examples"]


def may_include(path: Path, header: str) -> bool:
    layer, *rest = header.split("/")
    if layer not in LAYERS or not rest:
        return True
    if path.parts[0] != "src":
        return False
    if layer == "backends" and path.parts[1] == "programs":
        return rest[0] in ("cpu", "host")
    if layer == "backends":
        return path.parts[1] == layer and rest[0] in (path.parts[2], "host")
    return LAYERS.index(layer) <= LAYERS.index(path.parts[1])


def layer_faults() -> list[str]:
    paths = [path.relative_to(ROOT) for top in ("src", *CLIENTS) for path in (ROOT / top).rglob("*.[ch]pp")]
    return [
        f"{path} must not include {header}"
        for path in paths
        for header in re.findall(r'^#include ["<](.+)[">]', (ROOT / path).read_text(), re.MULTILINE)
        if not may_include(path, header)
    ]


def link_faults() -> list[str]:
    """The public headers are open to every layer, so only the compiled objects show who calls whom."""
    defined: dict[str, str] = {}
    used: list[tuple[str, str]] = []
    for layer in LAYERS:
        for path in (ROOT / "build/CMakeFiles/kernlink_objects.dir/Unity").glob(f"unity_{layer}_*.o"):
            listing = subprocess.run(["nm", "--demangle", path], capture_output=True, text=True, check=True)
            for kind, symbol in re.findall(r"^\w* +([TDBRU]) (.*)$", listing.stdout, re.MULTILINE):
                if kind == "U":
                    used.append((layer, symbol))
                else:
                    defined[symbol] = layer
    if not defined:
        return ["lint: build/ has no objects of the library"]
    return [
        f"src/{layer} must not call {symbol}, of src/{defined[symbol]}"
        for layer, symbol in used
        if LAYERS.index(defined.get(symbol, layer)) > LAYERS.index(layer)
    ]


def tidy_units(folders: list[str]) -> list[str]:
    """The files that CMake writes to include each folder's sources."""
    units = [entry["file"] for entry in json.loads((ROOT / "build/compile_commands.json").read_text())]
    return [
        unit
        for unit in units
        if any(f'#include "{ROOT / folder}/' in Path(unit).read_text() for folder in folders)
    ]


def tidy_faults(program: str, unit: str) -> list[str]:
    command = [program, "--quiet", f"--config-file={ROOT}/.clang-tidy", "-p", str(ROOT / "build"), unit]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return [done.stdout + done.stderr] if done.returncode != 0 else []


def main() -> int:
    program, *folders = sys.argv[1:]
    units = tidy_units(folders or ["src", "tests", *CLIENTS])
    faults = layer_faults() + link_faults() if units else ["lint: build/ compiles nothing in those folders"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for found in pool.map(lambda unit: tidy_faults(program, unit), units):
            faults += found
    print("\n".join(faults) or f"lint: the layers hold, and {len(units)} units are tidy")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
