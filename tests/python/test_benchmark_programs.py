"""The whole programs of bench/programs against NumPy, and the command that times them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import kernlink as kl
import numpy as np
import pytest
from samples import FULL

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.insert(0, str(BENCH))

from programs import PROGRAMS  # noqa: E402

# Every kernel costs a compile, so the quick run takes only these.
QUICK = ["stencil-roll", "n-bodies", "softmax-10", "fir-filter"]


@pytest.mark.parametrize("name", PROGRAMS if FULL else QUICK)
def test_a_program_agrees_with_numpy_and_leaves_its_inputs_alone(each_device, name):
    program = PROGRAMS[name]
    inputs = [kl.load(array) for array in program.inputs("tiny")]
    program.check([result.get() for result in program.run(kl, inputs)], program.reference("tiny"))
    for array, original in zip(inputs, program.inputs("tiny"), strict=True):
        np.testing.assert_array_equal(array.get(), original)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_check_refuses_results_that_are_slightly_wrong(name):
    program = PROGRAMS[name]
    reference = program.reference("tiny")
    program.check(program.run(np, program.inputs("tiny")), reference)
    for wrong in (reference[0] * 1.001, reference[0] * np.nan, reference[0].astype(np.float16)):
        with pytest.raises(ValueError, match="result 1"):
            program.check([wrong, *reference[1:]], reference)


def test_the_long_formula_has_370_operations():
    operations = []

    class Counted(np.lib.mixins.NDArrayOperatorsMixin):
        def __array_ufunc__(self, function, method, *operands):
            operations.append(function)
            return Counted()

    PROGRAMS["formula-370"].run(np, [Counted()] * 3)
    assert len(operations) == 370


def bench(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(kl.__file__).parent.parent)}
    command = [sys.executable, BENCH / "run_programs.py", "--device=cpu", "--size=tiny", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_the_report_merges_runs_and_compares_with_the_fastest_peer(tmp_path):
    def write(path, *rows):
        setting = {"device": "cuda", "size": "gpu", "machine": "a card"}
        records = [setting | {"library": name, "label": name, "program": p, "ms": ms} for name, p, ms in rows]
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    peers = write(tmp_path / "a", ("cupy", "cavity", 8), ("cupy", "swirl", 2), ("jax", "cavity", 0.5))
    first = write(tmp_path / "b", ("kernlink", "cavity", 100), ("kernlink", "swirl", 1))
    again = write(tmp_path / "c", ("kernlink", "cavity", 1))
    report = bench("--report", peers, first, again).stdout
    assert "beside cupy: geometric mean 4.00 of 2 programs; worst 2.00, swirl" in report
    assert "beside the fastest: geometric mean 1.00 of 2 programs; worst 0.50, cavity" in report


def test_a_program_that_times_out_is_recorded_and_the_run_goes_on():
    done = bench("cavity", "swirl", "--libraries=kernlink", "--timeout=0.001")
    assert done.returncode == 1
    assert "kernlink, cavity: took over 0.001 s" in done.stdout
    assert "kernlink, swirl: took over 0.001 s" in done.stdout


@pytest.mark.skipif(not FULL, reason="it compiles with an empty cache")
def test_a_run_records_time_launches_first_call_and_memory(tmp_path):
    done = bench("softmax-1000", "--results", tmp_path / "results")
    assert done.returncode == 0, done.stderr
    ours, numpys = map(json.loads, (tmp_path / "results").read_text().splitlines())
    assert (ours["library"], numpys["library"]) == ("kernlink", "numpy")
    assert {"ms", "first_ms"} <= ours.keys() and ours["launches"] >= 1
    assert min(ours["peak_bytes"], numpys["peak_bytes"]) >= 3 * 1000 * 4


def test_npbench_times_a_program_and_reports_one_whose_results_differ(tmp_path):
    (tmp_path / "bench_info").mkdir()
    for name, result in {"same": "float(x.sum())", "other": "len(np.__name__)"}.items():
        folder = tmp_path / "npbench/benchmarks" / name
        folder.mkdir(parents=True)
        (folder / "m.py").write_text("import numpy as np\ndef make(N): return np.ones(N)")
        (folder / "m_numpy.py").write_text(f"import numpy as np\ndef run(x): return {result}")
        info = {"relative_path": name, "module_name": "m", "func_name": "run", "parameters": {"S": {"N": 9}}}
        info |= {"input_args": ["x"], "array_args": ["x"], "output_args": []}
        info["init"] = {"func_name": "make", "input_args": ["N"], "output_args": ["x"]}
        (tmp_path / "bench_info" / f"{name}.json").write_text(json.dumps({"benchmark": info}))
    environment = os.environ | {"PYTHONPATH": str(Path(kl.__file__).parent.parent)}
    command = [sys.executable, BENCH / "run_npbench.py", tmp_path, "cpu", "S", "same", "other", "same"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "of 1 programs" in done.stdout
    assert "kernlink, other: the results differ from those of numpy" in done.stdout
