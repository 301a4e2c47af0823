"""TIFFs that no library at hand writes, built from the specification."""

import struct

import tifffile

ASCII, SHORT, LONG, RATIONAL = 2, 3, 4, 5


def tiff_of(pixels, width, height, bits, tags=None, after=b""):
    """One directory and one strip. The pixels are at offset 8, and `after` follows them.

    `tags` gives each further tag its type, its count, and its one value or the offset of its values.
    """
    body = pixels + after + bytes((len(pixels) + len(after)) % 2)
    basics = {256: width, 257: height, 258: bits, 259: 1, 262: 1, 273: 8, 278: height, 279: len(pixels)}
    fields = {tag: (LONG, 1, value) for tag, value in basics.items()} | (tags or {})
    entries = b"".join(struct.pack("<HHII", tag, *field) for tag, field in sorted(fields.items()))
    return (
        b"II*\0"
        + struct.pack("<I", 8 + len(body))
        + body
        + struct.pack("<H", len(fields))
        + entries
        + bytes(4)
    )


def overwrite(path, **tags):
    """Changes tags of the first page, such as ImageWidth."""
    with tifffile.TiffFile(path, mode="r+") as file:
        for name, value in tags.items():
            file.pages[0].tags[name].overwrite(value)


def series_of(path):
    """The axes and the values, as tifffile reads them."""
    with tifffile.TiffFile(path) as file:
        return file.series[0].axes, file.series[0].asarray()
