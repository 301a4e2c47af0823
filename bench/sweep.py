"""Times filters at every radius from 1 to 63 on the default device, and plots them: sweep.py PICTURE"""

import sys
from concurrent.futures import ThreadPoolExecutor

import kernlink as kl
import numpy as np
from matplotlib.figure import Figure
from peers import milliseconds

RADII = range(1, 64)
SHAPES = [(8192, 8192, 3), (3001, 4001, 3)]
FILTERS = ["erode", "box_filter", "convolve"]


def time_of(name: str, image: kl.Array, radius: int, rounds: int) -> float:
    """The median, in nanoseconds for a thousand pixels."""
    weights = np.random.default_rng(0).random((2 * radius + 1,) * 2) / (2 * radius + 1) ** 2
    size = kl.load(weights) if name == "convolve" else radius

    def work() -> None:
        kl.evaluate(getattr(kl.image, name)(image, size))
        kl.synchronize()

    return float(np.median([milliseconds(work) for _ in range(rounds)])) * 1e9 / (image.size / 3)


def main() -> None:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    images = [kl.load(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) for shape in SHAPES]
    cases = [(name, image[:256], radius, 1) for name in FILTERS for image in images for radius in RADII]
    with ThreadPoolExecutor(16) as compilers:
        list(compilers.map(lambda case: time_of(*case), cases))
    for name, axes in zip(FILTERS, figure.subplots(1, len(FILTERS)), strict=True):
        for image in images:
            times = [time_of(name, image, radius, 7) for radius in RADII]
            print(name, image.shape, *(f"{time:.1f}" for time in times))
            axes.plot(RADII, times, label=f"{image.shape[1]} x {image.shape[0]} RGB8")
        axes.set(title=name, xlabel="radius", ylabel="ns per 1000 pixels", ylim=0)
        axes.legend()
    figure.suptitle(kl.default_device().info().model)
    figure.savefig(sys.argv[1], dpi=90)


if __name__ == "__main__":
    main()
