"""One library on one program, in a process that run_programs.py starts.

`time_program.py LIBRARY PROGRAM DEVICE SIZE REFERENCE` compiles the program and checks its results against
the file REFERENCE. It then prints {"ready": true}, and waits for a line of input before it times anything.
Each line of its output is JSON with more of the record. The LIBRARY `reference` writes that file instead.
"""

import json
import os
import statistics
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from programs import PROGRAMS
from programs.libraries import LIBRARIES, Form, NumPy
from programs.program import Arrays, Program
from programs.table import Record


def repeat(library: NumPy, form: Form, inputs: Arrays, calls: int, least_ms: float) -> list[float]:
    """The milliseconds of at least so many calls, which together take at least so long."""
    times: list[float] = []
    while len(times) < calls or sum(times) < least_ms:
        start = time.perf_counter()
        library.wait(form(inputs))
        times.append((time.perf_counter() - start) * 1000)
    return times


def measure(library: NumPy, program: Program, size: str, reference_file: Path) -> Iterator[Record]:
    inputs = [library.upload(array) for array in program.inputs(size)]
    # Starting the device and loading the compiler are no part of a program's first call.
    library.wait([*inputs, library.upload(np.ones(4)) + 1])

    forms = {}
    for number, (name, form) in enumerate(library.forms(program).items()):
        try:
            (first_ms,) = repeat(library, form, inputs, calls=1, least_ms=0)
            results = form(inputs)
            library.wait(results)
            with np.load(reference_file) as reference:
                program.check([library.download(result) for result in results], list(reference.values()))
            del results
        except Exception as error:
            # A form that fails or is inexact does not count, but another form still may.
            traceback.print_exc()
            yield {"error": f"{name}: {type(error).__name__}: {' '.join(str(error).split())[:300]}"}
            continue
        forms[name] = form
        if number == 0:
            yield {"first_ms": first_ms}
    if not forms:
        return
    library.trim()
    yield {"ready": True}
    if not sys.stdin.readline():
        return

    times = {}
    for name, form in forms.items():
        repeat(library, form, inputs, calls=1, least_ms=40)
        times[name] = statistics.median(repeat(library, form, inputs, calls=5, least_ms=80))
    quickest = min(times, key=times.__getitem__)
    yield {"ms": times[quickest], "forms": times}
    yield library.usage(forms[quickest], inputs)
    library.trim()
    yield {"ready": True}
    # Closing a device takes a while, and must not disturb the next process's timing.
    sys.stdin.readline()


def main() -> None:
    library, name, device, size, reference_file = sys.argv[1:]
    if library == "reference":
        np.savez(reference_file, *PROGRAMS[name].reference(size))
        return
    # What the libraries print goes to the log, so that the output holds only records.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as output:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for record in measure(LIBRARIES[library](device), PROGRAMS[name], size, Path(reference_file)):
            print(json.dumps(record), file=output, flush=True)


if __name__ == "__main__":
    main()
