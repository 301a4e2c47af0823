"""Checks the layers, and runs clang-tidy on what build/ compiles: lint.py CLANG_TIDY [FOLDER...]"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each includes only itself and those before it.
LAYERS = ["base", "device", "backends", "memory", "compile", "runtime", "expr", "ops", "io"]
CLIENTS = ["include", "cli", "python", "bench", "examples"]
# Each file of these is a program of its own.
PROGRAMS = ["bench", "examples"]


def may_include(path: Path, header: str) -> bool:
    layer, *rest = header.split("/")
    if layer not in LAYERS or not rest:
        return True
    if path.parts[0] != "src":
        return False
    if layer == "backends":
        return path.parts[1:3] == (layer, rest[0])
    return LAYERS.index(layer) <= LAYERS.index(path.parts[1])


def layer_faults() -> list[str]:
    paths = [path.relative_to(ROOT) for top in ("src", *CLIENTS) for path in (ROOT / top).rglob("*.[ch]pp")]
    return [
        f"{path} must not include {header}"
        for path in paths
        for header in re.findall(r'^#include ["<](.+)[">]', (ROOT / path).read_text(), re.MULTILINE)
        if not may_include(path, header)
    ]


def tidy_groups(folders: list[str]) -> list[list[Path]]:
    """A folder's files are checked as one, since the standard headers take most of each run's time."""
    groups: dict[Path, list[Path]] = defaultdict(list)
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        path = Path(entry["file"]).resolve()
        if any(path.is_relative_to(ROOT / folder) for folder in folders):
            groups[path if path.parent.name in PROGRAMS else path.parent].append(path)
    return sorted(groups.values(), key=len, reverse=True)


def tidy_faults(program: str, files: list[Path]) -> list[str]:
    includes = [f"--extra-arg=-include{path}" for path in files[:-1]]
    command = [program, "--quiet", "-p", str(ROOT / "build"), *includes, str(files[-1])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return [done.stdout + done.stderr] if done.returncode != 0 else []


def main() -> int:
    program, *folders = sys.argv[1:]
    faults = layer_faults()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        groups = tidy_groups(folders or ["src", "tests", *CLIENTS])
        for found in pool.map(lambda files: tidy_faults(program, files), groups):
            faults += found
    print("\n".join(faults) or f"lint: the layers hold, and {sum(map(len, groups))} files are tidy")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
