import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import FULL, quick_or_all, same, scattered, values

pytestmark = pytest.mark.usefixtures("each_device")
GRID = np.arange(120, dtype="i4").reshape(4, 5, 6)
KEYS = [
    [2, -1, 0],
    (slice(None), [[0, 4], [2, 1]]),
    ([0, 1], slice(None, None, -2), [5, -6]),
    (1, slice(None), [0, 2]),
    (slice(1, None), [[0], [3]], [1, 2, 3]),
    (None, ..., np.array([2, 0], "u1")),
    GRID % 7 == 0,
    (slice(None), GRID[0] % 4 == 1),
    (np.array([True, False, True, False]), 2, [1, 3]),
    GRID < 0,
    [],
    True,
]


@pytest.mark.parametrize("index", range(len(KEYS)))
def test_reading_and_writing_by_arrays(index):
    key, rng = KEYS[index], np.random.default_rng(index)
    array, expected = scattered(rng, GRID) if FULL or index in (2, 6) else kl.load(GRID), GRID.copy()
    same(array[key], GRID[key])
    for value in (-1, values(rng, GRID[key].shape, "i4"), values(rng, GRID[key].shape[-1:], "i4")):
        array[key] = expected[key] = value
        same(array, expected)


def test_masks_at_each_threshold():
    rng = np.random.default_rng(0)
    for length in (1, 127, 128, 129, 8191, 8192, 8193, 16383, 16384, 16385, 50000):
        host = rng.random(length, "f4")
        array = kl.load(host)
        same(array[array > 0.3], host[host > 0.3])
    for got, expected in zip(kl.nonzero(GRID % 11 == 3), np.nonzero(GRID % 11 == 3), strict=True):
        same(got, expected)


def test_an_array_may_index_and_overwrite_itself():
    order = np.random.default_rng(1).permutation(40000)
    array = kl.load(order)
    array[array] = kl.arange(40000)
    same(array, np.argsort(order))
    array[::-1][kl.arange(40000)] = array
    same(array, np.argsort(order)[::-1])


@pytest.mark.parametrize(
    "dtype", quick_or_all(["float16", "complex128"], ["bool", "float16", "complex64", "complex128"])
)
def test_take(dtype):
    rng = np.random.default_rng(2)
    host, indices = values(rng, (5, 6), dtype), rng.integers(-5, 5, (3, 1))
    same(kl.take(host, indices, 1), np.take(host, indices, 1))
    same(kl.take(host, -7), np.take(host, -7))
    same(kl.take_along_axis(host, indices, 0), np.take_along_axis(host, indices, 0))


def test_vector_types_move_whole():
    host = GRID.reshape(40, 3).astype("f4")
    array = kl.load(host, "float32x3")
    same(array[[5, 1]], host[[5, 1]])
    array[[0, 2]] = host[[0, 2]] = [7, 8, 9]
    array[np.arange(40) > 37] = host[np.arange(40) > 37] = 0
    same(kl.concat([array, array[:1]]), np.concat([host, host[:1]]))


def test_joins_and_rolls():
    other = np.linspace(0, 1, 60, dtype="f4").reshape(2, 5, 6)
    same(kl.concat([GRID, other, GRID[:0]]), np.concat([GRID, other, GRID[:0]]))
    same(kl.concat((GRID, GRID[:, :1]), -2), np.concat((GRID, GRID[:, :1]), -2))
    same(kl.concat([GRID, [1]], None), np.concat([GRID, [1]], None))
    for axis in (0, 2, -1):
        same(kl.stack([GRID, -GRID], axis), np.stack([GRID, -GRID], axis))
    for shift, axis in ((7, None), (-8, 1), ((1, 2, 9), (0, 2, 0)), (3, (0, 1)), (0, 0)):
        same(kl.roll(GRID, shift, axis), np.roll(GRID, shift, axis))
    assert isinstance(kl.stack([GRID, kl.load(GRID)]), kl.Array)


def test_views_share_their_data():
    array = kl.load([1, 2, 3])
    wide, tall = kl.broadcast_to(array, (2, 3)), kl.expand_dims(array, (0, -1))
    array[0] = 9
    assert wide.tolist() == [[9, 2, 3]] * 2 and wide.mT.sum(1).tolist() == [18, 4, 6]
    assert (
        tall.shape == (1, 3, 1) and tall.squeeze(0).shape == (3, 1) and kl.squeeze(tall).tolist() == [9, 2, 3]
    )
    for key in (..., [0]):
        with pytest.raises(kl.ArgumentError, match="broadcast view repeats its elements"):
            wide[key] = 0


@pytest.mark.parametrize(
    "dtype", quick_or_all(["float32", "complex128"], ["uint8", "float32", "float64", "complex128"])
)
def test_transposes_at_each_threshold(dtype):
    rng = np.random.default_rng(3)
    for shape in (
        (15, 300),
        (16, 256),
        (17, 255),
        (31, 128),
        (32, 129),
        (33, 127),
        (63, 65),
        (64, 64),
        (65, 130),
    ):
        host = values(rng, shape, dtype)
        same(kl.load(host).T.clone(), host.T)
    host = values(rng, (3, 70, 4, 45), dtype)
    crossed = kl.transpose(kl.load(host), (3, 0, 2, 1))[::-1]
    other = values(rng, crossed.shape[1:], dtype)
    same(crossed + other, host.transpose(3, 0, 2, 1)[::-1] + other)


