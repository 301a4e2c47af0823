"""Times the programs of NPBench (github.com/spcl/npbench) from a checkout of it, and prints a table.

NumPy, CuPy and Kernlink run a program's NumPy text with its import changed, and JAX runs the suite's own
version. Each program gets a process. A batch of these compile side by side, and then take turns to be timed.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
import time
import types
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from programs.libraries import LIBRARIES
from programs.program import Array, Arrays
from programs.table import Record, print_report
from run_programs import machine_name

# These visit single elements or short rows in nested Python loops, which takes CuPy minutes at size L.
NOT_FOR_A_GPU = (
    *("cholesky", "crc16", "gramschmidt", "lu", "ludcmp", "nussinov", "scattering_self_energies"),
    *("seidel_2d", "spmv", "symm", "syr2k", "syrk", "trmm"),
)
# At the larger sizes, a change in the last bit of an input changes NumPy's own results of these by over 1e-4.
CHAOTIC = ("mandelbrot1", "nbody")


def is_array(value: object) -> bool:
    return hasattr(value, "shape")


class Benchmark:
    """One program of the suite, and its inputs on the host."""

    def __init__(self, suite: Path, name: str, size: str) -> None:
        self.info = json.loads((suite / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self.folder = suite / "npbench/benchmarks" / self.info["relative_path"]
        self.values = dict(self.info["parameters"][size])
        if init := self.info.get("init"):
            made = self.function("", init["func_name"])(*(self.values[key] for key in init["input_args"]))
            keys = init["output_args"]
            self.values |= dict(zip(keys, made if len(keys) > 1 else [made], strict=True))

    def function(self, suffix: str, name: str, library: str = "numpy") -> Any:
        """The function `name` of the file that ends in `suffix`, with `library` in NumPy's place."""
        path = self.folder / f"{self.info['module_name']}{suffix}.py"
        module = types.ModuleType(path.stem)
        text = path.read_text().replace("import numpy as np", f"import {library} as np")
        exec(compile(text, path, "exec"), vars(module))
        return getattr(module, name)


class Runner:
    """One library's way to run a program."""

    def __init__(self, benchmark: Benchmark, name: str, device: str) -> None:
        self.benchmark, self.name, self.library = benchmark, name, LIBRARIES[name](device)
        suffix, imported = ("_jax", "numpy") if name == "jax" else ("_numpy", name)
        self.function = benchmark.function(suffix, benchmark.info["func_name"], imported)

    def run(self) -> tuple[Arrays, float]:
        """The arrays that one call returns or writes, and its milliseconds. Each call gets fresh inputs."""
        info, values = self.benchmark.info, self.benchmark.values
        upload = np.array if self.name == "numpy" else self.library.upload
        arrays = {key: upload(values[key]) for key in info["array_args"]}
        self.library.wait(list(arrays.values()))
        arguments = [arrays.get(key, values[key]) for key in info["input_args"]]
        start = time.perf_counter()
        returned = self.function(*arguments)
        results = list(returned) if isinstance(returned, tuple) else [returned]
        results = [each for each in results if each is not None]
        # The suite's lists of outputs are not complete.
        results += [arrays[key] for key in (info["output_args"] if results else arrays)]
        self.library.wait([*filter(is_array, results), *arrays.values()])
        return results, (time.perf_counter() - start) * 1000

    def first_results(self) -> Arrays:
        results = [self.library.download(each) if is_array(each) else each for each in self.run()[0]]
        self.library.trim()
        return results

    def milliseconds(self) -> float:
        """The median of three to nine calls, or the time of one that takes over a second."""
        # The threads of another library's BLAS spin for a while after its last call.
        time.sleep(0.15)
        start, times = time.perf_counter(), [self.run()[1]]
        while times[0] < 1000 and (len(times) < 3 or (len(times) < 9 and time.perf_counter() - start < 0.3)):
            times.append(self.run()[1])
        self.library.trim()
        return statistics.median(times)


def agree(got: Array, expected: Array) -> bool:
    if np.shape(got) != np.shape(expected):
        return False
    return np.allclose(got, expected, equal_nan=True) or bool(
        np.linalg.norm(got - expected) < 1e-4 * np.linalg.norm(expected) < np.inf
    )


