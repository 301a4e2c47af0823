"""Pillow images, Matplotlib figures and pictures in notebooks."""

from __future__ import annotations

import io
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._records import ImageProperties

if TYPE_CHECKING:
    from PIL.Image import Image

# The longest side of a picture in a notebook.
_SHOWN_SIDE = 2048


def rasterize(figure: Any) -> Image:
    import PIL.Image

    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 0})
    return PIL.Image.open(file)


def from_pillow(picture: Image) -> tuple[np.ndarray[Any, Any], ImageProperties]:
    mode = picture.mode
    wide = mode == "F" or mode.startswith("I")
    if not wide:
        gray = mode in ("1", "L", "LA", "La")
        wanted = ("L" if gray else "RGB") + ("A" if picture.has_transparency_data else "")
        picture = picture if mode == wanted else picture.convert(wanted)
    values = np.asarray(picture)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    channels = len(picture.getbands())
    return values, ImageProperties(
        page_axis=False,
        channel_axis=channels > 1,
        color_space="rgb" if channels >= 3 else "gray",
        alpha=channels % 2 == 0,
        depth=1 if mode == "1" else 8 * values.itemsize,
        # Pillow keeps 16-bit pictures in its 32-bit mode too.
        range=1.0 if mode == "F" else 65535.0 if wide else 255.0,
    )


def to_pillow(array: _core.Array, *, clip: bool = False) -> Image:
    image = _core.as_image(array)
    assert image.image is not None
    return as_pillow(image.get(), image.image, clip)


def as_pillow(values: np.ndarray[Any, Any], image: ImageProperties, clip: bool = True) -> Image:
    import PIL.Image

    if image.page_axis and len(values) != 1:
        raise ArgumentError(f"to_pillow: shape {values.shape} is {len(values)} pages; pick one")
    values = values[0] if image.page_axis else values
    values = values[..., 0] if values.shape[2:] == (1,) else values
    if image.depth > 8 and values.ndim > 2:
        raise ArgumentError(f"to_pillow: Pillow has no {image.depth}-bit colour; `write` makes a file of it")
    if image.depth > 16 and values.dtype.kind == "f":
        return PIL.Image.fromarray((values / image.range).astype(np.float32))
    if image.depth > 16 and values.dtype == np.int32:
        return PIL.Image.fromarray(values)
    sample = np.dtype(np.uint16 if image.depth > 8 else np.uint8)
    limits = np.iinfo(sample.name)
    if values.dtype != sample or image.range != limits.max:
        levels = np.rint(values.astype(np.float64) * limits.max / image.range)
        misfits = ~((levels >= limits.min) & (levels <= limits.max))
        if not clip and misfits.any():
            raise ArgumentError(
                f"to_pillow: the value {values[misfits][0]} is outside 0 (black) to {image.range:g} (white); "
                "`clip=True` holds it to that range"
            )
        if not clip and image.range > 65535 and values.any() and not levels.any():
            raise ArgumentError(
                f"to_pillow: it would be all black, since white is {image.range:.0f}; say what white is with "
                "as_image(x, range=)"
            )
        values = np.nan_to_num(levels).clip(limits.min, limits.max).astype(sample)
    if image.depth == 1 and values.ndim == 2 and np.isin(values, (0, 255)).all():
        values = values != 0
    return PIL.Image.fromarray(values)


def to_png(array: _core.Array) -> bytes | None:
    """None unless it is an image that has values. A stack shows its first page."""
    import tempfile

    try:
        if array.image is None or array.size == 0:
            return None
        pages = (slice(1),) if array.image.page_axis else ()
        every = slice(None, None, math.ceil(max(array.shape[len(pages) :][:2]) / _SHOWN_SIDE))
        with tempfile.TemporaryDirectory() as folder:
            _core.write(f"{folder}/shown.png", array[(*pages, every, every)], dtype="uint8", clip=True)
            with open(f"{folder}/shown.png", "rb") as file:
                return file.read()
    except ArgumentError:
        return None
