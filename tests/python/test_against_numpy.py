"""Every element-wise function, type pair and broadcast rule, beside NumPy.

Types and shapes are known without compiling, so those checks are exhaustive. Each check of values compiles a
kernel, so without KERNLINK_TEST_FULL they take a seeded share of the types, on the first device.
"""

import itertools
import os
import random

import kernlink as kl
import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as stn
from numpy.testing import assert_allclose, assert_array_equal

FULL = bool(os.environ.get("KERNLINK_TEST_FULL"))
KINDS = [
    ["bool"],
    ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
    ["float16", "float32", "float64"],
    ["complex64", "complex128"],
]
TYPES = [np.dtype(name) for kind in KINDS for name in kind]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


UFUNCS = {each.__name__ for each in vars(kl).values() if isinstance(each, kl.ufunc)}
FUNCTIONS = sorted(UFUNCS | {"clip", "imag", "real", "round", "where"})


def as_float(function):
    """NumPy's rule for types, for a function that it lacks or that keeps integers."""
    return lambda a: function(a.astype(np.result_type(a, np.float64))).astype(np.sin(a).dtype)


def bessel(a):
    """NumPy's own overflows early, and is NaN at infinity."""
    wide = a.astype(np.result_type(a, np.float64))
    return np.where(np.isinf(wide), np.inf, scipy.special.i0(wide)).astype(np.i0(a).dtype)


REFERENCES = {
    "erf": as_float(scipy.special.erf),
    "erfc": as_float(scipy.special.erfc),
    "i0": bessel,
    "reciprocal": lambda a: 1 / a,
    "round": lambda a: a if a.dtype == bool else np.round(a),
}
# Complex numbers have no order here, and no error function.
REAL_ONLY = {
    "fmax",
    "fmin",
    "clip",
    "erf",
    "erfc",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "maximum",
    "minimum",
}
# These are exact, so they must agree in every bit but a NaN's.
EXACT = {
    "add",
    "subtract",
    "multiply",
    "divide",
    "sqrt",
    "square",
    "floor_divide",
    "remainder",
    "fmod",
    "nextafter",
}
EXACT |= {"ceil", "floor", "round", "trunc", "copysign", "negative", "positive", "reciprocal", "where"}
# On complex numbers, the others are compared at finite values of moderate size.
BY_PARTS = {
    "add",
    "subtract",
    "conj",
    "negative",
    "positive",
    "real",
    "imag",
    "round",
    "where",
    "equal",
    "not_equal",
}
BY_PARTS |= {"isnan", "isinf", "isfinite", "logical_not", "logical_and", "logical_or", "logical_xor"}


def reference(name):
    return REFERENCES.get(name) or getattr(np, name)


def arity(name):
    return 3 if name in ("clip", "where") else getattr(reference(name), "nin", 1)


def result_type(function, *operands):
    try:
        return np.dtype(function(*operands).dtype)
    except (TypeError, OverflowError):
        return None


def expected_type(name, *operands):
    if name in REAL_ONLY and any(map(np.iscomplexobj, operands)):
        return None
    return result_type(reference(name), *operands)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_pair_of_types_gives_numpys_type(cpu, name):
    hosts = {dtype: np.ones(1, dtype) for dtype in TYPES}
    arrays = {dtype: kl.load(host) for dtype, host in hosts.items()}
    for types in itertools.product(TYPES, repeat=min(arity(name), 2)):
        types = types[:1] * (arity(name) - len(types)) + types
        got = result_type(getattr(kl, name), *map(arrays.get, types))
        assert str(got) == str(expected_type(name, *map(hosts.get, types))), types


@pytest.mark.parametrize(
    "number", [True, 1, -1, 300, 1.5, 1j, np.int16(1), np.float32(1), np.float64(1)], ids=repr
)
def test_numbers_promote_as_in_numpy(cpu, number):
    for dtype, name in itertools.product(TYPES, ["add", "divide", "equal"]):
        got = result_type(getattr(kl, name), kl.ones(1, dtype), number)
        assert str(got) == str(expected_type(name, np.ones(1, dtype), number)), (dtype, name)


