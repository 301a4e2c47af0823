"""The image rows as each Python peer would best write them. images.hpp says what their names mean."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

Form = Callable[[Any], Any]


class ImageRow:
    def __init__(self, row: str, pixels: int) -> None:
        self.operation, number, *_ = row.split("-")
        self.number = int(number)
        self.taps = self.number if self.operation == "convolve" else 2 * self.number + 1
        generator, side = np.random.default_rng(0), round(pixels**0.5)
        self.weights = generator.random((self.taps, self.taps), np.float32) * 2 / self.taps**2
        self.image: Any
        if self.operation in ("convolve", "rotate") and not row.endswith("rgb"):
            self.image = generator.random((side, side), np.float32)
        else:
            slope = (np.arange(side) // 64 % 128).astype(np.uint8)[:, None, None]
            self.image = generator.integers(0, 128, (side, side, 3), np.uint8) + slope

    def check(self, result: Any) -> None:
        """Compares a corner with a plain window, or the middle of a rotation with SciPy's."""
        if self.operation == "rotate":
            import scipy.ndimage

            middle = (slice(len(result) // 2 - 50, len(result) // 2 + 50),) * 2
            turned = scipy.ndimage.rotate(self.image[middle], self.number, reshape=False, order=1)
            # OpenCV's weights have 5 bits.
            np.testing.assert_allclose(result[middle][20:80, 20:80], turned[20:80, 20:80], atol=1 / 32)
            return
        reach = self.taps // 2
        widths = [(reach, 0), (reach, 0), (0, 0)][: self.image.ndim]
        padded = np.pad(self.image[: 70 + reach, : 20 + reach], widths, mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, self.weights.shape, (0, 1))
        weights = self.weights[::-1, ::-1] if self.operation == "convolve" else 1 / self.weights.size
        expected = windows.min((-2, -1)) if self.operation == "erode" else (windows * weights).sum((-2, -1))
        # A mean that is truncated after each axis can be two levels off.
        slack = {"erode": 0, "box": 2}.get(self.operation, 1.001) if self.image.ndim == 3 else 1e-5
        np.testing.assert_allclose(result[:70, :20], expected, rtol=0, atol=slack)

    def forms(self, library: str) -> list[Form]:
        return {"CuPy": self.cupy, "PyTorch": self.torch, "JAX": self.jax, "OpenCV": self.opencv}[library]()

    def opencv(self) -> list[Form]:
        import cv2

        edge, mirrored = cv2.BORDER_REPLICATE, self.weights[::-1, ::-1].copy()
        turn = cv2.getRotationMatrix2D([(len(self.image) - 1) / 2] * 2, self.number, 1)
        forms: dict[str, Form] = {
            "rotate": lambda a: cv2.warpAffine(a, turn, a.shape),
            "erode": lambda a: cv2.erode(a, np.ones(mirrored.shape, np.uint8), borderType=edge),
            "box": lambda a: cv2.blur(a, mirrored.shape, borderType=edge),
            "convolve": lambda a: cv2.filter2D(a, -1, mirrored, borderType=edge),
        }
        return [forms[self.operation]]

    def cupy(self) -> list[Form]:
        import cupy
        from cupyx.scipy import ndimage, signal

        if self.operation == "rotate":
            return [lambda a: ndimage.rotate(a, self.number, reshape=False, order=1)]
        size = (self.taps, self.taps, 1)[: self.image.ndim]
        if self.operation != "convolve":
            function = ndimage.minimum_filter if self.operation == "erode" else ndimage.uniform_filter
            return [lambda a: function(a, size, mode="nearest")]
        weights = cupy.asarray(self.weights).reshape(size)
        if self.taps <= 5:
            return [lambda a: ndimage.convolve(a, weights, mode="nearest")]
        return [lambda a: signal.fftconvolve(cupy.pad(a, self.taps // 2, "edge"), weights, "valid")]

    def torch(self) -> list[Form]:
        """Shifted copies, which the compiler fuses. It is for small windows."""
        import torch

        side, reach, weights = len(self.image), self.taps // 2, self.weights[::-1, ::-1].tolist()

        def shifted(a: Any) -> Any:
            planes = a.reshape(side, side, -1).permute(2, 0, 1)
            padded = torch.nn.functional.pad(planes, [reach] * 4, "replicate").permute(1, 2, 0)
            seen = {
                (y, x): padded[y : y + side, x : x + side]
                for y, x in itertools.product(range(self.taps), repeat=2)
            }
            if self.operation == "erode":
                return functools.reduce(torch.minimum, seen.values())
            return sum(values[..., 0] * weights[y][x] for (y, x), values in seen.items())

        return [torch.compile(shifted)]

    def jax(self) -> list[Form]:
        import jax

        def erode(a: Any) -> Any:
            for window in ((self.taps, 1, 1), (1, self.taps, 1)):
                a = jax.lax.reduce_window(a, np.uint8(255), jax.lax.min, window, (1, 1, 1), "SAME")
            return a

        return [jax.jit(erode)]
