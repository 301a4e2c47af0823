"""Runs Kernlink and its peers on this machine, one after another, and prints a table."""

import argparse
import fnmatch
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ELEMENTS = {"cuda": 2**28, "opencl": 2**28, "cpu": 2**24}
PIXELS = {"cuda": 8192**2, "opencl": 8192**2, "cpu": 4096**2}
# Voxels, options and paths.
COUNTS = {"render": 512**3, "black-scholes": 2**26, "american": 2**14, "asian": 2**24}
FRAMEWORKS = ("CuPy", "PyTorch", "JAX")
# Stands for a peer where a row has none.
FRAME_RATE = "200 frames a second"
MODULES = {
    "CuPy": "cupy",
    "PyTorch": "torch",
    "JAX": "jax",
    "NumPy": "numpy",
    "OpenCV": "cv2",
    "QuantLib": "QuantLib",
    "Python": "kernlink",
}
# A whole program for each start from Python, where {0} is the library.
STARTS = {
    "start": "import {0} as xp; print((xp.arange(4) + 2)[3].item())",
    "start-numpy": "import numpy, {0} as xp; print((xp.{1}(numpy.arange(4)) + 2).get()[3])",
}
COMPILED = {
    "CUDA C++": ["nvcc", "-std=c++20", "-O3", "-arch=native", str(HERE / "peer_cuda.cu"), "-lcuda"],
    "NVRTC": ["nvcc", "-O3", "-x", "c++", "-cudart=none", str(HERE / "peer_nvrtc.cu"), "-lnvrtc", "-lcuda"],
    "NPP": ["nvcc", "-O3", str(HERE / "peer_npp.cu"), "-lnppim", "-lnppif", "-lnppig", "-lnppc"],
    "OpenMP": ["c++", "-std=c++17", "-O3", "-march=native", "-fopenmp", str(HERE / "peer_openmp.cpp")],
    "scalar loop": ["c++", "-std=c++17", "-O2", "-fno-tree-vectorize", str(HERE / "peer_openmp.cpp")],
}


@dataclass(frozen=True)
class Job:
    """What one program measures. Kernlink's C++ programs are named by their device."""

    program: str
    task: str
    elements: int


@dataclass(frozen=True)
class Row:
    device: str
    name: str
    # How many times as fast as the fastest peer Kernlink aims to be.
    target: float | None
    peers: tuple[str, ...]
    # The floor is so many times what the bare machine takes for a task.
    floor: tuple[float, str]
    in_python: bool = False

    def elements(self) -> int:
        if self.name in COUNTS:
            return COUNTS[self.name] // (64 if self.device == "cpu" else 1)
        square = self.name.startswith(("erode", "box", "convolve", "rotate", "dot", "fourier", "spectrum"))
        return (PIXELS if square else ELEMENTS)[self.device]

    def own_job(self) -> Job:
        program = "Python" if self.in_python else self.device
        return Job(program, self.name.removesuffix("-python"), self.elements())

    def peer_jobs(self) -> list[Job]:
        task = self.name.removesuffix("-handle").removesuffix("-python")
        return [Job(peer, task, self.elements()) for peer in self.peers]

    def floor_job(self) -> Job:
        return Job("OpenMP" if self.device == "cpu" else "CUDA C++", self.floor[1], ELEMENTS[self.device])