def blank_records(program: str, libraries: list[str], **more: str) -> dict[str, Record]:
    return {name: Record(program=program, library=name, label=name, **more) for name in libraries}


def work(program: str, options: argparse.Namespace, parent: Connection) -> None:
    """Compiles and checks the program, waits for its turn, and sends a record for each library."""
    warnings.simplefilter("ignore")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    benchmark = Benchmark(options.suite, program, options.size)
    records = blank_records(program, options.libraries)
    runners, results = [], {}
    for name in options.libraries:
        try:
            runner = Runner(benchmark, name, options.device)
            results[name] = runner.first_results()
            runners.append(runner)
        except Exception as error:
            records[name]["error"] = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
    # JAX's versions return other arrays than the NumPy text does.
    is_checked = "kernlink" in results and (options.size == "S" or program not in CHAOTIC)
    for peer in results.keys() & {"numpy", "cupy"}:
        if is_checked and not all(map(agree, results["kernlink"], results[peer])):
            records["kernlink"]["error"] = f"the results differ from those of {peer}"
    results.clear()
    parent.send("ready")
    parent.recv()
    for runner in runners:
        if "error" not in records[runner.name]:
            records[runner.name]["ms"] = runner.milliseconds()
    parent.send(list(records.values()))
    # Closing a device takes a while, and must not disturb the next process's timing.
    parent.recv()


def run_batch(programs: list[str], options: argparse.Namespace) -> list[Record]:
    context = multiprocessing.get_context("spawn")
    processes, pipes = {}, {}
    for program in programs:
        pipes[program], end = context.Pipe()
        processes[program] = context.Process(target=work, args=(program, options, end), daemon=True)
        processes[program].start()
        end.close()

    def answer(program: str, seconds: float) -> Any:
        """What the process sends next. It is None if the process has died, or takes too long."""
        try:
            if pipes[program].poll(max(seconds, 0)):
                return pipes[program].recv()
        except EOFError:
            pass
        processes[program].kill()
        return None

    deadline = time.monotonic() + options.timeout
    ready = [program for program in programs if answer(program, deadline - time.monotonic())]
    records: list[Record] = []
    for program in programs:
        if program in ready:
            pipes[program].send("go")
        lost = blank_records(program, options.libraries, error="the program's process died or took too long")
        found = (program in ready and answer(program, options.timeout)) or list(lost.values())
        print(*map(json.dumps, found), sep="\n", file=sys.stderr, flush=True)
        records += found
    for process in processes.values():
        process.kill()
        process.join()
    return records


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench npbench", description=__doc__)
    add = parser.add_argument
    add("suite", type=Path, help="the checkout of NPBench")
    add("device", choices=("cuda", "opencl", "cpu"))
    add("size", choices=("S", "M", "L"))
    add("programs", nargs="*", help="by default all, less those that loop over elements if on a GPU")
    add(
        "--libraries", nargs="+", choices=("kernlink", "numpy", "cupy", "jax"), help="by default the device's"
    )
    add("--jobs", type=int, default=os.cpu_count(), help="processes that compile at once")
    add("--timeout", type=float, default=120, help="seconds for a process to compile, and again to be timed")
    options = parser.parse_intermixed_args()
    known = sorted(path.stem for path in options.suite.glob("bench_info/*.json"))
    if not known or set(options.programs) - set(known):
        parser.error(f"the programs in {options.suite}/bench_info are: {', '.join(known) or 'none'}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    on_cpu = options.device == "cpu"
    programs = sorted(set(options.programs)) or [
        name for name in known if on_cpu or name not in NOT_FOR_A_GPU
    ]
    options.libraries = options.libraries or ["kernlink", *(["numpy"] if on_cpu else ["cupy", "jax"])]

    setting = {"device": options.device, "size": options.size, "machine": machine_name(options.device)}
    records = [
        record | setting
        for start in range(0, len(programs), options.jobs)
        for record in run_batch(programs[start : start + options.jobs], options)
    ]
    print_report(records)
    if any(record["library"] == "kernlink" and "ms" not in record for record in records):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
