"""A generator's distributions beside SciPy's, and its choices and orders beside what they must be."""

import itertools
import pickle

import kernlink as kl
import numpy as np
import pytest
from samples import FULL
from scipy import stats

COUNT = 1_000_000 if FULL else 100_000
# Each test is seeded. A right sampler would fail one once in so many seeds.
SIGNIFICANCE = 1e-5
CONTINUOUS = [
    ("exponential", (2,), stats.expon(scale=2)),
    ("standard_exponential", (), stats.expon()),
    *[("gamma", (shape, 3), stats.gamma(shape, scale=3)) for shape in (0.05, 0.7, 1, 1.1, 9, 1e6)],
    ("standard_gamma", (2.5,), stats.gamma(2.5)),
    *[("beta", pair, stats.beta(*pair)) for pair in [(0.3, 0.6), (1, 4), (30, 2)]],
    *[("chisquare", (df,), stats.chi2(df)) for df in (1, 2, 7)],
    ("noncentral_chisquare", (0.5, 4), stats.ncx2(0.5, 4)),
    ("f", (3, 8), stats.f(3, 8)),
    ("noncentral_chisquare", (1.5, 4), stats.ncx2(1.5, 4)),
    ("noncentral_f", (3, 8, 2), stats.ncf(3, 8, 2)),
    ("standard_t", (1.5,), stats.t(1.5)),
    ("standard_cauchy", (), stats.cauchy()),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("rayleigh", (2,), stats.rayleigh(scale=2)),
    ("weibull", (0.7,), stats.weibull_min(0.7)),
    ("pareto", (3,), stats.lomax(3)),
    ("power", (3,), stats.powerlaw(3)),
    ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
    ("wald", (2, 5), stats.invgauss(2 / 5, scale=5)),
    *[("vonmises", (0, kappa), stats.vonmises(kappa)) for kappa in (1e-9, 0.01, 3, 1e5, 1e7)],
]
COUNTS = [
    *[("poisson", (mean,), stats.poisson(mean)) for mean in (0.1, 9.9, 10, 300, 1e12)],
    *[
        ("binomial", pair, stats.binom(*pair))
        for pair in [(1, 0.5), (30, 0.3), (20, 0.5), (900, 0.97), (10**10, 0.2)]
    ],
    ("negative_binomial", (2.5, 0.2), stats.nbinom(2.5, 0.2)),
    ("geometric", (0.1,), stats.geom(0.1)),
]


def named(cases):
    return pytest.mark.parametrize(
        ("name", "parameters", "reference"), cases, ids=[f"{case[0]}{case[1]}" for case in cases]
    )


def assert_follows(sample, reference):
    """Pearson's test on bins of about equal probability, with finer ones in the tails."""
    edges = np.unique(reference.ppf([0.001, 0.01, *np.linspace(0.025, 0.975, 39), 0.99, 0.999]))
    edges = edges[reference.cdf(edges) < 1]
    expected = np.diff(reference.cdf(edges), prepend=0, append=1) * sample.size
    observed = np.bincount(np.searchsorted(edges, sample), minlength=edges.size + 1)
    assert stats.chisquare(observed, expected).pvalue > SIGNIFICANCE


@named(CONTINUOUS)
def test_a_continuous_distribution(each_device, name, parameters, reference):
    for dtype in ("float64", "float32") if FULL else ("float64",):
        sample = getattr(kl.random.default_rng(3), name)(*parameters, size=COUNT, dtype=dtype)
        assert sample.dtype == dtype
        # Below float32's least value, that order's lowest bin is all zeros.
        if dtype == "float64" or parameters != (0.05, 3):
            assert_follows(sample.get(), reference)


@named(COUNTS)
def test_a_distribution_of_counts(each_device, name, parameters, reference):
    sample = getattr(kl.random.default_rng(4), name)(*parameters, size=COUNT)
    assert sample.dtype == "int64"
    if parameters == (1e12,):
        reference = stats.norm(1e12, 1e6)
    assert_follows(sample.get(), reference)


def test_parameters_broadcast_and_may_lie_at_their_limits(each_device):
    rng = kl.random.default_rng(5)
    gammas = rng.gamma([0, 0.5, 4], [[1], [2]], (COUNT, 2, 3)).get()
    assert not gammas[..., 0].any()
    assert_follows(gammas[:, 1, 1], stats.gamma(0.5, scale=2))
    assert_follows(gammas[:, 0, 2], stats.gamma(4))
    assert rng.binomial([7, 7, 0], [0, 1, 0.5]).tolist() == [0, 7, 0]
    assert (rng.poisson(0).item(), rng.geometric(1).item()) == (0, 1)
    integers = rng.integers([-3, 10], [0, 12], (500, 2), endpoint=True).get()
    assert (set(integers[:, 0]), set(integers[:, 1])) == ({-3, -2, -1, 0}, {10, 11, 12})