ROWS = [
    Row("cuda", "chain", 1, FRAMEWORKS, (2, "copy")),
    Row("cuda", "sum", 1, ("CUDA C++", *FRAMEWORKS), (0.5, "copy")),
    Row("cuda", "distance", 1, FRAMEWORKS, (1, "copy")),
    Row("cuda", "round-trip", 5, FRAMEWORKS, (1, "pinned")),
    Row("cuda", "round-trip-handle", 3, FRAMEWORKS, (1, "pinned")),
    Row("cuda", "spill", 0.7, ("CUDA C++",), (1, "spill")),
    Row("cuda", "spill-arrays", 0.7, ("CUDA C++",), (1, "pinned")),
    Row("cuda", "launch", 0.85, ("CUDA C++",), (1, "launch")),
    Row("cuda", "launch-python", 1.2, ("CuPy",), (1, "launch"), in_python=True),
    Row("cuda", "tiny", 1.5, FRAMEWORKS, (1, "launch"), in_python=True),
    Row("cuda", "start-python", 3, ("CuPy",), (1, "start"), in_python=True),
    Row("cuda", "start-numpy-python", None, ("CuPy",), (1, "start"), in_python=True),
    Row("cuda", "start-cold-python", 1, ("CuPy",), (1, "start"), in_python=True),
    Row("cuda", "start", 1, ("CUDA C++",), (1, "start")),
    Row("cuda", "start-cold", 1, ("NVRTC",), (1, "start")),
    Row("cuda", "erode-1", 1.2, ("NPP", "PyTorch", "CuPy"), (3 / 16, "copy")),
    Row("cuda", "erode-7", 6, ("NPP", "JAX", "CuPy"), (3 / 16, "copy")),
    Row("cuda", "erode-31", 20, ("NPP", "JAX", "CuPy"), (3 / 16, "copy")),
    Row("cuda", "box-15", 15, ("NPP", "CuPy"), (3 / 16, "copy")),
    Row("cuda", "convolve-5", 1.15, ("NPP", "PyTorch", "CuPy"), (1 / 4, "copy")),
    Row("cuda", "convolve-15", 6, ("NPP", "CuPy"), (1 / 4, "copy")),
    Row("cuda", "convolve-63", 2, ("NPP", "CuPy"), (1 / 4, "copy")),
    Row("cuda", "convolve-5-rgb", 1.5, ("NPP", "CuPy"), (3 / 16, "copy")),
    Row("cuda", "rotate-30", 1.1, ("NPP", "CuPy"), (1 / 4, "copy")),
    Row("cuda", "render", 1, (FRAME_RATE,), (1 / 16, "copy")),
    Row("cuda", "argmax", 1.03, FRAMEWORKS, (0.5, "copy")),
    Row("cuda", "scan", 1, ("CUDA C++", *FRAMEWORKS), (1, "copy")),
    Row("cuda", "sort", 1, ("CUDA C++", *FRAMEWORKS), (1, "copy")),
    Row("cuda", "transpose", 1, FRAMEWORKS, (1, "copy")),
    # These two call cuBLAS at full precision. JAX's default is TF32.
    Row("cuda", "dot-32", 1.8, ("CuPy", "PyTorch"), (3 / 8, "copy")),
    Row("cuda", "dot-64", 1, ("CuPy", "PyTorch"), (3 / 4, "copy")),
    Row("cuda", "fourier", 1, FRAMEWORKS, (1 / 2, "copy")),
    Row("cuda", "spectrum", 1.03, FRAMEWORKS, (3 / 8, "copy")),
    Row("cuda", "black-scholes", 1, FRAMEWORKS, (5 / 4, "copy")),
    Row("cuda", "american", 1, ("CUDA C++",), (0, "copy")),
    Row("cuda", "asian", 3, ("JAX",), (0, "copy")),
    Row("opencl", "erode-7", 0.8, ("cuda",), (3 / 16, "copy")),
    Row("opencl", "convolve-15", 0.8, ("cuda",), (1 / 4, "copy")),
    Row("opencl", "chain", 0.8, ("cuda",), (2, "copy")),
    Row("opencl", "sum", 0.8, ("cuda",), (0.5, "copy")),
    Row("cpu", "chain", 8, ("NumPy",), (2, "copy")),
    Row("cpu", "distance", 4, ("NumPy",), (1, "copy")),
    Row("cpu", "sum", 1, ("NumPy",), (0.5, "copy")),
    Row("cpu", "scan", 1, ("NumPy",), (1, "copy")),
    Row("cpu", "sort", 1, ("NumPy",), (1, "copy")),
    Row("cpu", "dot-32", 1, ("NumPy",), (3 / 2, "copy")),
    Row("cpu", "dot-64", 1, ("NumPy",), (3, "copy")),
    Row("cpu", "fourier", 1, ("NumPy",), (2, "copy")),
    Row("cpu", "erode-1", 1, ("OpenCV",), (3 / 4, "copy")),
    Row("cpu", "erode-7", 1, ("OpenCV",), (3 / 4, "copy")),
    Row("cpu", "erode-31", 2, ("OpenCV",), (3 / 4, "copy")),
    Row("cpu", "box-15", 1, ("OpenCV",), (3 / 4, "copy")),
    Row("cpu", "convolve-5", 1, ("OpenCV",), (1, "copy")),
    Row("cpu", "convolve-15", 1, ("OpenCV",), (1, "copy")),
    Row("cpu", "rotate-30", 1, ("OpenCV",), (1, "copy")),
    Row("cpu", "american", 10, ("QuantLib",), (0, "copy")),
    Row("cpu", "kernel", 0.8, ("OpenMP",), (1.5, "copy")),
    Row("cpu", "checked", 1 / 20, ("scalar loop",), (1.5, "copy")),
]


