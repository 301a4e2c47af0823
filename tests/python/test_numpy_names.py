"""Each of NumPy's names beside NumPy: values, type, shape, what is a view, and the error's class."""

import os
import warnings
import zlib
from pathlib import Path

import kernlink as kl
import numpy as np
import pytest
from drawn_arguments import Arguments
from samples import FULL

LINES = Path(__file__).with_name("numpy_calls.txt").read_text().splitlines()
CALLS = [line for line in LINES if not line.startswith("#")]
SEEDS = int(os.environ.get("KERNLINK_TEST_SEEDS", 8 if FULL else 1))
ERRORS = (np.exceptions.AxisError, np.linalg.LinAlgError, IndexError, OverflowError, ValueError, TypeError)


def outcome(call, arguments):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            return eval(call, {}, arguments), None
        except ERRORS as error:
            return None, error


def assert_same(got, expected, coarsest):
    if isinstance(expected, list | tuple):
        assert isinstance(got, list if isinstance(expected, list) else tuple)
        for own, theirs in zip(got, expected, strict=True):
            assert_same(own, theirs, coarsest)
    elif isinstance(expected, np.ndarray | np.generic):
        got = np.asarray(got)
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind not in "fc":
            return np.testing.assert_array_equal(got, expected)
        epsilon = np.finfo(expected.dtype).eps
        tolerance = 4 * epsilon if epsilon > 1e-4 else 500 * max(epsilon, coarsest)
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * float(scale))
    else:
        assert got == expected


def first_array(result):
    while isinstance(result, list | tuple) and result:
        result = result[0]
    return result


def check(call, seed):
    theirs, ours = Arguments(np, seed), Arguments(kl, seed)
    try:
        expected, their_error = outcome(call, theirs)
    except ZeroDivisionError:
        # NumPy's `average` fails so for an empty result.
        return
    got, our_error = outcome(call, ours)
    print(call, seed, {name: each for name, each in theirs.items() if name not in ("np", "one")})
    if their_error is not None:
        assert isinstance(our_error, next(kind for kind in ERRORS if isinstance(their_error, kind))), (
            their_error
        )
        return
    if our_error is not None:
        raise our_error
    single = any(each.dtype in ("float32", "complex64") for each in theirs.arrays().values())
    assert_same(got, expected, np.finfo("float32" if single else "float64").eps)
    for name, argument in theirs.arrays().items():
        assert_same(ours[name], argument, 0)
        if isinstance(first_array(expected), np.ndarray):
            is_view = np.shares_memory(first_array(expected), argument)
            assert kl.shares_memory(first_array(got), ours[name]) == is_view, (
                f"whether it is a view of {name}"
            )


@pytest.mark.parametrize("call", CALLS)
def test_a_call_agrees_with_numpy(call, each_device):
    # Each call is a compile or several, so beside `cpu` the quick run takes only a sample.
    if str(each_device) != "cpu" and not FULL and zlib.crc32(call.encode()) % 4:
        pytest.skip("the full run covers this device")
    for seed in range(SEEDS):
        check(call, (zlib.crc32(call.encode()), seed))


def test_functions_that_are_applied_to_all_lines_at_once(each_device):
    values = np.random.default_rng(0).integers(0, 9, (3, 4, 5)).astype("float32")
    names = kl._callbacks._ALONG_AN_AXIS
    for name, axis in zip(names, [0, 1, -1] * len(names), strict=False):
        expected = np.apply_along_axis(getattr(np, name), axis, values)
        got = kl.apply_along_axis(getattr(kl, name), axis, values).get()
        np.testing.assert_allclose(got, expected, 1e-5, err_msg=name, strict=True)
