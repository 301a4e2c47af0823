"""Times image analysis beside cuCIM and CuPy on a GPU, and beside scikit-image, SciPy and OpenCV on a CPU.

Each result is first checked against that of the first peer. The rows of hard shapes have no peer: their ratio
is how many times as long as on an ordinary mask the call takes.
"""

import argparse
import functools
import importlib
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import kernlink as kl
import numpy
from everyday.library import Library


class Row(NamedTuple):
    name: str
    ours: str
    peer: str
    # On a GPU.
    target: float
    opencv: str = ""
    # The error allowed, as a share of the greatest value.
    within: float = 0
    # Another way that cuCIM has.
    cucim: str = ""


def median_rows() -> Iterator[Row]:
    for side, targets in {3: (4, 4, 4), 7: (5, 5, 5), 31: (10, 50)}.items():
        for pixels, target in zip(("uint8", "uint16", "float32"), targets, strict=False):
            ours = f"np.image.median({pixels}, {side // 2})"
            peer = f"ndimage.median_filter({pixels}, {side}, mode='nearest')"
            yield Row(
                f"median-{side}-{pixels}",
                ours,
                peer,
                target,
                f"cv2.medianBlur({pixels}, {side})",
                cucim=f"skimage.filters.median({pixels}, np.ones(({side}, {side}), bool))",
            )


ROWS = [
    *median_rows(),
    Row(
        "label",
        "np.image.label(mask)",
        "ndimage.label(mask)[0]",
        2,
        "cv2.connectedComponents(mask.view('uint8'), connectivity=4)",
    ),
    Row("label-volume", "np.image.label(solid)", "ndimage.label(solid)[0]", 2),
    Row(
        "measure",
        "np.image.measure(labels, uint16, ['area', 'centroid', 'box', 'mean'])['mean']",
        "skimage.measure.regionprops_table(labels, uint16, ['area', 'centroid', 'bbox', 'intensity_mean'])"
        "['intensity_mean']",
        5,
        within=1e-4,
    ),
    Row(
        "distance",
        "np.image.distance(mask)",
        "ndimage.distance_transform_edt(mask)",
        1.5,
        "cv2.distanceTransform(mask.view('uint8'), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)",
        1e-6,
    ),
    Row(
        "distance-volume",
        "np.image.distance(solid)",
        "ndimage.distance_transform_edt(solid)",
        1.5,
        within=1e-6,
    ),
    Row("fill-holes", "np.image.fill_holes(mask)", "ndimage.binary_fill_holes(mask)", 3),
    Row(
        "remove-small",
        "np.image.remove_small(mask, 200)",
        "skimage.morphology.remove_small_objects(mask, max_size=199)",
        2,
    ),
    Row(
        "canny",
        "np.image.canny(float32, 1.5, 0.02, 0.05)",
        "skimage.feature.canny(float32, 1.5, 0.02, 0.05)",
        5,
        "cv2.Canny(cv2.GaussianBlur(cv2.convertScaleAbs(float32, alpha=255), (13, 13), 1.5), "
        "5, 13, L2gradient=True)",
    ),
    Row(
        "clahe",
        "np.image.equalize(uint16, len(uint16) // 8)",
        "skimage.exposure.equalize_adapthist(uint16, len(uint16) // 8) * 65535",
        10,
        "cv2.createCLAHE(2.56).apply(uint16)",
        0.004,
    ),
    Row(
        "erode-disk",
        "np.image.erode(uint16, mask=np.image.disk(10))",
        "ndimage.minimum_filter(uint16, footprint=formulas.round_mask(np, 10, 2), mode='nearest')",
        20,
        "cv2.erode(uint16, formulas.round_mask(np, 10, 2).view('uint8'))",
    ),
    Row(
        "rotate-cubic",
        "np.image.rotate(float32, 30, filter='cubic', padding='reflect')",
        "ndimage.rotate(float32, 30, reshape=False, mode='mirror')",
        5,
        "cv2.warpAffine(float32, cv2.getRotationMatrix2D([len(float32) / 2] * 2, 30, 1), "
        "float32.shape, flags=2, borderMode=4)",
        1e-3,
    ),
    *(
        Row(
            name,
            f"np.image.deconvolve(volume, {psf}, 10)",
            f"skimage.restoration.richardson_lucy(volume, {psf}, 10, clip=False)",
            2,
            within=1e-3,
        )
        for name, psf in {"deconvolve": "gaussian_psf", "deconvolve-measured": "measured_psf"}.items()
    ),
    Row(
        "watershed",
        "np.image.watershed(depths, markers, mask=mask)",
        "skimage.segmentation.watershed(depths, markers, mask=mask)",
        100,
    ),
]
HARD_CALLS = {
    "label": "np.image.label(mask)",
    "measure": "np.image.measure(labels, uint16, ['area', 'centroid', 'box', 'mean'])",
    "fill-holes": "np.image.fill_holes(mask)",
    "distance": "np.image.distance(mask)",
    "reconstruct": "np.image.reconstruct(uint8 * mask * (markers > 0), (uint8 | 128) * mask)",
    "watershed": "np.image.watershed(uint8 * 0, markers, mask=mask)",
    "skeletonize": "np.image.skeletonize(mask)",
}