def test_vectors(each_device):
    rng, chances = kl.random.default_rng(6), [0.1, 0, 0.25, 0.05, 0.6]
    counts = rng.multinomial(200, chances, COUNT).get()
    assert (counts.sum(axis=1) == 200).all() and not counts[:, 1].any()
    for outcome in (0, 3, 4):
        assert_follows(counts[:, outcome], stats.binom(200, chances[outcome]))
    for alpha in ([0.2, 1, 3], [2, 1, 3]):
        shares = rng.dirichlet(alpha, COUNT).get()
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        assert_follows(shares[:, 0], stats.beta(alpha[0], 4))
    points = rng.multivariate_normal([1, 2, 3], [[4, 1, 0], [1, 1, 0], [0, 0, 0]], COUNT).get()
    assert_follows(points[:, 0] - 2 * points[:, 1] + points[:, 2], stats.norm(0, 2))


def test_every_order_and_every_choice_is_as_likely_as_it_should_be(each_device):
    rng = kl.random.default_rng(7)
    rows = rng.permuted(kl.tile(kl.arange(4), (24_000, 1)), axis=1).get()
    orders, counts = np.unique(rows, axis=0, return_counts=True)
    assert orders.tolist() == list(map(list, itertools.permutations(range(4))))
    assert stats.chisquare(counts).pvalue > SIGNIFICANCE
    order = rng.permutation(COUNT).get()
    assert (np.sort(order) == np.arange(COUNT)).all()
    assert stats.spearmanr(order, np.arange(COUNT)).pvalue > SIGNIFICANCE
    chosen = rng.choice([10, 20, 30, 40], COUNT, p=[0.5, 0, 0.2, 0.3]).get()
    assert_follows(chosen, stats.rv_discrete(values=([10, 30, 40], [0.5, 0.2, 0.3])))
    for population in (6000, 30_000, 10**15):
        few = rng.choice(population, 5000, replace=False).get()
        assert np.unique(few).size == 5000 and stats.kstest(few / population, "uniform").pvalue > SIGNIFICANCE
    firsts = [rng.choice(3, 2, False, [0.7, 0, 0.3]).tolist() for _ in range(300)]
    assert stats.binomtest(firsts.count([0, 2]), 300, 0.7).pvalue > SIGNIFICANCE
    assert firsts.count([0, 2]) + firsts.count([2, 0]) == 300


def test_shuffle_writes_arrays_and_lists_in_place(each_device):
    grid = np.arange(60).reshape(20, 3)
    for rows in (kl.array(grid), grid.copy(), grid.tolist()):
        kl.random.shuffle(rows)
        assert np.asarray(rows).tolist() != grid.tolist() == sorted(np.asarray(rows).tolist())


def test_shuffle_takes_a_list_of_anything(cpu):
    items = [1, 2.5, True, "a", None, [3], 7, 8]
    shuffled = items.copy()
    kl.random.default_rng(0).shuffle(shuffled)
    assert shuffled != items and sorted(map(id, shuffled)) == sorted(map(id, items))


def test_the_older_functions_share_a_stream_that_a_seed_repeats(each_device):
    def draws(source):
        return [
            source.rand(2, 1).tolist(),
            source.randn().item(),
            source.randint(9, size=3).tolist(),
            source.poisson(4).item(),
        ]

    kl.random.seed(11)
    first = draws(kl.random)
    assert first != draws(kl.random)
    assert first == draws(pickle.loads(pickle.dumps(kl.random.RandomState(11))))
    assert kl.random.choice(["left", "right"], p=[0, 1]) == "right"
    assert kl.random.choice(["H", "T"], 2, p=[1, 0]).tolist() == ["H", "H"]
    sequence = kl.random.SeedSequence(5)
    assert kl.random.default_rng(sequence).seed == sequence.generate_state(1, "uint64")[0]
    assert kl.random.Generator(kl.random.PCG64(1)).seed == np.random.PCG64(1).random_raw()
    assert kl.random.default_rng(2**100).seed != kl.random.default_rng(2**101).seed
    generators = [
        kl.random.default_rng([1, 2]),
        kl.random.default_rng([2, 1]),
        *kl.random.default_rng(1).spawn(3),
    ]
    assert len({each.random().item() for each in generators}) == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rng: rng.gamma(-1), "`shape` must be at least 0, not -1"),
        (lambda rng: rng.beta([1, 0], 1), "`a` must be above 0"),
        (lambda rng: rng.poisson(np.nan), "`lam` must be from 0"),
        (lambda rng: rng.binomial(5, [0.5, 1.5]), "`p` must be from 0 to 1, not 1.5"),
        (lambda rng: rng.triangular(0, 5, 1), "`mode` must lie"),
        (lambda rng: rng.multinomial(5, [0.9, 0.9, 0]), "sum to more than 1"),
        (lambda rng: rng.multivariate_normal([0, 0], [[1, 2], [2, 1]]), "positive semi-definite"),
        (lambda rng: rng.choice(3, 4, replace=False), "4 entries cannot be chosen from 3"),
        (lambda rng: rng.choice(2, p=[0.5, 0.6]), "sum to 1.1"),
        (lambda rng: rng.integers([0, 5], 5), "there are none"),
        (lambda rng: rng.poisson(300, dtype="int8"), "int8"),
    ],
)
def test_a_bad_parameter_is_named(cpu, call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(kl.random.default_rng(0))
