"""Pillow images, Matplotlib figures and pictures in notebooks."""

from __future__ import annotations

import io
import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._records import ImageProperties

if TYPE_CHECKING:
    from PIL.Image import Image

# The longest side of a picture in a notebook.
_SHOWN_SIDE = 2048
_EXIF_SIGNATURE = b"Exif\0\0"
# EXIF's tags.
_ORIENTATION, _PHOTO_DIRECTORY, _GPS_DIRECTORY = 0x0112, 0x8769, 0x8825
# The units that the picture formats have.
_UNITS_IN_AN_INCH = {"inch": 1, "cm": 2.54}


def rasterize(figure: Any) -> Image:
    import PIL.Image

    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 0})
    return PIL.Image.open(file)


def _tiff_exif(picture: Image) -> bytes:
    """A TIFF has its EXIF among its own tags, of which those with text describe the picture."""
    import PIL.Image

    tags, exif = picture.getexif(), PIL.Image.Exif()
    exif.update({tag: value for tag, value in tags.items() if isinstance(value, str)})
    exif.update({tag: tags.get_ifd(tag) for tag in (_PHOTO_DIRECTORY, _GPS_DIRECTORY) if tag in tags})
    return exif.tobytes() if exif else b""


def _exif_of(picture: Image) -> bytes:
    exif = _tiff_exif(picture) if picture.format == "TIFF" else bytes(picture.info.get("exif") or b"")
    return _EXIF_SIGNATURE + exif.removeprefix(_EXIF_SIGNATURE) if exif else b""


def _pixel_size(picture: Image) -> list[float | None]:
    """Its height and width in inches."""
    across, down = (float(dots) for dots in picture.info.get("dpi", (0, 0)))
    # Pillow gives 1 for a TIFF that has no resolution.
    if not (across > 1 and down > 1):
        return [None, None]
    return [1 / down, 1 / across]


def _dots_per_inch(image: ImageProperties) -> tuple[float, ...] | None:
    """Across and down."""
    dots = []
    for axis in map(image.axes.index, "XY"):
        spacing, unit = image.spacing[axis], image.units[axis]
        if spacing is None or unit not in _UNITS_IN_AN_INCH:
            return None
        dots.append(_UNITS_IN_AN_INCH[unit] / spacing)
    return tuple(dots)


def _in_gray_or_rgb(picture: Image) -> Image:
    profile = picture.info.get("icc_profile") or b""
    if picture.mode == "CMYK" and profile[16:20] == b"CMYK":
        from PIL import ImageCms

        inks, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
        transform = ImageCms.buildTransform(inks, srgb, "CMYK", "RGB", intent, flags=flags)
        return transform.apply(picture)
    wanted = "L" if picture.mode in ("1", "L", "LA", "La") else "RGB"
    if picture.has_transparency_data:
        wanted += "A"
    return picture if picture.mode == wanted else picture.convert(wanted)


def from_pillow(picture: Image) -> tuple[np.ndarray[Any, Any], ImageProperties]:
    """Upright, as `read` gives its file."""
    from PIL import ImageOps

    # Loading finds the EXIF at the end of a PNG, and turns a TIFF upright by itself.
    picture.load()
    mode, spacing = picture.mode, _pixel_size(picture)
    orientation = picture.getexif().get(_ORIENTATION, 1)
    if orientation != 1:
        picture = ImageOps.exif_transpose(picture)
    if orientation in (5, 6, 7, 8):
        spacing.reverse()
    exif = _exif_of(picture)
    wide = mode == "F" or mode.startswith("I")
    if not wide:
        picture = _in_gray_or_rgb(picture)
    values = np.asarray(picture)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    channels = len(picture.getbands())
    if channels > 1:
        spacing.append(None)
    white = 65535.0 if wide else 255.0
    image = ImageProperties(
        page_axis=False,
        channel_axis=channels > 1,
        color_space="rgb" if channels >= 3 else "gray",
        alpha=channels % 2 == 0,
        depth=1 if mode == "1" else 8 * values.itemsize,
        range=1.0 if mode == "F" else white,
        spacing=tuple(spacing),
        units=tuple("inch" if size else "" for size in spacing),
        icc_profile=picture.info.get("icc_profile") or b"",
        exif=exif,
    )
    # Pillow keeps 16-bit pictures in its 32-bit mode too. Other values there are no shares of a white.
    if mode == "I" and values.size and not 0 <= values.min() <= values.max() <= white:
        image = replace(image, counts=True, range=2.0**31 - 1, signed_samples=True)
    return values, image


def to_pillow(array: _core.Array, *, clip: bool = False) -> Image:
    image = (array if array.image else _core.as_image(array)).image
    assert image is not None
    values = array.get()
    if array.image is None and values.dtype.kind in "iu":
        image = replace(image, counts=True)
    return as_pillow(values, image, clip)


def _one_page(values: np.ndarray[Any, Any], image: ImageProperties) -> np.ndarray[Any, Any]:
    """As height x width [x channels]."""
    pages = [axis for axis, name in enumerate(image.axes) if name not in "YX"]
    if image.channel_axis:
        pages.pop()
    if (count := math.prod(values.shape[axis] for axis in pages)) != 1:
        raise ArgumentError(f"to_pillow: shape {values.shape} is {count} pages; pick one")
    values = values.squeeze(tuple(pages))
    if values.ndim == 3 and values.shape[2] > 4:
        raise ArgumentError(f"to_pillow: Pillow has 1 to 4 channels, not {values.shape[2]}")
    return values[..., 0] if values.shape[2:] == (1,) else values


