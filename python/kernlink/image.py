"""Filters, resampling, and the finding and measuring of objects, on images and on plain arrays.

Each keeps the image properties, and most take `out`, an Array to write, which may be an input. An
integer result is rounded to nearest and clipped to its range. Only two pictures are rescaled to meet each
other; counts and plain arrays keep their units. Blurring and resampling weigh colour by alpha.

A filter runs along `axes`, with one radius or sigma, or one for each. They are positions, or an image's names
such as 'ZYX'. By default they are an image's height and width; for a plain array, all axes at rank 1 or 2,
and the first two where a third has at most 4 entries.
`padding` is 'edge', 'reflect', 'symmetric', 'wrap' or a number, as `numpy.pad` means them. `dtype` asks for
another type of result, with no rescaling.

The functions on objects work in an image's Z, Y and X by default, and in all the axes of a plain array.
"""

from ._core import _define_operations

_define_operations(__name__)
