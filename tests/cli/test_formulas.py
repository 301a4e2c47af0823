"""`map` and `kernlink eval` give a formula one meaning, which is NumPy's."""

import json
import re

import numpy as np
import pytest

kl = pytest.importorskip("kernlink")

A, B = np.array([-2, 0, 2, 3, 6]), np.array([1, 0, 2, 0, 5])
BINDINGS = f"a={A.tolist()}", f"b={B.tolist()}"

# Each formula, and what it means in NumPy.
MEANINGS = {
    "(a & 3) == 2": (A & 3) == 2,
    "a & (3 == 2)": A * 0,
    "a | b ^ 1 & a << 1 + b": A | B ^ 1 & A << 1 + B,
    "a > 0 && b > 0 || a < b": (A > 0) & (B > 0) | (A < B),
    "a > 0 and b > 0 or a < b": (A > 0) & (B > 0) | (A < B),
    "a && b": np.logical_and(A, B),
    "a and b": [a and b for a, b in zip(A, B, strict=True)],
    "a or b": [a or b for a, b in zip(A, B, strict=True)],
    "!a * 2 + !(a == b)": (A == 0) * 2 + (A != B),
    "not a or not (b > 1)": (A == 0) | (B <= 1),
    "a < 0 ? -1 : a > 2 ? 1 : 0": np.select([A < 0, A > 2], [-1, 1]),
    "-1 if a < 0 else 1 if a > 2 else 0": np.select([A < 0, A > 2], [-1, 1]),
    "-a ** 2 + 2 ** 3 ** 2 + a // 4 + a % 4": -(A**2) + 512 + A // 4 + A % 4,
    "a / 4 * 2 ** -1": A / 8,
    "0x1e-1 + 0XF + 0b11 + 0o17 + 1_000 + 1.5f + .5e+1 + 1. + (2j).imag": 1071.5,
    "true + True + false + False": 2,
    "(pi == M_PI) & (e == M_E) & (inf == INFINITY) & isnan(nan) & isnan(NAN)": True,
    "max(a, b) + min(a, 2) + Max(a, 0.5)": np.maximum(A, B) + np.minimum(A, 2) + np.maximum(A, 0.5),
    "fabsf(a) + Ceiling(a / 4) + kl.power(b, 2) + a.clip(0, 2)": abs(A)
    + np.ceil(A / 4)
    + B**2
    + A.clip(0, 2),
    "2 ** 63 - 1 - 2 ** 62 * 2 + (1 << 63) - 9223372036854775800": 7,
    "a" + " + a" * 300: 301 * A,
}


@pytest.mark.parametrize("formula", MEANINGS, ids=lambda text: text[:30])
def test_a_formula_has_one_meaning(kernlink, formula):
    expected = np.asarray(MEANINGS[formula])
    mapped = kl.map(formula, a=kl.load(A, device="cpu"), b=kl.load(B, device="cpu")).get()
    printed = json.loads(kernlink("eval", formula, *BINDINGS, "--device", "cpu"))
    np.testing.assert_array_equal(mapped, expected, strict=True)
    np.testing.assert_array_equal(printed, expected)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        *[(f"a {bit} 3 {test} 2", "use parentheses") for bit in "&|^" for test in ("==", "<")],
        ("a != 2 | b", "use parentheses"),
        ("a > 0 & b > 0", "use parentheses"),
        ("b && a + 1 & 3 >= 2", "use parentheses"),
        ("0 < a <= 3", "do not chain"),
        ("a < b == b", "do not chain"),
        ("a == b != 1", "do not chain"),
        ("!a == b", "use parentheses"),
        ("2 * !a < b", "use parentheses"),
        ("not a == b", "use parentheses"),
        ("not a & b", "use parentheses"),
        ("a ? 1 : 2 if b else 3", "need parentheses"),
        ("1 if a else b ? 2 : 3", "need parentheses"),
        ("a + 010", "octal"),
        ("a + 1e", "malformed"),
        ("a * 10 ** 20", "does not fit 64 bits"),
        ("a + (1 << 64)", "does not fit 64 bits"),
        ("roundf(a)", "no function `roundf`"),
        ("a if b", "`else` is missing"),
        ("a ? b", "`:` is missing"),
    ],
)
def test_what_c_and_python_read_differently_is_refused_everywhere(kernlink, formula, words):
    assert words in kernlink.error(2, "eval", formula, *BINDINGS, "--device", "cpu")
    terms = {"spot": 1, "expiry": 1, "rate": 0, "volatility": 0.2}
    for call in (
        lambda: kl.map(formula, a=A, b=B),
        lambda: kl.fold(formula, 0, A),
        lambda: kl.finance.simulate(formula, variables={"a": 1, "b": 2}, **terms),
    ):
        with pytest.raises(kl.ArgumentError, match=re.escape(words)):
            call()


def test_max_of_an_array_and_an_axis_is_never_guessed(kernlink):
    for formula in ("max(a, 0)", "min(a, -1)", "max(a, None)", "max(a, (0,))"):
        assert "imum(a, b), or m" in kernlink.error(2, "eval", formula, *BINDINGS, "--device", "cpu")
    reductions = "max(a, axis=0) + a.max(0) + kl.max(a, 0) + max(a)"
    assert kernlink("eval", reductions, *BINDINGS, "--device", "cpu") == "24\n"


@pytest.mark.parametrize(
    "formula", ["a[0]", "(a, b)", "a @ b", "sum(a)", "a.max(0)", "min(a, b, 0)", "a.T", "'a'", "None"]
)
def test_map_refuses_what_is_not_element_wise(formula):
    with pytest.raises(kl.ArgumentError, match="element by element"):
        kl.map(formula, a=A, b=B)
