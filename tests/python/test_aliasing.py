"""What is a view and what is a copy, beside NumPy."""

import math
import operator
import pickle

import kernlink as kl
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from samples import on_device, quick_or_all, same


class Program:
    """Draws statements that make views and write through them, and runs each in both libraries."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        first = np.arange(24).reshape([(24,), (4, 6), (2, 3, 4), (6, 1, 4)][seed % 4])
        self.pairs = [(first, kl.load(first))]

    def choice(self, items):
        return items[self.rng.integers(len(items))]

    def number(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def key(self, shape):
        """A function of `make`, which turns host data into an array of either library."""
        picks = []
        for extent in shape[: self.number(0, len(shape) + 2)]:
            at = self.number(-extent, extent - 1)
            bounds = slice(self.choice([None, at]), None, self.choice([1, 1, 2, -1]))
            picks += self.choice(
                [[at], [at], [at], [np.int64(at)], [np.array(at)], [bounds], [bounds], [None, bounds]]
            )
        picks += self.choice([[], [], [], [...]])
        return lambda make: tuple(make(pick) if isinstance(pick, np.ndarray) else pick for pick in picks)

    def view(self, host):
        """A function of an array and `make`."""
        key, size, rank = self.key(host.shape), host.size, host.ndim
        factor = self.choice([each for each in range(1, size + 1) if size % each == 0])
        order, turns = self.choice("CCFAK"), self.number(-3, 4)
        views = [lambda a, make: a[key(make)]] * 6 + [
            lambda a, _: a.T,
            lambda a, _: a.real,
            lambda a, _: a.copy(),
            lambda a, _: a.flatten(),
            lambda a, _: a.ravel(),
            lambda a, _: np.ravel(a, order),
            lambda a, _: a.reshape(-1),
            lambda a, _: a.reshape(factor, -1),
            lambda a, _: np.squeeze(a),
            lambda a, _: np.atleast_2d(a),
            lambda a, _: np.atleast_3d(a),
        ]
        if rank > 0:
            one, other = self.number(-rank, rank - 1), self.number(-rank, rank - 1)
            entry, cut = self.number(0, host.shape[one] - 1), self.number(1, host.shape[one])
            views += [
                lambda a, _: np.flip(a, one),
                lambda a, _: np.swapaxes(a, one, other),
                lambda a, _: np.moveaxis(a, one, other),
                lambda a, _: np.rollaxis(a, one, other),
                lambda a, _: np.expand_dims(a, one),
                lambda a, _: np.unstack(a, axis=one)[entry],
                lambda a, _: np.array_split(a, cut, one)[-1],
                lambda a, _: np.split(a, [entry], one)[1],
            ]
        if rank > 1:
            views += [
                lambda a, _: np.rot90(a, turns),
                lambda a, _: np.fliplr(a),
                lambda a, _: np.matrix_transpose(a),
            ]
        return self.choice(views)

    def step(self):
        host, ours = self.choice(self.pairs)
        kind, amount = self.number(0, 9), self.number(1, 99)
        if kind < 6:
            view = self.view(host)
            made = view(host, np.array), view(ours, kl.load)
            if made[0].ndim <= 4:
                self.pairs.append(made)
        elif kind < 8:
            # A number is rebound by this, and an array is written.
            self.pairs.append((operator.iadd(host, amount), operator.iadd(ours, amount)))
        elif isinstance(host, np.ndarray):
            key = self.key(host.shape)
            fitting = [pair for pair in self.pairs if pair[0].shape in ((), host[key(np.array)].shape)]
            value = self.choice([*fitting, (amount, amount)])
            # NumPy copes with overlap only in part.
            host[key(np.array)], ours[key(kl.load)] = np.copy(value[0]), value[1]


@pytest.mark.parametrize("first_seed", quick_or_all([0], range(0, 600, 60)))
def test_random_programs_of_views_and_writes(each_device, first_seed):
    for seed in range(first_seed, first_seed + quick_or_all(16, 60)):
        program = Program(seed)
        for _ in range(30):
            program.step()
        for host, ours in program.pairs:
            assert ours.tolist() == host.tolist(), seed


@pytest.mark.parametrize("size", [3, 5000])
@pytest.mark.parametrize("make", [kl.load, on_device, lambda host: kl.load(host) + 0])
def test_an_element_keeps_its_value(each_device, make, size):
    a = make(np.arange(size) + 1)
    a[0], a[-1] = a[-1], a[0]
    first, history = a[0], []
    for _ in range(3):
        history.append(a[1])
        a += 1
    a.unload()
    assert [int(each) for each in [first, *history]] == [size, 2, 3, 4]


def test_an_element_of_a_large_array_does_not_keep_it_alive(each_device):
    before, probes = kl.memory_stats().live_bytes, []
    for turn in range(8):
        probes.append(
            (kl.arange(1 << 17) + turn)[5] if turn % 2 else (kl.arange(1 << 17) + turn)[5, ...].copy()
        )
    assert kl.memory_stats().live_bytes - before < 1 << 20
    assert [int(probe) for probe in probes] == list(range(5, 13))


def test_taking_an_element_moves_nothing_to_the_host(each_device):
    if each_device.name == "cpu":
        pytest.skip("its memory is the host's")
    arrays = [on_device(np.arange(size)) for size in (10, 10_000)]
    before = kl.memory_stats().downloads
    elements = [a[7] for a in arrays]
    assert kl.memory_stats().downloads == before
    assert [int(element) for element in elements] == [7, 7]


def test_a_number_is_rebound_by_an_operator_in_place(cpu):
    a = kl.load([1, 2, 3])
    for start in (a[0], a.min(), a[1] - 1, kl.abs(-a[0]), a[:1] @ a[:1]):
        total = start
        total += 0.5
        assert (int(start), float(total)) == (1, 1.5)
    zero_axes = alias = kl.zeros(())
    alias += 1
    assert float(zero_axes) == 1


def test_a_write_to_an_element_is_refused_rather_than_lost(kernel):
    seven, a = kernel("KERNEL void seven(GLOBAL long* a) { *a = 7; }", block=1), kl.zeros(2, "int64")
    for write in (seven, lambda x: np.add(3, 4, out=x), lambda x: x.__setitem__(..., 7)):
        with pytest.raises(kl.ArgumentError, match=r"a\[i, \.\.\.\] is a view"):
            write(a[1])
        a[...] = 0
        write(a[1, ...])
        assert a.tolist() == [0, 7]


def test_a_number_can_be_shared_and_pickled(cpu):
    a = kl.load([[3, 1], [0, 0]])
    assert np.from_dlpack(a[0, 0]) == 3
    a[pickle.loads(pickle.dumps(a[0, 1]))][0] = 7
    assert a.tolist() == [[3, 1], [7, 0]]


def test_a_position_that_was_computed_gives_a_view_as_an_integer_does(cpu):
    a = kl.load([[1, 2], [9, 4]])
    a[a[:, 0].argmax()][1] = 0
    a[kl.load(0)][1] = 0
    assert a.tolist() == [[1, 2], [9, 0]]


def test_the_parts_of_complex_numbers_are_views(each_device):
    z = kl.load([1 + 2j, 3 + 4j]) * 1
    kl.real(z)[0] = 7
    kl.imag(z)[1] = 8
    z.real += 1
    np.imag(z)[0] = 5
    assert z.tolist() == [8 + 5j, 4 + 8j]
    z.imag = [0, 1]
    assert z.tolist() == [8, 4 + 1j]
    with pytest.raises(kl.ArgumentError, match="cannot be written"):
        z.real.imag[0] = 1


def test_a_part_of_a_pending_expression_fuses(cpu):
    z = on_device(np.array([1 + 2j, 3 + 4j]))
    before = kl.kernel_stats().launches
    same(kl.imag(z * z) + 1, [5.0, 25.0])
    assert kl.kernel_stats().launches == before + 1


def test_matmul_in_place(cpu):
    a = kl.load([[1, 2], [3, 4], [5, 6]])
    top = a[:2]
    top @= top
    assert a.tolist() == [[7, 10], [15, 22], [5, 6]]
    with pytest.raises(ValueError, match=r"shape \(2, 1\)"):
        top @= [[1], [1]]
    with pytest.raises(TypeError, match="cannot be written in place"):
        top @= np.eye(2)


CUBE = np.arange(24).reshape(2, 3, 4)
VIEW_CALLS = {
    "swapaxes": lambda xp, a: xp.swapaxes(a, 0, -1),
    "moveaxis": lambda xp, a: xp.moveaxis(a, (0, 1), (-1, 0)),
    "rollaxis": lambda xp, a: xp.rollaxis(a, 0, 3),
    "rot90": lambda xp, a: xp.rot90(a, -1, (2, 0)),
    "flipud": lambda xp, a: xp.flipud(a),
    "split": lambda xp, a: xp.split(a, [3, 1, 9], axis=2),
    "array_split": lambda xp, a: xp.array_split(a, 6, -1),
    "hsplit": lambda xp, a: xp.hsplit(a, 3) + xp.hsplit(a[0, 0], 2),
    "vsplit": lambda xp, a: xp.vsplit(a, 2),
    "dsplit": lambda xp, a: xp.dsplit(a, np.array([-1])),
    "unstack": lambda xp, a: xp.unstack(a, axis=1),
    "atleast": lambda xp, a: xp.atleast_3d(a[0], a[0, 0], a[0, 0, 0, ...]),
    "broadcast_arrays": lambda xp, a: xp.broadcast_arrays(a[:, :1], a[0]),
    "diagonal": lambda xp, a: [xp.diagonal(a, offset, 2, 1) for offset in range(-5, 5)],
    "linalg": lambda _, a: [np.linalg.diagonal(a, offset=1), np.linalg.matrix_transpose(a)],
    "windows": lambda _, a: [sliding_window_view(a, (2, 3), (-1, 1)), sliding_window_view(a[0], (2, 2))],
    "reshape": lambda _, a: (
        [np.reshape(a.T, (6, 4), order) for order in "CFA"] + [np.reshape(a, 24, copy=True)]
    ),
}


@pytest.mark.parametrize("name", VIEW_CALLS)
@pytest.mark.parametrize("xp", [kl, np])
def test_a_view_function_follows_later_writes(cpu, xp, name):
    host, ours = CUBE.copy(), kl.load(CUBE)
    wanted, got = VIEW_CALLS[name](np, host), VIEW_CALLS[name](xp, ours)
    host *= 3
    ours *= 3
    if isinstance(wanted, np.ndarray):
        wanted, got = [wanted], [got]
    assert type(got) is type(wanted)
    for each, reference in zip(got, wanted, strict=True):
        assert isinstance(each, kl.Array)
        same(each, reference)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: kl.split(a, 2, 1), "does not divide into 2 equal parts"),
        (lambda a: kl.split(a, 0), "at least 1"),
        (lambda a: kl.split(a, [0.5]), "must be an integer"),
        (lambda a: kl.array_split(a, 2**40), "limit"),
        (lambda a: kl.swapaxes(a, 0, 3), "has no axis 3"),
        (lambda a: kl.moveaxis(a, (0, 1), 2), "2 axes to move"),
        (lambda a: kl.diagonal(a, 0, 1, 1), "given twice"),
        (lambda a: kl.sliding_window_view(a, 5, 2), "does not fit"),
        (lambda a: operator.iadd(kl.sliding_window_view(a, 2, 2), 1), "overlapping windows"),
        (lambda a: np.reshape(a.T, -1, copy=False), "copy is False"),
        (lambda a: kl.broadcast_to(a, (2, 2, 3, 4)).__setitem__(0, 1), "cannot be written"),
    ],
)
def test_a_view_that_cannot_be_is_refused(cpu, call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(kl.load(CUBE))


def test_a_write_through_one_of_numpys_occasional_views_reaches_the_array(cpu):
    for view_of in (lambda a: np.einsum("ii->i", a), lambda a: np.real_if_close(a)[0], np.diag):
        a = kl.zeros((2, 2))
        view_of(a)[0] = 5
        assert a.tolist() == [[5, 0], [0, 0]]


def test_windows_that_do_not_overlap_can_be_written(cpu):
    a = kl.zeros(7, "int64")
    kl.sliding_window_view(a, 2)[::3][...] = [1, 2]
    assert a.tolist() == [1, 2, 0, 1, 2, 0, 0]


def test_numpy_can_ask_what_shares_memory(cpu):
    a, host = kl.arange(6), np.arange(6)
    pairs = [(a, a[::-1]), (a[::2], a[1::2]), (a, a.copy()), (a, host), (kl.from_dlpack(host), host[2:])]
    assert [np.shares_memory(*pair) for pair in pairs] == [True, False, False, False, True]
    assert np.may_share_memory(a[::2], a[1::2]) and not np.may_share_memory(a[:3], a[3:])


NEW_ARRAYS = {
    "inv": lambda a: kl.linalg.inv(a),
    "svd": lambda a: kl.linalg.svd(a)[0],
    "fft": lambda a: kl.fft.fft(a, axis=0),
    "sort": lambda a: kl.sort(a, 0),
    "cumsum": lambda a: kl.cumsum(a, 0),
    "sum": lambda a: kl.sum(a, ()),
    "max": lambda a: kl.max(a, ()),
    "roll": lambda a: kl.roll(a, 0),
    "concat": lambda a: kl.concat([a]),
    "astype": lambda a: a.astype(a.dtype),
    "clip": lambda a: kl.clip(a),
}


@pytest.mark.parametrize("name", NEW_ARRAYS)
@pytest.mark.parametrize("side", [1, 3])
def test_a_result_has_its_own_elements_in_row_major_order(cpu, name, side):
    host = np.eye(side) + 1
    a = kl.load(host)
    result = NEW_ARRAYS[name](a)
    result.ravel()[-1] = math.pi
    assert result.get().flat[-1] == math.pi
    same(a, host)


@pytest.mark.always
@pytest.mark.parametrize("count", [2, 70_000])
def test_the_last_value_for_a_position_is_kept(each_device, count):
    rng = np.random.default_rng(count)
    rows, columns = rng.integers(0, 2, count), rng.integers(-3, 3, count)
    for key in (rows, (rows, columns), (slice(None), columns)):
        host, ours = np.zeros((4, 5), np.int64), kl.zeros((4, 5), "int64")
        values = np.arange(host[::-1][key].size).reshape(host[::-1][key].shape)
        host[::-1][key], ours[::-1][key] = values, values
        same(ours, host)


def test_an_assignment_converts_and_broadcasts_as_numpys_does(cpu):
    for dtype, key, value in [
        ("int16", ..., -2.7),
        ("uint8", 0, [1.9, 200.5]),
        ("int64", [1, 0], np.float32([[[0.5, 7.5]]])),
        ("bool", 1, [0, 2.5]),
        ("bool", (0, 0), 7),
        ("float32", 0, np.ones((1, 1, 2))),
    ]:
        host, ours = np.zeros((2, 2), dtype), kl.zeros((2, 2), dtype)
        host[key], ours[key] = value, value
        same(ours, host)


@pytest.mark.parametrize("value", [math.nan, 300, [1, 2, 3], 1j])
def test_a_bad_value_is_no_index_error(cpu, value):
    with pytest.raises(kl.ArgumentError) as caught:
        kl.zeros(2, "uint8")[:] = value
    assert not isinstance(caught.value, IndexError)


def test_a_bad_position_is_an_index_error_everywhere(cpu):
    a = kl.zeros((2, 2))
    for call in (
        lambda: a[2],
        lambda: a[[0, 1], [0, 1, 0]],
        lambda: a.__setitem__([5], 1),
        lambda: kl.take(a, [4]),
    ):
        with pytest.raises(IndexError):
            call()


@pytest.mark.parametrize(("length", "count"), [(3000, 9000), (50_000, 3000), (600_000, 3000)])
def test_the_last_value_wins_however_much_of_the_array_is_named(length, count):
    rng = np.random.default_rng(length)
    expected, places = rng.random(length), rng.choice(rng.integers(0, length - 5, count // 3), count)
    array, values = kl.load(expected), rng.random(count)
    array[5:][places] = values
    expected[5:][places] = values
    np.testing.assert_array_equal(array.get(), expected)


@pytest.mark.parametrize("length", [200, 100_000])
@pytest.mark.parametrize("longest", [40, 130])
def test_at_combines_runs_of_every_length_in_order(each_device, length, longest):
    rng = np.random.default_rng(longest)
    places = rng.permutation(np.repeat(rng.choice(length, longest, replace=False), range(1, longest + 1)))
    terms, expected = rng.normal(size=len(places)).astype("float32"), np.ones(length, "float32")
    ours = kl.load(expected)
    kl.subtract.at(ours, kl.load(places), kl.load(terms))
    np.subtract.at(expected, places, terms)
    np.testing.assert_array_equal(ours.get(), expected)


def test_rolled_indices_and_values_are_assigned_in_their_order(each_device):
    def steps(xp):
        places, values = xp.arange(4096) % 3 // 2, xp.arange(4096)
        terms = xp.where(values == 0, -1e8, xp.where(values == 4095, 1e8, 1)).astype("float32")
        a, b, totals = xp.zeros(2, "int64"), xp.zeros(2, "int64"), xp.zeros(2, "float32")
        a[places] = xp.roll(values, 1)
        b[xp.pad(places[1:], (1, 0), "edge")] = values
        xp.subtract.at(totals, places, xp.roll(terms, 1))
        return [each.tolist() for each in (a, b, totals)]

    assert steps(kl) == steps(np)


def test_power_at_refuses_a_negative_exponent_of_integers(each_device):
    a = kl.array([2, 3])
    with pytest.raises(kl.ArgumentError, match="negative power -1"):
        kl.power.at(a, [0], kl.array([-1]))
    assert a.tolist() == [2, 3]
