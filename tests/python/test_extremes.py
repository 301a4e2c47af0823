"""Zeros, infinities, NaN, and values at the ends of each type's range."""

import cmath
import itertools
import math
import statistics
from fractions import Fraction

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import quick_or_all, same

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
INF, NAN = math.inf, math.nan


def edge_values(dtype):
    limits = np.finfo(dtype)
    top = math.log(limits.max)
    sizes = [0, limits.smallest_subnormal * 9, limits.tiny, 1e-20, 0.3, 1, 1.5, 3, 25, top + 0.2, top * 1.9]
    sizes += [3e9, limits.max / 3, limits.max, INF]
    return np.array([*sizes, *(-float(size) for size in sizes), NAN], dtype)


def edge_grid(dtype):
    parts = edge_values(np.finfo(dtype).dtype)
    return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def assert_alike(got, wanted, given, signed_zeros=True):
    """Each part is NaN, infinite or close where the reference is, and a zero has its sign."""
    limits = np.finfo(wanted.dtype)
    fine = np.ones(got.shape, bool)
    # A part may lose the digits that are negligible beside the other.
    size = np.nan_to_num([abs(wanted.real), abs(wanted.imag)], posinf=0).max(0)
    for ours, theirs in ((got.real, wanted.real), (got.imag, wanted.imag)):
        slack = 16 * limits.eps * size + 64 * limits.smallest_subnormal
        fine &= (abs(ours - theirs) <= slack) | (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        fine &= ~((ours == 0) & (theirs == 0) & signed_zeros) | (np.signbit(ours) == np.signbit(theirs))
    assert fine.all(), f"given, got and wanted:\n{np.stack([given, got, wanted], 1)[~fine][:8]}"


C99 = ["sqrt", "exp", "log", "sinh", "cosh", "tanh", "sin", "cos", "tan"]
C99 += ["asin", "acos", "atan", "asinh", "acosh", "atanh"]


@pytest.mark.parametrize("dtype", quick_or_all(["complex128"], ["complex64", "complex128"]))
@pytest.mark.parametrize("name", [*C99, "log2", "log10", "sign"])
def test_a_complex_function_gives_the_c_librarys_values(each_device, name, dtype):
    z = edge_grid(dtype)
    got, wanted = getattr(kl, name)(z), getattr(np, name)(z.astype(np.clongdouble)).astype(dtype)
    # C99 leaves some signs open where an argument is NaN, or where it is infinite for a periodic function.
    periodic = {
        "exp": z.imag,
        "sinh": z.imag,
        "cosh": z.imag,
        "tanh": z.imag,
        "sin": z.real,
        "cos": z.real,
        "tan": z.real,
    }
    open_signs = np.isnan(z) | np.isinf(periodic.get(name, 0))
    for values in (got, wanted):
        values.real[open_signs & np.isinf(values.real)] = INF
        values.imag[open_signs & np.isinf(values.imag)] = INF
    assert_alike(got, wanted, z, signed_zeros=~open_signs & (name != "sign"))


@pytest.mark.parametrize(
    ("name", "given", "wanted"),
    [
        # From the array API standard.
        (
            "expm1",
            [(INF, 0), (-INF, 2), (INF, 2), (-INF, INF), (NAN, 0)],
            [(INF, 0), (-1, 0), (-INF, INF), (-1, 0), (NAN, 0)],
        ),
        (
            "log1p",
            [(-1, 0), (2, INF), (-INF, 2), (INF, NAN)],
            [(-INF, 0), (INF, math.pi / 2), (INF, math.pi), (INF, NAN)],
        ),
        ("exp2", [(1000, 0), (INF, 0), (-INF, NAN)], [(2.0**1000, 0), (INF, 0), (0, 0)]),
    ],
)
def test_complex_functions_that_c99_lacks(each_device, name, given, wanted):
    got = getattr(kl, name)([complex(*parts) for parts in given])
    assert_allclose(np.stack([got.real, got.imag], 1), wanted, rtol=1e-15)


def test_complex_quotients_and_powers_at_the_ends(each_device):
    top, least = 1.5e308, 5e-324
    above = [complex(top, top), complex(top, -top), complex(3 * least, least), 1]
    below = [complex(top, top), 2 + 2j, complex(least, 2 * least), complex(top, top)]
    assert_allclose(kl.divide(above, below), [1, -top / 2 * 1j, 1 - 1j, (1 - 1j) / 2 / top], rtol=1e-14)
    got = kl.pow([complex(INF, 0), complex(NAN, 1), 1e200 + 1e200j, 0j], [1, 0, -2, 0])
    assert got.tolist() == [complex(INF, 0), 1, 0, 1]
    assert cmath.isclose(kl.pow([1e160j], -1.5)[0], cmath.exp(-1.5 * cmath.log(1e160j)), rel_tol=1e-12)


REAL = [
    *C99,
    "exp2",
    "expm1",
    "log2",
    "log10",
    "log1p",
    "cbrt",
    "floor",
    "ceil",
    "trunc",
    "round",
    "reciprocal",
]
REAL_PAIRS = ["pow", "atan2", "hypot", "fmod", "remainder", "copysign", "nextafter", "logaddexp", "divide"]


@pytest.mark.parametrize("dtype", quick_or_all([], ["float32", "float64"]) or ["float32"])
@pytest.mark.parametrize("name", quick_or_all(["pow", "remainder", "sin", "expm1"], REAL + REAL_PAIRS))
def test_a_real_function_gives_the_c_librarys_values(each_device, name, dtype):
    z = edge_grid(np.result_type(dtype, 1j))
    given = [z.real.copy(), z.imag.copy()][: 2 if name in REAL_PAIRS else 1]
    assert_alike(getattr(kl, name)(*given), getattr(np, name)(*given), z)


def test_a_power_is_the_same_for_a_number_and_an_array(each_device):
    x = edge_values("float64")
    for exponent in (0.5, 2, -1):
        assert_alike(kl.pow(x, exponent), np.pow(x, np.full(x.shape, exponent)), x)


def test_an_integer_to_a_negative_power_is_refused(each_device):
    a = kl.load([2, 3])
    for call in (
        lambda: a ** kl.load([1, -1]),
        lambda: 2**-a,
        lambda: kl.map("a ** -a", a=a),
        lambda: a ** np.int8(-1),
    ):
        with pytest.raises(ValueError, match="negative power"):
            call()
    same(a ** (a - 2), [1, 3])
    assert kl.fold("max(a, b * 1 ** abs(a))", 0, a).item() == 3


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_spread_is_right_wherever_its_type_holds_it(each_device, dtype):
    limits, rng = np.finfo(dtype), np.random.default_rng(0)
    sizes = [
        limits.smallest_subnormal * 2**20,
        limits.tiny,
        limits.tiny**0.6,
        1,
        limits.max**0.49,
        limits.max,
    ]
    rows = [(size * rng.uniform(low, 1, 6)).astype(dtype) for size in sizes for low in (-1, 0.99)]
    rows += [
        np.array([1e8] * 5 + [np.nextafter(limits.dtype.type(1e8), INF)], dtype),
        np.array([1e9, 0, 0, 0, 0, 1], dtype),
    ]
    rows += [np.full(6, value, dtype) for value in (100.1, limits.max, limits.smallest_subnormal * 3)]
    x = kl.load(np.tile(rows, 5001))
    exact = [[Fraction(float(value)) for value in row] for row in rows]
    deviations = np.array(
        [
            statistics.pstdev(row)
            if max(row) < 1e150
            else 1e150 * statistics.pstdev(v / Fraction(1e150) for v in row)
            for row in exact
        ]
    )
    for got, wanted in ((kl.std(x, 1), deviations), (kl.var(x.T, 0), deviations**2)):
        assert_allclose(
            got.get(), wanted.astype(dtype), rtol=200 * limits.eps, atol=2 * limits.smallest_subnormal
        )
        assert_array_equal(got.get()[-3:], 0)
    assert_allclose(float(kl.std(x[10] * (1 + 0j))), deviations[10], rtol=200 * limits.eps)


def test_a_spread_of_large_integers_loses_no_digits(cpu):
    assert kl.var(np.int64([2**62 + 3, 2**62 + 1, 2**62 + 5]), ddof=1) == 4
    assert kl.std(np.int64([2**63 - 1, -(2**63)])) == kl.std(np.uint64([0, 2**64 - 1])) == 2**63


def test_linspace_spans_the_whole_range(cpu):
    same(kl.linspace(-1e308, 1e308, 3), [-1e308, 0, 1e308])


def test_a_spread_of_small_whole_numbers_is_exact(each_device):
    assert (kl.var([1, 2, 3, 4]), kl.std([2, 4, 4, 4, 5, 5, 7, 9]), kl.var([1.0, 3.0], ddof=1)) == (
        1.25,
        2,
        2,
    )
    assert np.isnan([kl.var([1, INF]), kl.var([1.0], ddof=1), kl.std(np.zeros(0))]).all()


@pytest.mark.parametrize(
    "dtype", quick_or_all(["float32"], ["float32", "float64", "complex64", "complex128"])
)
def test_a_product_survives_a_part_that_overflows(each_device, dtype):
    large = 2.0 ** (np.finfo(dtype).maxexp - 2)
    for x in (
        np.arange(40_000),
        np.tile([1 / large, large], 20_000),
        np.tile([1 / large, large, -large, 1 / large], 9_001),
    ):
        running = np.cumprod(x.astype(dtype))
        same(kl.cumprod(x.astype(dtype)), running)
        same(kl.prod(x.astype(dtype)), running[-1])
    ends = np.array(
        [[large, large], [1 / large, 1 / large], [0, INF], [1 / large, 1 / 64]], np.finfo(dtype).dtype
    )
    same(kl.prod(ends, 1), np.prod(ends, 1))


def test_vectors_have_a_spread_and_a_product_for_each_component(each_device):
    host = np.float32([[[1, 2], [3, 5]], [[4, 4], [2, 9]]])
    x = kl.load(host, "float32x2")
    assert_allclose(kl.var(x, -1).get(), host.var(1), rtol=1e-6)
    same(kl.prod(x), host.prod((0, 1)))
    same(kl.cumprod(x), host.reshape(4, 2).cumprod(0))
    same(kl.cumprod(x, -1), host.cumprod(1))


@pytest.mark.parametrize("make", [float, lambda bound: np.full(1, bound)])
def test_uniform_stays_within_its_bounds(each_device, make):
    rng = kl.random.default_rng(3)
    for low, high, dtype in [
        (2**20, 2**20 + 1, "float32"),
        (-3e38, 3e38, "float32"),
        (-1.7e308, 1.7e308, "float64"),
    ]:
        x = rng.uniform(make(low), make(high), 20_000, dtype).get().astype(np.longdouble)
        fractions = (x - low) / (np.longdouble(high) - low)
        assert (
            0 <= fractions.min() < 0.01 and 0.87 < fractions.max() < 1 and abs(fractions.mean() - 0.5) < 0.02
        )
    same(rng.uniform(make(2), make(2), 1), [2.0])
    assert rng.uniform(make(2**20 + 1), make(2**20), 1000, "float32").get().min() > 2**20


@pytest.mark.parametrize("make", [float, lambda scale: np.full(1, scale)])
def test_a_normal_overflows_only_where_its_value_does(cpu, make):
    standard = kl.random.default_rng(1).standard_normal(1000, "float32").get().astype(float)
    got = kl.random.default_rng(1).normal(-(2.0**127), make(2.0**127), 1000, "float32").get()
    assert_allclose(got, (2.0**127 * (standard - 1)).astype("float32"), rtol=1e-6)


@pytest.mark.parametrize("make", [float, np.float64, lambda value: kl.load([1.0, value])])
def test_a_parameter_is_checked_whether_it_is_a_number_or_an_array(cpu, make):
    rng = kl.random.default_rng(3)
    for call, message in [
        (lambda: rng.normal(0, make(-1)), "the scale -1 is negative"),
        (lambda: rng.uniform(make(NAN), 2), "`low` is not finite"),
        (lambda: rng.uniform(0, make(1e39), dtype="float32"), "`high` is not finite in float32"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert rng.position == 0


@pytest.mark.parametrize("name", ["inv", "cholesky", "svdvals", "solve", "lstsq"])
@pytest.mark.parametrize("bad", [NAN, INF])
def test_no_factoring_of_nan_or_infinity_passes_as_success(each_device, name, bad):
    for place in ((0, 0), (2, 0), (2, 2)):
        a = np.eye(3)
        a[place] = bad
        with pytest.raises(np.linalg.LinAlgError, match="holds NaN or infinity"):
            getattr(kl.linalg, name)(a, *[np.ones(3)] * (name in ("solve", "lstsq")))


def test_cholesky_ignores_the_triangle_that_it_does_not_read(cpu):
    same(kl.linalg.cholesky([[4, NAN], [2, 2]]), [[2.0, 0], [1, 1]])
    with pytest.raises(kl.linalg.LinAlgError, match="matrix 1 of the batch is not positive definite"):
        kl.linalg.cholesky([[[4, NAN], [2, 2]], [[1, NAN], [2, 2]]])