def _rounded(
    values: np.ndarray[Any, Any], dtype: str, white: float | None, clip: bool
) -> np.ndarray[Any, Any]:
    """The values in an integer type. Any `white` is scaled to the type's maximum."""
    limits = np.iinfo(dtype)
    if values.dtype == dtype and white in (None, limits.max):
        return values
    levels = values.astype(np.float64)
    levels = np.rint(levels if white is None else levels * limits.max / white)
    misfits = ~((levels >= limits.min) & (levels <= limits.max))
    if not clip and misfits.any():
        bounds = f"0 (black) to {white:g} (white)" if white else f"{limits.min} to {limits.max}"
        raise ArgumentError(
            f"to_pillow: the value {values[misfits][0]} is outside {bounds}; "
            "`clip=True` holds it to that range"
        )
    return np.asarray(np.nan_to_num(levels).clip(limits.min, limits.max), dtype)


def _counts_for_pillow(values: np.ndarray[Any, Any], clip: bool) -> np.ndarray[Any, Any]:
    """The same values, in a type that Pillow has."""
    if values.ndim > 2:
        return _rounded(values, "uint8", None, clip)
    if values.dtype.kind == "f":
        return values.astype(np.float32)
    return values if values.dtype in (np.uint8, np.uint16) else _rounded(values, "int32", None, clip)


def _picture_for_pillow(
    values: np.ndarray[Any, Any], image: ImageProperties, clip: bool
) -> np.ndarray[Any, Any]:
    """Scaled to the picture's depth."""
    if image.depth > 8 and values.ndim > 2:
        raise ArgumentError(f"to_pillow: Pillow has no {image.depth}-bit colour; `write` makes a file of it")
    if image.depth > 16 and values.dtype.kind == "f":
        return np.asarray(values / image.range, np.float32)
    if image.depth > 16 and values.dtype == np.int32:
        return values
    levels = _rounded(values, "uint16" if image.depth > 8 else "uint8", image.range, clip)
    if not clip and image.range > 65535 and values.any() and not levels.any():
        raise ArgumentError(
            f"to_pillow: it would be all black, since white is {image.range:.0f}; say what white is with "
            "as_image(x, range=)"
        )
    if image.depth == 1 and levels.ndim == 2 and np.isin(levels, (0, 255)).all():
        return levels.astype(bool)
    return levels


def _is_displayed_inverted(image: ImageProperties) -> bool:
    """Whether these are counts whose file displays zero as white."""
    return image.counts and "values.inverted" in dict(image.notes)


def as_pillow(values: np.ndarray[Any, Any], image: ImageProperties, clip: bool = True) -> Image:
    import PIL.Image

    values = _one_page(values, image)
    is_mask = image.depth == 1 and bool(np.isin(values, (0, 1)).all())
    if _is_displayed_inverted(image) and values.ndim == 2 and values.dtype == np.uint8:
        # A palette keeps both the values and their look.
        picture = PIL.Image.fromarray(values)
        picture.putpalette(
            np.linspace(255, 0, 2 if is_mask else 256).round().astype(np.uint8).repeat(3).tobytes()
        )
    elif image.counts and not is_mask:
        picture = PIL.Image.fromarray(_counts_for_pillow(values, clip))
    else:
        picture = PIL.Image.fromarray(_picture_for_pillow(values, image, clip))
    if image.icc_profile[16:20] == (b"RGB " if picture.mode.startswith("RGB") else b"GRAY"):
        picture.info["icc_profile"] = image.icc_profile
    if image.exif:
        picture.info["exif"] = image.exif
    if dpi := _dots_per_inch(image):
        picture.info["dpi"] = dpi
    return picture


def _stretched(counts: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """From 0 at the least finite value to 1 at the greatest, since counts seldom fill their type."""
    values = counts.astype(np.float64)
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
    return (values - low) / (high - low) if high > low else np.zeros_like(values)


def to_png(array: _core.Array) -> bytes | None:
    """None unless it is an image that has values. A stack shows its first plane."""
    import tempfile

    try:
        image = array.image
        if image is None or array.size == 0:
            return None
        longest = max(array.shape[image.axes.index(name)] for name in "YX")
        every = slice(None, None, math.ceil(longest / _SHOWN_SIDE))
        picks = {"Y": every, "X": every, "S": slice(None)}
        plane = array[tuple(picks.get(name, 0) for name in image.axes)]
        shown = _stretched(plane.get()) if image.counts and not image.alpha else _core.as_image(plane)
        if isinstance(shown, np.ndarray) and _is_displayed_inverted(image):
            shown = 1 - shown
        with tempfile.TemporaryDirectory() as folder:
            _core.write(f"{folder}/shown.png", shown, dtype="uint8", clip=True)
            with open(f"{folder}/shown.png", "rb") as file:
                return file.read()
    except ArgumentError:
        return None