def test_a_square_matrix_is_transposed_in_place():
    host = values(np.random.default_rng(4), (100, 100), "f4")
    array = kl.load(host)
    array[...] = array.T
    same(array, host.T)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda a: a[[0, 4]], IndexError, r"index 4 is outside axis 0 of shape \(4, 5, 6\)"),
        (lambda a: a[:, [-6]], IndexError, "index -6 is outside axis 1"),
        (lambda a: a[np.array([2**64 - 1], "u8")], IndexError, "index 18446744073709551615 is outside"),
        (lambda a: a[[0.5]], IndexError, "must hold integers, not float64"),
        (lambda a: a[[True, False]], IndexError, r"mask of shape \(2\) does not fit shape \(4, 5, 6\)"),
        (lambda a: a[[0, 1], [0, 1, 2]], IndexError, r"\(2\) and \(3\)"),
        (lambda a: a.__setitem__([0, 9], 0), IndexError, "index 9 is outside"),
        (
            lambda a: a.__setitem__(a > 117, [1, 2, 3]),
            ValueError,
            r"shape \(3\) does not fit a selection of shape \(2\)",
        ),
        (lambda a: kl.concat([a, a[:, :2]]), ValueError, r"shapes \(4, 5, 6\) and \(4, 2, 6\)"),
        (lambda a: kl.stack([a, a[0]]), ValueError, r"shapes \(4, 5, 6\) and \(5, 6\) differ"),
        (lambda a: kl.concat([]), ValueError, "no arrays to join"),
        (lambda a: kl.broadcast_to(a, (5, 6)), ValueError, r"\(4, 5, 6\) does not stretch to \(5, 6\)"),
        (lambda a: kl.squeeze(a, 1), ValueError, "has more than one entry"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(call, kind, message):
    array = kl.load(GRID)
    with pytest.raises(kind, match=message):
        call(array)
    same(array, GRID)


def test_reshape_is_a_view_where_numpys_is():
    values = np.arange(96).reshape(4, 6, 4)
    array = kl.load(values)
    for view in [lambda x: x[::2], lambda x: x[:, ::-1, None], lambda x: x[..., ::2], lambda x: x[:2].T]:
        for shape in [(-1,), (2, -1), (-1, 2), (2, 1, 3, -1), (2, -1, 3, 2, 2), (6, -1)]:
            expected, got = view(values).reshape(shape), view(array).reshape(shape)
            assert np.array_equal(got.get(), expected)
            assert (got.info().id == array.info().id) == np.shares_memory(expected, values)


def test_an_empty_ellipsis_parts_index_arrays():
    values = np.arange(60).reshape(3, 4, 5)
    for key in [np.s_[:, [0, 1], ..., [2, 3]], np.s_[:, 1, ..., [2, 3]], np.s_[:, ..., [0, 1], [2, 3]]]:
        assert np.array_equal(kl.load(values)[key].get(), values[key])


def test_numpys_other_spellings():
    values = np.arange(24).reshape(2, 3, 4)
    for call in [
        lambda _, x: x.transpose(1, 0, 2).ravel(),
        lambda _, x: x.transpose(),
        lambda xp, x: xp.concatenate([xp.permute_dims(x, (0, 2, 1))] * 2),
        lambda xp, x: xp.argsort(x % 3, kind="stable"),
    ]:
        assert np.array_equal(call(kl, kl.load(values)).get(), call(np, values))


def test_a_roll_of_the_channels_gives_a_plain_array(cpu):
    picture = kl.as_image(np.zeros((2, 2, 4), np.uint8))
    assert kl.roll(picture, 1, 0).image == picture.image
    assert kl.roll(picture, 1, -1).image is None


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["bool", "int16", "float32", "complex128"]))
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_many_small_arrays_are_joined_by_few_launches(each_device, dtype, axis):
    rng = np.random.default_rng(axis)
    shapes = [
        [length if each == axis else 3 for each in range(3)] for length in [*rng.integers(0, 40, 150), 900, 0]
    ]
    hosts = [rng.integers(0, 3, (2, *shape)).astype(dtype) for shape in shapes]
    pieces = [kl.load(host).copy_to_device()[index % 2] for index, host in enumerate(hosts)]
    expected = np.concatenate([host[index % 2] for index, host in enumerate(hosts)], axis)
    before = kl.kernel_stats().launches
    joined = kl.concatenate(pieces, axis)
    pieces[-2][...] = 0
    assert_array_equal(joined.get(), expected)
    assert kl.kernel_stats().launches - before <= 4
    assert_array_equal(kl.stack([pieces[0]] * 300, axis).get(), np.stack([hosts[0][0]] * 300, axis))


@pytest.mark.parametrize("shape", [(49, 103), (7, 1, 49, 21), (2, 70_001)])
def test_the_coordinates_of_many_true_elements(each_device, shape):
    host = np.random.default_rng(0).random(shape) < 0.9
    assert_array_equal(kl.argwhere(kl.load(host)).get(), np.argwhere(host))


@pytest.mark.parametrize(("dtype", "low", "span"), [("int16", -30_000, 60_000), ("int64", -(2**62), 2**25)])
def test_distinct_integers_of_a_long_span(each_device, dtype, low, span):
    host = np.random.default_rng(0).integers(low, low + span, 5000, dtype).repeat(2)
    for got, expected in zip(kl.unique_counts(kl.load(host)), np.unique_counts(host), strict=True):
        assert_array_equal(got.get(), expected, strict=True)
