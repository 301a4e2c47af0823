"""Times whole programs on Kernlink and its peers, and prints tables.

Each library and program gets a process with empty caches. A batch of these compile side by side, and then
take turns to be timed while the others are idle.
"""

import argparse
import contextlib
import fnmatch
import importlib.util
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import PROGRAMS
from programs.libraries import LIBRARIES
from programs.program import SIZES
from programs.table import Record, print_report

WORKER = Path(__file__).resolve().parent / "time_program.py"
CACHES = (
    "KERNLINK_CACHE_DIR",
    "CUPY_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
)


class Worker:
    """A process of time_program.py, and the record that it has printed so far."""

    def __init__(self, library: str, program: str, options: argparse.Namespace, scratch: Path) -> None:
        self.timeout = options.timeout
        self.folder = scratch / f"{library}-{program}"
        reference = scratch / f"{program}.npz"
        self.arguments = [library, program, options.device, options.size, str(reference)]
        self.record: Record = {"program": program, "library": library}
        self.process: subprocess.Popen[str] | None = None
        self.ready = False
        self.environment = os.environ | {name: str(self.folder / name) for name in CACHES}
        # The processes of a batch share the device's memory and the host's cores.
        self.environment |= {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        if library == "reference" or (options.device != "cpu" and library != "numpy"):
            self.environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

    def prepare(self) -> None:
        self.folder.mkdir()
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, WORKER, *self.arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self.environment,
                text=True,
                start_new_session=True,
            )
        self.read_until_ready()

    def time(self) -> None:
        if self.ready and self.process and self.process.stdin:
            # If the process has died meanwhile, reading reports that.
            with contextlib.suppress(BrokenPipeError):
                os.write(self.process.stdin.fileno(), b"\n")
            self.read_until_ready()

    def read_until_ready(self) -> None:
        assert self.process and self.process.stdout
        timer = threading.Timer(self.timeout, self.time_out)
        timer.start()
        try:
            for line in self.process.stdout:
                self.record |= json.loads(line)
                self.ready = self.record.pop("ready", False)
                if self.ready:
                    return
            self.ready = False
            if status := self.process.wait():
                last_words = (self.folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
                self.record.setdefault("error", f"exit status {status}: {last_words}")
        finally:
            timer.cancel()

    def time_out(self) -> None:
        self.record["error"] = f"took over {self.timeout:g} s"
        self.stop()

    def stop(self) -> None:
        """Ends the process, with any compiler that it has started."""
        if self.process and self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)


def run_batch(workers: list[Worker], options: argparse.Namespace, records: list[Record]) -> None:
    """Adds each worker's record to `records`, and to the file of results, as soon as it is complete."""
    setting = {"device": options.device, "size": options.size, "machine": machine_name(options.device)}
    pool = ThreadPoolExecutor(options.jobs)
    try:
        list(pool.map(Worker.prepare, workers))
        for worker in workers:
            worker.time()
            library = worker.record["library"]
            if library == "reference" and "error" not in worker.record:
                continue
            record = worker.record | setting | {"label": options.label if library == "kernlink" else library}
            records.append(record)
            outcome = f"{record['ms']:.4g} ms" if "ms" in record else record.get("error")
            print(f"{record['label']}, {record['program']}: {outcome}", file=sys.stderr, flush=True)
            if options.results:
                with options.results.open("a") as file:
                    print(json.dumps(record), file=file)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop()
        for worker in workers:
            if worker.process:
                worker.process.communicate()


def machine_name(device: str) -> str:
    if device == "cpu" or not shutil.which("nvidia-smi"):
        return f"{platform.machine()}, {os.cpu_count()} cores"
    query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.strip()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench programs", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], metavar="program", help="such as cavity or 'softmax-*'")
    add("--device", choices=("cuda", "opencl", "cpu"), help="by default cuda, if NVIDIA's driver is there")
    add("--size", choices=SIZES, help="by default the device's")
    add("--libraries", nargs="+", choices=LIBRARIES, help="by default Kernlink and the device's peers")
    add("--label", default="kernlink", help="a name for the build of Kernlink that Python finds")
    add("--results", type=Path, metavar="FILE", help="adds a line of JSON to this file for each measurement")
    add("--report", type=Path, nargs="+", metavar="FILE", help="only prints the tables of these files")
    add("--jobs", type=int, default=os.cpu_count(), help="processes that compile at once; 1 for first calls")
    add("--timeout", type=float, default=90, help="seconds for a process to compile, and again to be timed")
    options = parser.parse_args()

    for pattern in options.patterns:
        if not fnmatch.filter(PROGRAMS, pattern):
            parser.error(f"no program matches {pattern}; there are {', '.join(PROGRAMS)}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if not options.device:
        options.device = "cuda" if shutil.which("nvidia-smi") else "cpu"
    if not options.size:
        options.size = "cpu" if options.device == "cpu" else "gpu"
    if not options.libraries:
        peers = ["numpy"] if options.device == "cpu" else ["cupy", "jax", "torch"]
        options.libraries = ["kernlink", *filter(importlib.util.find_spec, peers)]
    return options


def main() -> None:
    options = parse_options()
    programs = [name for name in PROGRAMS if any(fnmatch.fnmatch(name, rule) for rule in options.patterns)]
    if options.report:
        saved = [json.loads(line) for path in options.report for line in path.read_text().splitlines()]
        print_report([record for record in saved if record["program"] in programs])
        return

    records: list[Record] = []
    # A process keeps its memory while it waits for its turn, so a batch cannot be of any size.
    batch_size = 3 * options.jobs
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for library in dict.fromkeys(["reference", *options.libraries]):
                workers = [Worker(library, program, options, Path(scratch)) for program in programs]
                for start in range(0, len(workers), batch_size):
                    run_batch(workers[start : start + batch_size], options, records)
        except KeyboardInterrupt:
            print("Interrupted, so programs and peers are missing.")
    print_report(records)
    if any(record["library"] == "kernlink" and "ms" not in record for record in records):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