def special_values(dtype):
    if dtype.kind in "biu":
        limits = np.iinfo(np.uint8 if dtype.kind == "b" else dtype)
        return np.array([0, 1, 2, 7, limits.min, limits.max, limits.max - 1], object).astype(dtype)
    limits = np.finfo(dtype)
    sizes = [0.0, 0.5, 1, 2.5, limits.smallest_subnormal, limits.tiny, limits.max, np.inf, np.nan]
    parts = np.array(sizes + [-size for size in sizes], limits.dtype)
    return parts if dtype.kind == "f" else np.stack([parts, np.roll(parts, 3)], -1).view(dtype)[:, 0]


def draw_operands(data, name, types):
    """Random values, followed by every combination of the special ones."""
    tame = any(dtype.kind == "c" for dtype in types) and name not in BY_PARTS
    moderate = {"min_magnitude": 2**-4, "max_magnitude": 4, "allow_nan": False, "allow_infinity": False}
    drawn = [data.draw(stn.arrays(dtype, 16, elements=moderate if tame else None)) for dtype in types]
    if tame:
        return drawn
    grids = np.meshgrid(*map(special_values, types))
    operands = [np.concatenate([values, grid.ravel()]) for values, grid in zip(drawn, grids, strict=True)]
    if name == "pow" and np.result_type(*types).kind == "i":
        operands[1] = np.maximum(operands[1], 0)  # NumPy refuses negative powers of integers.
    return operands


def assert_same(name, got, expected):
    assert got.dtype == expected.dtype
    if expected.dtype.kind in "biu" or name in BY_PARTS or (name in EXACT and expected.dtype.kind == "f"):
        assert_array_equal(got, expected)
        # NumPy's versions differ on nextafter(0, -0) in float16.
        if expected.dtype.kind == "f" and (name, expected.dtype) != ("nextafter", np.float16):
            assert_array_equal(np.signbit(got[got == 0]), np.signbit(expected[got == 0]))
    else:
        limits = np.finfo(expected.dtype)
        units = 64 if expected.dtype.kind == "c" else 2 if limits.bits == 16 else 16
        floor = units * limits.eps if expected.dtype.kind == "c" or name == "logaddexp" else limits.tiny
        if expected.dtype.kind == "f":
            # Infinity is one unit in the last place from the largest number.
            got, expected = (np.clip(each, limits.min, limits.max) for each in (got, expected))
        assert_allclose(got, expected, rtol=units * limits.eps, atol=floor)


@pytest.fixture
def budget(each_device):
    if not FULL and each_device != kl.devices()[0]:
        pytest.skip("the long sweep covers the other devices")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_match_numpy(budget, name):
    @settings(max_examples=8)
    @given(st.data())
    def check(dtype, data):
        operands = draw_operands(data, name, [dtype] * arity(name))
        assert_same(name, getattr(kl, name)(*operands), reference(name)(*operands))

    taken = [
        [t for t in map(np.dtype, kind) if expected_type(name, *[np.ones(1, t)] * arity(name)) is not None]
        for kind in KINDS
    ]
    chooser = random.Random(name)
    chosen = [
        dtype for kind in taken if kind for dtype in chooser.sample(kind, min(len(kind), 3 if FULL else 1))
    ]
    for dtype in chosen if FULL else chosen[-2:]:
        check(dtype)


PAIRS = list(itertools.permutations(TYPES, 2))


@pytest.mark.parametrize("types", PAIRS if FULL else random.Random(0).sample(PAIRS, 20), ids=str)
@settings(max_examples=5)
@given(st.data())
def test_mixed_types_match_numpy(budget, types, data):
    a, b = draw_operands(data, "add", types)
    assert_same("add", kl.map("where(a == b, a, a + b)", a=a, b=b), np.where(a == b, a, a + b))


@settings(max_examples=400)
@given(*[stn.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=2)] * 2)
def test_shapes_broadcast_or_are_refused_as_in_numpy(cpu, first, second):
    try:
        expected = np.broadcast_shapes(first, second)
    except ValueError:
        with pytest.raises(kl.ArgumentError, match="shape"):
            kl.ones(first) + kl.ones(second)
    else:
        assert (kl.ones(first) + kl.ones(second)).shape == expected


@settings(max_examples=150 if FULL else 25)
@given(stn.mutually_broadcastable_shapes(num_shapes=3, min_side=0, max_side=5, max_dims=4))
def test_broadcast_values_match_numpy(budget, shapes):
    a, b, c = (np.arange(np.prod(shape), dtype=np.int32).reshape(shape) for shape in shapes.input_shapes)
    assert_array_equal(kl.map("a * 10000 + b * 100 + c", a=a, b=b, c=c), a * 10000 + b * 100 + c, strict=True)