class Runner:
    def __init__(self, programs: Path, scratch: Path) -> None:
        self.programs = programs
        self.scratch = scratch
        self.times: dict[Job, dict[str, float]] = {Job(FRAME_RATE, "render", 512**3): {"ms": 5}}

    def command(self, program: str) -> list[str] | None:
        """None where the peer is not installed."""
        if program in MODULES:
            found = importlib.util.find_spec(MODULES[program])
            return [sys.executable, str(HERE / "peers.py"), program] if found else None
        if program not in COMPILED:
            return [str(self.programs / "kernlink_bench"), program]
        if not shutil.which(COMPILED[program][0]):
            return None
        built = self.scratch / program
        compiled = (
            built.exists()
            or subprocess.run([*COMPILED[program], "-o", str(built)], check=False).returncode == 0
        )
        return [str(built)] if compiled else None

    def empty_caches(self) -> dict[str, str]:
        folder = tempfile.mkdtemp(dir=self.scratch)
        names = ("KERNLINK_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH")
        return {**os.environ, **{name: f"{folder}/{name}" for name in names}}

    def time_start(self, command: list[str], cold: bool) -> float:
        """The median time from starting a process to reading its result."""
        environment = self.empty_caches()
        times = []
        for _ in range(6):
            environment = self.empty_caches() if cold else environment
            begin = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
                line = process.stdout.readline() if process.stdout else b""
                times.append((time.perf_counter() - begin) * 1000)
            if line.strip() != b"5":
                raise SystemExit(f"{command[0]} gave {line!r}, not 5")
        return statistics.median(times[1:])

    def run_tasks(self, program: str, elements: int, command: list[str], tasks: list[str]) -> None:
        """A task that a peer fails is left out, and the peer goes on with the next."""
        while tasks:
            words, done = [*command, *tasks], 0
            with subprocess.Popen(words, stdout=subprocess.PIPE, env=self.empty_caches()) as process:
                for result in map(json.loads, process.stdout or ()):
                    print(f"  {result['row']}: {result['ms']:.4g} ms", file=sys.stderr, flush=True)
                    self.times[Job(program, result.pop("row"), elements)] = result
                    done += 1
            if process.returncode != 0 and program in (*ELEMENTS, "Python"):
                raise subprocess.CalledProcessError(process.returncode, words)
            tasks = tasks[done + 1 :]

    def run(self, jobs: list[Job]) -> None:
        jobs = [job for job in jobs if job not in self.times]
        for program, elements in dict.fromkeys((job.program, job.elements) for job in jobs):
            tasks = list(
                dict.fromkeys(j.task for j in jobs if (j.program, j.elements) == (program, elements))
            )
            command = self.command(program)
            print(
                f"{program}: {', '.join(tasks) if command else 'not installed'}", file=sys.stderr, flush=True
            )
            if command is None:
                continue
            command.append(str(elements))
            if steady := [task for task in tasks if not task.startswith("start")]:
                self.run_tasks(program, elements, command, steady)
            for task in (task for task in tasks if task.startswith("start")):
                whole = [*command, "start"]
                if module := MODULES.get(program):
                    script = STARTS[task.removesuffix("-cold")]
                    whole = [
                        sys.executable,
                        "-uc",
                        script.format(module, "load" if program == "Python" else "asarray"),
                    ]
                self.times[Job(program, task, elements)] = {
                    "ms": self.time_start(whole, task == "start-cold")
                }

    def cells(self, row: Row) -> list[str]:
        own = self.times.get(row.own_job())
        if own is None:
            return [
                f"`{row.device}/{row.name}`",
                "needs the Python package" if row.in_python and not self.command("Python") else "not run",
            ]
        peers = sorted((self.times[job]["ms"], job.program) for job in row.peer_jobs() if job in self.times)
        floor = self.times.get(row.floor_job())
        ratio = peers[0][0] / own["ms"] if peers else None
        return [
            f"`{row.device}/{row.name}`",
            f"{own['ms']:.4g}",
            ", ".join(f"{name} {ms:.4g}" for ms, name in peers),
            f"{ratio:.{2 if ratio > 0.2 else 3}f}" if ratio else "",
            ""
            if row.target is None
            else f"{row.target:g}" + (" (missed)" if ratio and ratio < 0.98 * row.target else ""),
            f"{floor['ms'] * row.floor[0] / own['ms']:.0%}" if floor and row.floor[0] else "",
            f"{own['first_ms']:.0f}" if "first_ms" in own else "",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, epilog="scripts/bench programs times whole programs."
    )
    parser.add_argument(
        "rows", nargs="*", default=["*"], help="rows to run, such as sum, cuda/chain or 'cpu/*'"
    )
    parser.add_argument(
        "--programs", type=Path, default=HERE.parent / "build/bin", help="where Kernlink's are"
    )
    options = parser.parse_args()

    info = subprocess.run([options.programs / "kernlink", "info", "--json"], capture_output=True, check=True)
    models: dict[str, str] = {}
    for device in json.loads(info.stdout)["devices"]:
        if device["gpu"] or device["name"] == "cpu":
            models.setdefault(
                device["name"].split(":")[0], f"{device['model']}, {device['compute_units']} units"
            )
    rows = [
        row
        for row in ROWS
        if row.device in models
        and any(
            rule == row.name or fnmatch.fnmatch(f"{row.device}/{row.name}", rule) for rule in options.rows
        )
    ]
    if not rows:
        parser.error("no row of this machine's devices matches; the rows are in bench/run.py")

    jobs = [job for row in rows for job in (row.own_job(), *row.peer_jobs(), row.floor_job())]
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(options.programs, Path(scratch))
        try:
            runner.run([job for job in jobs if "cuda" in models or job.program not in ("cuda", "CUDA C++")])
        except KeyboardInterrupt:
            print("Interrupted, so rows and peers are missing.")
    for name in dict.fromkeys(row.device for row in rows):
        print(f"{name}: {models[name]}")
    heads = [
        "row",
        "Kernlink, ms",
        "peers, ms",
        "times as fast",
        "target",
        "share of floor",
        "first call, ms",
    ]
    for cells in (heads, ["---"] * len(heads), *map(runner.cells, rows)):
        print("| " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
