"""Large float32 products go to tensor cores where those are quicker, and lose nothing by it."""

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.usefixtures("cuda")
SIDE = 2048


def plain_product(a, b):
    """A batch of two goes to SGEMM."""
    return (kl.stack([a, a]) @ kl.stack([b, b]))[0].get()


def factors(kind, depth):
    rng = np.random.default_rng(depth)
    a, b = rng.normal(size=(SIDE, depth)), rng.normal(size=(depth, SIDE))
    if kind == "one sign":
        a, b = abs(a), abs(b)
    if "range" in kind:
        reach = 12 if kind == "wide range" else 25
        a, b = (x * 2.0 ** rng.uniform(-reach, reach, x.shape) for x in (a, b))
    if kind == "cancelling":
        a, b = a + 100, b + 100 * (-1) ** np.arange(depth)[:, None]
    return kl.load(a.astype("float32")), kl.load(b.astype("float32"))


@pytest.mark.parametrize("depth", [4096, 5003])
@pytest.mark.parametrize("kind", ["normal", "one sign", "wide range", "wider range", "cancelling"])
def test_the_error_is_no_greater_than_sgemms(kind, depth):
    a, b = factors(kind, depth)
    exact = (a.astype("float64") @ b.astype("float64")).get()
    allowed = np.linalg.norm(plain_product(a, b) - exact)
    for left, right in [(a, b), (a.T.copy().T, b.T.copy().T)]:
        assert np.linalg.norm((left @ right).get() - exact) <= 1.001 * allowed


def test_whole_numbers_and_diagonal_matrices_are_exact():
    a, b = (kl.round(x * 20) for x in factors("normal", 4500))
    assert_array_equal((a @ b).get(), a.get().astype("float64") @ b.get())
    a, b = factors("normal", 4096)
    assert_array_equal((a @ kl.diag(b[:, 0])).get(), a.get() * b[:, 0].get())


@pytest.mark.parametrize("special", [np.inf, np.nan, 1e-42, 3.4e38])
def test_special_values_give_what_sgemm_gives(special):
    a, b = kl.ones((SIDE, 4096), "float32"), kl.ones((4096, SIDE), "float32")
    a[5] = 0
    a[5, 700] = special
    assert_array_equal((a @ b).get(), plain_product(a, b))