class Inputs:
    """Host arrays, which are made when first asked for."""

    def __init__(self, side: int) -> None:
        self.side, self.rng = side, kl.random.default_rng(side)

    def smooth(self, shape: tuple[int, ...], sigma: float) -> Any:
        return kl.image.rescale(
            kl.image.gaussian(
                self.rng.random(shape, "float32"), sigma, axes=range(len(shape)), padding="reflect"
            )
        )

    @functools.cached_property
    def field(self) -> Any:
        return self.smooth((self.side, self.side), 8).get()

    @functools.cached_property
    def volume(self) -> Any:
        side = round((2 * self.side**2) ** (1 / 3))
        return self.smooth((side // 2, side, side), 4).get()

    @functools.cached_property
    def float32(self) -> Any:
        return (0.9 * kl.load(self.field) + 0.1 * self.rng.random(self.field.shape, "float32")).get()

    @functools.cache  # noqa: B019
    def __getitem__(self, name: str) -> Any:
        def above_quantile(values: Any) -> Any:
            return values > numpy.quantile(values.ravel()[::101], 0.7)

        def bell() -> Any:
            weights = numpy.exp(-((numpy.indices((15, 15, 15)) - 7) ** 2).sum(0) / 8)
            return (weights / weights.sum()).astype("float32")

        makers: dict[str, Callable[[], Any]] = {
            "float32": lambda: self.float32,
            "uint8": lambda: (self.float32 * 255).astype("uint8"),
            "uint16": lambda: (self.float32 * 65535).astype("uint16"),
            "volume": lambda: self.volume,
            "mask": lambda: above_quantile(self.field),
            "solid": lambda: above_quantile(self.volume),
            "labels": lambda: kl.image.label(self["mask"]),
            # The noise leaves no two values equal.
            "depths": lambda: (1e-4 * self.rng.random(self.field.shape) - kl.load(self.field)).get(),
            "markers": lambda: kl.image.label(kl.image.local_maxima(self.field, 20)),
            "gaussian_psf": bell,
            # It is not separable. cuCIM is right only for one that is symmetric along its last axis.
            "measured_psf": lambda: bell() * (0.9 + 0.2 * self.rng.random((15, 15, 1), "float32").get()),
        }
        return makers[name]() if name in makers else None

    def used_by(self, call: str) -> dict[str, Any]:
        found = {name: self[name] for name in compile(call, "call", "eval").co_names}
        return {name: value for name, value in found.items() if value is not None}


def hard_masks(side: int) -> Iterator[tuple[str, Any]]:
    y, x = numpy.ogrid[:side, :side]
    ring = numpy.minimum(numpy.minimum(y, x), side - 1 - numpy.maximum(y, x))
    yield "spiral", (ring % 2 == 0) ^ ((y == x + 1) & (ring == x) & (y < side // 2))
    yield "checkerboard", y % 2 == x % 2
    yield "filled", (y > 0) | (x > 0)
    yield "empty", numpy.zeros((side, side), bool)


def peer_named(name: str, host: dict[str, Any]) -> Library:
    peer = Library(name, host, "")
    if name == "cupy":
        # cuCIM's own are the quicker.
        peer.names["ndimage"] = importlib.import_module("cucim.skimage._vendored.ndimage")
        peer.names["ndimage"].distance_transform_edt = importlib.import_module(
            "cucim.core.operations.morphology"
        ).distance_transform_edt
    return peer


def on_host(value: Any) -> Any:
    return value.get() if hasattr(value, "get") else value


def time_row(row: Row, inputs: Inputs, is_gpu: bool, has_peers: bool) -> str:
    host = inputs.used_by(row.ours)
    ours = Library("kernlink", host, "")
    got, seconds = ours.result(row.ours).get(), ours.seconds(row.ours)
    text = f"{row.name:22} {seconds * 1e3:10.3f}"
    if not has_peers:
        return text
    on_gpu = is_gpu and row.name != "watershed"
    peer = peer_named("cupy" if on_gpu else "numpy", host)
    expected = on_host(peer.result(row.peer))
    differs = abs(got.astype("float64") - expected) > row.within * float(expected.max())
    # Rounding in float32 decides a few of Canny's ridges, and of the bins of cuCIM's CLAHE.
    assert differs.mean() <= 1e-4 * (row.name in ("canny", "clahe")), (
        f"{row.name}: {differs.sum()} values differ"
    )
    best = peer.first_seconds if peer.first_seconds > 3 and not on_gpu else peer.seconds(row.peer)
    if on_gpu and row.peer.startswith("ndimage"):
        best = min(best, Library("cupy", host, "").seconds_if_it_can(row.peer))
    if on_gpu and row.cucim:
        best = min(best, peer.seconds_if_it_can(row.cucim))
    text += f" {best * 1e3:10.2f} {best / seconds:7.2f} {row.target if is_gpu else 3:6}"
    opencv = (
        Library("opencv", host, "").seconds_if_it_can(row.opencv) if row.opencv and not is_gpu else numpy.inf
    )
    return text + (f" {opencv / seconds:7.2f}" if opencv < numpy.inf else "")


def time_hard_shapes(name: str, inputs: Inputs) -> str:
    call = HARD_CALLS[name]

    def seconds_for(mask: Any) -> float:
        host = (
            inputs.used_by(call)
            | {"mask": mask}
            | ({"labels": kl.image.label(mask)} if "labels" in call else {})
        )
        return Library("kernlink", host, "").seconds(call)

    ordinary = seconds_for(inputs["mask"])
    ratios = ", ".join(
        f"{shape} {seconds_for(mask) / ordinary:.1f}" for shape, mask in hard_masks(inputs.side)
    )
    return f"{'hard-' + name:22} {ordinary * 1e3:10.3f}  {ratios}"


def our_job(path: Path) -> Any:
    cells = kl.read(path)
    mask = kl.image.remove_small(kl.image.fill_holes(kl.image.threshold(kl.image.median(cells, 1))), 50)
    depth = kl.image.gaussian(kl.image.distance(mask), 2)
    labels = kl.image.watershed(-depth, kl.image.local_maxima(depth, 5, level=1), mask=mask)
    table = kl.image.measure(labels, cells, ["label", "area", "centroid", "box", "mean"])
    return {name: column.get() for name, column in table.items()}


def peers_job(peer: Library, path: Path) -> Any:
    np, ndimage, skimage = (peer.names[name] for name in ("np", "ndimage", "skimage"))
    cells = np.asarray(importlib.import_module("tifffile").imread(path))
    smooth = ndimage.median_filter(cells, 3, mode="nearest")
    mask = ndimage.binary_fill_holes(smooth > skimage.filters.threshold_otsu(smooth))
    mask = skimage.morphology.remove_small_objects(mask, max_size=49)
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 2, mode="nearest")
    peaks = (depth == ndimage.maximum_filter(depth, 11, mode="nearest")) & (depth > 1)
    markers = ndimage.label(peaks, np.ones((3, 3)))[0]
    flood = importlib.import_module("skimage.segmentation").watershed
    labels = np.asarray(flood(on_host(-depth), on_host(markers), mask=on_host(mask)))
    table = skimage.measure.regionprops_table(
        labels, cells, ["label", "area", "centroid", "bbox", "intensity_mean"]
    )
    return {name: on_host(column) for name, column in table.items()}


def time_job(inputs: Inputs, is_gpu: bool) -> str:
    peer = peer_named("cupy" if is_gpu else "numpy", {})
    peer.result("skimage.measure")

    def timed(job: Callable[[Path], Any], path: Path) -> tuple[Any, float]:
        start = time.perf_counter()
        return job(path), time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "cells.tif"), Path(folder, "small.tif")
        kl.write(path, inputs["uint16"][:4096, :4096])
        kl.write(small, inputs["uint16"][:1024, :1024])
        got, ours = min((timed(our_job, path) for _ in range(4)), key=lambda each: each[1])
        # The peer takes so long that it is warmed up on a part.
        peers_job(peer, small)
        expected, theirs = timed(functools.partial(peers_job, peer), path)
    for measure in (len, sum):
        assert abs(measure(got["area"]) / measure(expected["area"]) - 1) < 0.01, "the tables differ"
    return f"{'job':22} {ours * 1e3:10.3f} {theirs * 1e3:10.2f} {theirs / ours:7.2f} {3 if is_gpu else 5:6}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the rows' names")
    parser.add_argument("--side", type=int, help="of the images: 8192 on a GPU, and otherwise 2048")
    parser.add_argument("--alone", action="store_true", help="run no peer, and so check nothing")
    options = parser.parse_intermixed_args()
    kl.set_default_device(options.device)
    is_gpu = kl.default_device().info().gpu
    inputs = Inputs(options.side or (8192 if is_gpu else 2048))
    timers = {row.name: functools.partial(time_row, row, inputs, is_gpu, not options.alone) for row in ROWS}
    timers |= {f"hard-{name}": functools.partial(time_hard_shapes, name, inputs) for name in HARD_CALLS}
    if not options.alone:
        timers["job"] = functools.partial(time_job, inputs, is_gpu)
    print(f"{'row':22} {'ms':>10} {'peer ms':>10} {'ratio':>7} {'target':>6} {'OpenCV':>7}")
    for name, timer in timers.items():
        if re.search(options.pattern, name):
            print(timer(), flush=True)


if __name__ == "__main__":
    main()
