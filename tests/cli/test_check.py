"""The self-test: that it passes here, and that it reports a driver's wrong results and crashes."""

import os
import re

import pytest

FULL = bool(os.environ.get("KERNLINK_TEST_FULL"))


def verdicts(report):
    return dict(re.findall(r"(?m)^  ([\w-]+) +(ok|skipped|FAILED) +[\d.]+ s$", report))


def compiler(folder, command):
    """Stands for a faulty driver. It runs `command` for each kernel."""
    path = folder / "faulty-c++"
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo faulty && exit\n{command}\n')
    path.chmod(0o755)
    return str(path)


def test_every_check_passes_on_cpu(kernlink):
    report = kernlink("check", "--device", "cpu")
    found = verdicts(report)
    assert len(found) >= 28 and set(found.values()) == {"ok"}
    assert report.startswith("Kernlink ") and "glibc" in report
    assert report.endswith(f"0 of {len(found)} checks failed\n")


@pytest.mark.skipif(not FULL, reason="OpenCL compiles slowly")
def test_every_device_passes(kernlink):
    report = kernlink.attempt("check", timeout=1800)
    assert report.returncode == 0 and "Checks of opencl" in report.stdout, report.stdout


def test_a_wrong_result_is_reported_and_the_rest_go_on(kernlink):
    wrong = compiler(kernlink.folder, 'exec c++ "$@" -O0 -D__builtin_tanhf=__builtin_sinhf -Dtanhf=sinhf')
    done = kernlink.attempt("check", "--device", "cpu", "functions", "Files", KERNLINK_CXX=wrong)
    assert (done.returncode, verdicts(done.stdout)) == (1, {"functions": "FAILED", "files": "ok"})
    assert re.search(r"tanh \+ erf is wrong in \d+ of 1000003 values: at \d+ it is", done.stdout)
    assert done.stdout.endswith("1 of 2 checks failed\n")


def test_a_crash_spoils_only_its_own_line(kernlink):
    crashing = compiler(kernlink.folder, "kill -KILL $PPID")
    done = kernlink.attempt("check", "--device", "cpu", "scans", "small-arrays", KERNLINK_CXX=crashing)
    assert (done.returncode, verdicts(done.stdout)) == (1, {"scans": "FAILED", "small-arrays": "ok"})
    assert "killed by signal 9" in done.stdout


def test_what_a_device_lacks_is_skipped(kernlink):
    report = kernlink("check", "--device", "cpu", "float64", KERNLINK_EMULATE="no-float64")
    assert verdicts(report) == {"float64": "skipped"} and "the device has no float64" in report


def test_an_unknown_check_lists_the_others(kernlink):
    assert re.search("no check `sort`; there are: transfers, .*sorting", kernlink.error(2, "check", "sort"))


def test_with_no_compiler_it_says_what_to_install(kernlink):
    done = kernlink.attempt("check", "--device", "cpu", KERNLINK_CXX="no-such-compiler")
    assert (done.returncode, verdicts(done.stdout)) == (1, {})
    assert "cpu is not checked, since it has no C++ compiler; install g++" in done.stdout
