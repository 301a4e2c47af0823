"""Stacks with named axes and a pixel size: reading them, working on them, and writing them back."""

import pickle
import struct

import kernlink as kl
import numpy as np
import pytest
import scipy.ndimage
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from tiffs import LONG, RATIONAL, overwrite, series_of, tiff_of
from windows import FULL, noise

pytestmark = pytest.mark.usefixtures("cpu")
EXTENTS = {"T": 4, "Z": 3, "C": 2, "Y": 6, "X": 8, "S": 3, "H": 5, "E": 7, "A": 2, "R": 3}
ZCYX = noise((3, 2, 6, 8), "uint16") >> 4
OME = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:1">{}</OME>'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.fixture(params=["imagej", "ome"])
def stack(request, path, cpu):
    """Of ZCYX, with voxels of 2 x 0.5 x 0.25 micrometres."""
    if request.param == "imagej":
        metadata = {"axes": "ZCYX", "spacing": 2, "unit": "\\u00B5m"}
        tifffile.imwrite(path, ZCYX, imagej=True, resolution=(4, 2), metadata=metadata)
    else:
        sizes = {"PhysicalSizeZ": 2, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.25}
        metadata = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "<GFP> é"]}} | sizes
        tifffile.imwrite(path, ZCYX, ome=True, metadata=metadata)
    with kl.read(path) as image:
        yield image


@pytest.mark.parametrize(
    ("flavour", "axes"),
    [("imagej", axes) for axes in ("CYX", "ZYX", "TYX", "TCYX", "TZCYX", "ZYXS", "TCYXS")]
    + [("ome", axes) for axes in ("CYX", "CZYX", "ZTCYX", "CTZYX", "TYXS", "CYXS")]
    + [("ome", axes) for axes in ("ZHYX", "CEYX", "THYX", "HYX", "AZEYX", "TRZACEYX", "ZHYXS")]
    + [("shaped", axes) for axes in ("ZYX", "CTYX", "YXC", "YXZ", "ZYXC", "ZYXS")],
)
@pytest.mark.parametrize("byteorder", "<>")
def test_a_stack_comes_back_with_its_axes_and_is_written_with_them(path, flavour, axes, byteorder):
    values = noise([EXTENTS[name] for name in axes], "uint8" if "S" in axes else "uint16")
    options = {"photometric": "rgb" if "S" in axes else "minisblack", "byteorder": byteorder, flavour: True}
    tifffile.imwrite(path, values, metadata={"axes": axes}, **options)
    stack = kl.read(path)
    assert (stack.image.axes, stack.image.counts) == (axes, "S" not in axes)
    assert_array_equal(stack.get(), values, strict=True)
    kl.write(path, stack)
    assert kl.read(path).image == stack.image
    with tifffile.TiffFile(path) as file:
        assert (file.series[0].kind, file.series[0].axes) == (flavour, axes)
        assert_array_equal(file.asarray(), values, strict=True)


def test_planes_that_were_saved_as_a_pages_samples_are_planes_again(path):
    values = noise((3, 6, 8), "uint16")
    tifffile.imwrite(path, values, photometric="rgb", planarconfig="separate", metadata={"axes": "ZYX"})
    assert kl.read(path).image.axes == "ZYX"
    assert_array_equal(kl.read(path, "float32").get(), values)


@pytest.mark.parametrize("shape", [(1, 6, 8), (6, 8, 1), (2, 1, 5, 6, 8), (2, 3, 6, 8, 3)], ids=str)
def test_a_plain_array_keeps_its_shape(path, shape):
    values = noise(shape, "int32")
    for write in (kl.write, tifffile.imwrite):
        write(path, values)
        assert_array_equal(kl.read(path).get(), values, strict=True)
        assert_array_equal(tifffile.imread(path), values, strict=True)


def test_the_pixel_size_is_read_and_written(stack, path):
    assert (stack.image.spacing, stack.image.units) == ((2, None, 0.5, 0.25), ("µm", "", "µm", "µm"))
    kl.write(path, kl.image.erode(stack, 1))
    with tifffile.TiffFile(path) as file:
        if file.is_imagej:
            found = file.imagej_metadata["spacing"], file.imagej_metadata["unit"], file.pages[0].resolution
            assert found == (2, "um", (4, 2))
            # ImageJ takes the pages to follow the first with no gap.
            assert np.diff([page.dataoffsets[0] for page in file.pages]).tolist() == [ZCYX[0, 0].nbytes] * 5
        else:
            pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
            assert [pixels[f"PhysicalSize{name}"] for name in "ZYX"] == [2, 0.5, 0.25]
            assert [channel["Name"] for channel in pixels["Channel"]] == ["DAPI", "<GFP> é"]


@pytest.mark.parametrize("dtype", ["bool", "float32", "float64", "int32", "int64"])
def test_a_result_of_any_type_keeps_its_axes_and_pixel_size(stack, path, dtype):
    result = kl.image.threshold(stack, 2000) if dtype == "bool" else kl.image.gaussian(stack, 0, dtype=dtype)
    kl.write(path, result)
    axes, values = series_of(path)
    assert (axes, kl.read(path).image.spacing) == ("ZCYX", stack.image.spacing)
    assert_array_equal(values, np.uint8(ZCYX > 2000) * 255 if dtype == "bool" else result.get(), strict=True)


def test_filters_work_plane_by_plane_unless_axes_says_otherwise(stack):
    for axes, size in [(None, (1, 1, 3, 3)), ("ZYX", (3, 1, 3, 3)), ((0,), (3, 1, 1, 1))]:
        expected = scipy.ndimage.minimum_filter(ZCYX, size, mode="nearest")
        assert_array_equal(kl.image.erode(stack, 1, axes=axes).get(), expected)
    moved = kl.image.erode(stack.transpose(2, 3, 0, 1), 1)
    assert_array_equal(moved.get(), kl.image.erode(stack, 1).get().transpose(2, 3, 0, 1))
    for data, words in [(stack, "which are 'ZCYX'"), (ZCYX, "no names")]:
        with pytest.raises(kl.ArgumentError, match=words):
            kl.image.erode(data, 1, axes="TYX")


def test_views_keep_the_names_and_the_spacing_right(stack, path):
    for view, axes, spacing in [
        (stack[1], "CYX", (None, 0.5, 0.25)),
        (stack[::-2, 1, 1:, ::4], "ZYX", (4, 0.5, 1)),
        (stack.transpose(1, 0, 3, 2), "CZYX", (None, 2, 0.25, 0.5)),
        (stack.transpose(0, 2, 3, 1), "ZYXC", (2, 0.5, 0.25, None)),
        (stack.transpose(0, 2, 3, 1)[..., 1], "ZYX", (2, 0.5, 0.25)),
        (stack[:, 0].transpose(1, 0, 2), "YZX", (0.5, 2, 0.25)),
    ]:
        assert (view.image.axes, view.image.spacing) == (axes, spacing)
        assert pickle.loads(pickle.dumps(view)).image == view.image
        kl.write(path, view)
        back = stack if axes == "ZYXC" else view
        assert (kl.read(path).image.axes, kl.read(path).image.spacing) == (
            back.image.axes,
            back.image.spacing,
        )
        assert_array_equal(tifffile.imread(path), back.get())
    assert stack[:, ::-1].image.channel_names == stack.image.channel_names[::-1]
    assert stack[:, 1].image.channel_names == stack.image.channel_names[1:]
    assert stack[:, :, 0].image is None


def test_the_spacing_follows_resizing_and_turning(stack):
    assert kl.image.resize(stack, (3, 16)).image.spacing == (2, None, 1, 0.125)
    assert kl.image.resize(stack, (12,), axes="Z").image.spacing == (0.5, None, 0.5, 0.25)
    assert kl.image.rotate(stack, 90).image.spacing == (2, None, 0.25, 0.5)
    assert kl.image.warp(stack, [[2, 0], [0, 4]]).image.spacing == (2, None, 1, 1)
    assert_allclose(kl.image.rotate(stack[..., ::2], 30).image.spacing[2:], 0.5)
    # Oblong pixels that are turned by another angle are no longer rectangles.
    assert kl.image.rotate(stack, 30).image.spacing == (2, None, None, None)
    with pytest.raises(kl.ArgumentError, match="2 channels, which cannot become 1"):
        kl.image.resize(stack, (3, 1, 6, 8))


def test_operands_meet_a_stack_by_the_names_of_its_axes(stack):
    square = stack[:2, :, :, :2]
    assert_array_equal(kl.image.add(square, square[:, 0]).get(), square.get() + square.get()[:, :1])
    assert_array_equal(kl.image.add(square, [1, 2]).get(), square.get() + np.reshape([1, 2], (2, 1, 1)))


def test_arithmetic_gets_its_properties_back(stack, path):
    kl.write(path, kl.image.like(stack * np.float32(0.5), stack))
    assert kl.read(path).image.spacing == stack.image.spacing
    assert_array_equal(tifffile.imread(path), ZCYX * np.float32(0.5), strict=True)
    with pytest.raises(kl.ArgumentError, match="shaped as `model`"):
        kl.image.like(stack[0], stack)


def test_a_block_for_one_page_is_refused_for_a_stack(stack):
    kernel = kl.Kernel("__global__ void touch(unsigned short* a, unsigned short* b) {}", block=(4, 4))
    for pages in (stack, stack[:, 0].copy()):
        for arguments in [(pages, pages), (kl.zeros(pages.shape, "uint16"), pages)]:
            with pytest.raises(kl.ArgumentError, match=r"stack of shape .* 4x4x1"):
                kernel(*arguments)


def test_a_launch_counts_all_pages_as_one_axis(stack):
    source = """__global__ void count(unsigned short* a) {
      a[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] += gridDim.z;
    }"""
    result = kl.Kernel(source, block=(1, 1, 1))(stack).a
    assert result.image == stack.image
    assert_array_equal(result.get(), ZCYX + 6)


@pytest.mark.parametrize("byteorder", "<>")
def test_imagejs_display_and_calibration_follow_the_channels(path, byteorder):
    tables, values = list(noise((3, 3, 256), "uint8")), noise((2, 3, 6, 8), "uint16")
    kept = {
        "mode": "composite",
        "Info": "Step: 2 µm",
        "cf": 0,
        "c0": -32768,
        "c1": 1,
        "finterval": 0.5,
        "tunit": "min",
    }
    metadata = kept | {"axes": "TCYX", "LUTs": tables, "Ranges": (0, 10, 1, 20, 2, 30)}
    tifffile.imwrite(path, values, imagej=True, byteorder=byteorder, metadata=metadata)
    kl.write(path, kl.read(path)[:, ::-2])
    with tifffile.TiffFile(path) as file:
        assert file.imagej_metadata | kept == file.imagej_metadata
        assert file.imagej_metadata["Ranges"] == (2, 30, 0, 10)
        assert_array_equal(file.imagej_metadata["LUTs"], tables[::-2])


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"imagej": True, "byteorder": ">"}], ids=str)
def test_a_stack_with_one_directory_is_read_whole(path, options):
    tifffile.imwrite(path, ZCYX, truncate=True, metadata={"axes": "ZCYX"}, **options)
    assert_array_equal(kl.read(path).get(), ZCYX, strict=True)


@pytest.mark.skipif(not FULL, reason="the full run writes files past 4 GB")
@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_a_stack_past_4_gb_is_written_and_read_whole(path, flavour):
    tifffile.imwrite(path, np.zeros((2, 2, 2), np.uint16), metadata={"axes": "ZYX"}, **{flavour: True})
    shape = (129, 4096, 4096)
    stack = kl.image.resize(kl.read(path), shape, filter="nearest")
    stack[-1, -1] = 7
    kl.write(path, stack)
    stack.unload()
    with tifffile.TiffFile(path) as file:
        assert (file.series[0].axes, file.series[0].shape) == ("ZYX", shape)
        assert (file.is_bigtiff, len(file.pages)) == ((False, 1) if flavour == "imagej" else (True, 129))
    assert tifffile.memmap(path, mode="r")[-1, -2:, -1].tolist() == [0, 7]
    assert kl.read(path)[-1, -2:, -1].tolist() == [0, 7]
    path.unlink()


@pytest.mark.parametrize(("distance", "axes", "step"), [(3, "ZYX", 1.5), (0, "TYX", 0.25)])
def test_a_metamorph_stack_is_read_whole(path, distance, axes, step):
    values = ZCYX[:, 0]
    at = 8 + values.nbytes
    planes = b"".join(struct.pack("<6I", distance, 2, 2460000, 250 * plane, 0, 0) for plane in range(3))
    settings = struct.pack("<8I", 3, 1, 4, at + 104, 5, at + 112, 6, at + 120)
    calibration = struct.pack("<5I", 1, 4, 1, 2, 3) + b"um\0"
    tags = {279: (LONG, 1, values[0].nbytes), 33628: (LONG, 4, at + 72), 33629: (RATIONAL, 3, at)}
    path.write_bytes(tiff_of(values.tobytes(), 8, 6, 16, tags, planes + settings + calibration))
    assert series_of(path)[0] == axes
    stack = kl.read(path)
    assert (stack.image.axes, stack.image.spacing) == (axes, (step, 0.5, 0.25))
    kl.write(path, stack)
    assert series_of(path)[0] == axes
    assert_array_equal(series_of(path)[1], values, strict=True)


def write_ome(path, pages, runs, sizes='SizeZ="3" SizeC="2" SizeT="1"'):
    pixels = f'<Image><Pixels DimensionOrder="XYCZT" SizeX="8" SizeY="6" {sizes}>{runs}</Pixels></Image>'
    tifffile.imwrite(path, pages, photometric="minisblack", description=OME.format(pixels), metadata=None)


def run_of(z, c, directory, file=1):
    """As Bio-Formats writes it."""
    place = f'FirstC="{c}" FirstT="0" FirstZ="{z}" IFD="{directory}" PlaneCount="1"'
    return f'<TiffData {place}><UUID FileName="{file}.ome.tif">urn:uuid:{file}</UUID></TiffData>'


def test_omes_planes_may_lie_in_any_order_and_in_other_files(path):
    places = [(2, 1), (0, 0), (1, 1), (2, 0), (0, 1), (1, 0)]
    runs = [run_of(*place, directory) for directory, place in enumerate(places)]
    pages = np.array([ZCYX[place] for place in places])
    write_ome(path, pages, "".join(runs))
    assert_array_equal(kl.read(path).get(), ZCYX, strict=True)
    write_ome(path, ZCYX[:, 1], "".join(run_of(z, c, z, file=2 - c) for z, c in places))
    assert kl.read(path).image.axes == "ZYX"
    assert_array_equal(kl.read(path).get(), ZCYX[:, 1], strict=True)
    write_ome(path, pages[:5], "".join(runs))
    with pytest.raises(kl.FileError, match="holds 5 of its 6 pages"):
        kl.read(path)


def test_omes_several_images_are_one_more_axis(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        for position in (ZCYX, ZCYX + 1):
            file.write(position, metadata={"axes": "ZCYX"})
    assert kl.read(path).image.axes == "RZCYX"
    kl.write(path, kl.read(path))
    assert_array_equal(tifffile.imread(path, series=1), ZCYX + 1)
    with tifffile.TiffWriter(path, ome=True) as file:
        for position in (ZCYX, ZCYX[:2]):
            file.write(position, metadata={"axes": "ZCYX"})
    with pytest.raises(kl.FileError, match="several images"):
        kl.read(path)


def test_a_name_with_ome_asks_for_that(tmp_path):
    kl.write(tmp_path / "a.ome.tif", ZCYX)
    assert series_of(tmp_path / "a.ome.tif")[0] == "ZCYX"
    with pytest.raises(kl.ArgumentError, match="no integers of 64 bits"):
        kl.write(tmp_path / "a.ome.tif", np.int64(ZCYX))


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("ImageJ=1.54f\nimages=6\nchannels=2\nslices=2\n", (6, 6, 8)),
        ("ImageJ=1.54f\nimages=2\nchannels=2\n", (6, 6, 8)),
        ("ImageJ=1.54f\nimages=6\nchannels=3\nframes=2\norder=tzc\n", (3, 2, 6, 8)),
        ('{"shape": [2, 6, 8]}', (6, 6, 8)),
        ('{"shape": "round"}', (6, 6, 8)),
        ("ImageJ=1.54f\nimages=8\nslices=8\n", "holds 6 of its 8 pages"),
        ("ImageJ=1.54f\nimages=999999999999\n", "holds 6 of its"),
        ('{"shape": [7, 6, 8]}', "holds 6 of its 7 pages"),
        (OME.format("<Image>"), "OME-XML is damaged"),
    ],
)
def test_a_description_that_does_not_fit_never_costs_a_page(path, description, expected):
    tifffile.imwrite(path, ZCYX.reshape(6, 6, 8))
    overwrite(path, ImageDescription=description)
    if isinstance(expected, str):
        with pytest.raises(kl.FileError, match=expected):
            kl.read(path)
    else:
        assert_array_equal(kl.read(path).get(), ZCYX.reshape(expected), strict=True)


@pytest.mark.filterwarnings("ignore:.*stored as RGB with separate component planes")
@pytest.mark.parametrize("shape", [(3, 6, 8), (4, 6, 8), (2, 4, 6, 8)], ids=str)
def test_three_or_four_planes_that_tifffile_took_for_rgb_are_a_stack(path, shape):
    values = noise(shape, "uint16")
    tifffile.imwrite(path, values)
    assert_array_equal(kl.read(path, "float32").get(), values)
    assert kl.read(path).image.counts and not kl.read(path).image.alpha
    if len(shape) == 3:
        tifffile.imwrite(path, values, append=True)
        assert_array_equal(kl.read(path).get(), [values, values])
        tifffile.imwrite(path, values, metadata={"axes": "SYX"})
        assert_array_equal(kl.read(path).get(), np.moveaxis(values, 0, 2))


@pytest.mark.parametrize("channels", [3, 4])
def test_samples_that_are_named_channels_are_measured(path, channels):
    values = noise((6, 8, channels), "uint16")
    tifffile.imwrite(path, values, resolution=(4, 4), metadata={"axes": "YXC"})
    image = kl.read(path, "float32")
    assert (image.image.axes, image.image.alpha, image.image.spacing) == ("YXC", False, (0.25, 0.25, None))
    assert_array_equal(image.get(), values)


@pytest.mark.parametrize(
    ("along", "axes", "spacing"),
    [
        ('Type="lambda" Unit="nm" Start="0.1" Step="0.1" End="0.3">', "ZEYX", (2, 0.1, None, None)),
        ('Type="other"><Label>a</Label><Label>b</Label><Label>c</Label>', "ZIYX", (2, None, None, None)),
    ],
)
def test_omes_folded_axes_are_ranges_or_labels(path, along, axes, spacing):
    pixels = 'DimensionOrder="XYCZT" SizeX="8" SizeY="6" SizeZ="6" PhysicalSizeZ="2"'
    xml = f"""<Image><Pixels {pixels}/><AnnotationRef ID="a"/></Image><StructuredAnnotations>
      <XMLAnnotation ID="a" Namespace="openmicroscopy.org/omero/dimension/modulo"><Value><Modulo>
      <ModuloAlongZ {along}</ModuloAlongZ></Modulo></Value></XMLAnnotation></StructuredAnnotations>"""
    tifffile.imwrite(path, ZCYX.reshape(6, 6, 8), description=OME.format(xml), metadata=None)
    for _ in range(2):
        stack = kl.read(path)
        assert (stack.image.axes, stack.image.spacing) == (axes, spacing)
        assert_array_equal(stack.get(), ZCYX.reshape(2, 3, 6, 8))
        kl.write(path, stack)


def test_several_images_keep_only_the_names_that_they_share(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        for well, dye in [("A1", "GFP"), ("A2", "RFP")]:
            file.write(ZCYX, metadata={"axes": "ZCYX", "Name": well, "Channel": {"Name": ["DAPI", dye]}})
    wells = kl.read(path)
    for part in (wells, wells[1]):
        kl.write(path, part)
        assert kl.read(path).image.channel_names == ("DAPI", "")
        assert b'Name="A1"' not in path.read_bytes()


def test_a_later_array_with_one_directory_is_not_cut_to_a_page(path):
    with tifffile.TiffWriter(path) as file:
        file.write(ZCYX[0, 0])
        file.write(ZCYX, truncate=True)
    with pytest.raises(kl.FileError, match="lists only the first page"):
        kl.read(path)


@pytest.mark.parametrize("dtype", ["uint16", "float64", "int64"])
@pytest.mark.parametrize(
    ("metadata", "resolution_unit", "depth", "units"),
    [
        ({"spacing": 3}, "NONE", 3, ("", "", "")),
        ({"spacing": 3, "unit": "pixel"}, "NONE", 3, ("pixel",) * 3),
        ({"spacing": 2}, "CENTIMETER", 2, ("", "cm", "cm")),
        ({}, "CENTIMETER", None, ("", "cm", "cm")),
        ({"unit": "nm"}, "NONE", None, ("", "nm", "nm")),
    ],
)
def test_a_spacing_or_its_unit_is_neither_lost_nor_made_up(
    path, dtype, metadata, resolution_unit, depth, units
):
    options = {"imagej": True, "resolution": (4, 4), "resolutionunit": resolution_unit}
    tifffile.imwrite(path, ZCYX[:, 0], metadata={"axes": "ZYX"} | metadata, **options)
    kl.write(path, kl.image.gaussian(kl.read(path), 0, dtype=dtype))
    assert (kl.read(path).image.spacing, kl.read(path).image.units) == ((depth, 0.25, 0.25), units)


@pytest.mark.parametrize(("unit", "width", "depth"), [("um", 0.25, 1), ("nm", 200, None)])
def test_imagej_leaves_out_a_spacing_of_one(path, unit, width, depth):
    description = f"ImageJ=1.54f\nimages=6\nslices=6\nunit={unit}\n"
    options = {"description": description, "metadata": None, "resolution": (1 / width, 1 / width)}
    tifffile.imwrite(path, ZCYX.reshape(6, 6, 8), **options)
    assert kl.read(path).image.spacing == (depth, width, width)


@pytest.mark.parametrize("flavour", ["imagej", "ome", "shaped"])
def test_a_part_of_a_stack_that_was_saved_with_its_description_is_whole(path, tmp_path, flavour):
    part = tmp_path / "part.tif"
    tifffile.imwrite(path, ZCYX, metadata={"axes": "ZCYX"}, **{flavour: True})
    with Image.open(path) as file:
        description = file.tag_v2[270]
        file.save(part, compression="tiff_lzw")
    assert description[:20].encode() in part.read_bytes()
    assert_array_equal(kl.read(part).get(), ZCYX[0, 0], strict=True)
    for values, compression in [(ZCYX.max(0), None), (ZCYX[:, 1], None), (ZCYX.max((0, 1)), "zlib")]:
        options = {"description": description, "metadata": None, "photometric": "minisblack"}
        tifffile.imwrite(part, values, compression=compression, **options)
        assert_array_equal(kl.read(part).get(), values, strict=True)
    tifffile.imwrite(part, ZCYX[0, 0], **options)
    if flavour == "imagej":
        # This is just what is left of a stack with one directory that is cut after its first page.
        with pytest.raises(kl.FileError, match="without the description"):
            kl.read(part)
    else:
        assert_array_equal(kl.read(part).get(), ZCYX[0, 0], strict=True)


@pytest.mark.parametrize("flavour", ["imagej", "ome", "shaped"])
@pytest.mark.parametrize("listed", [1, 2, 3])
def test_a_stack_whose_list_of_pages_ends_early_is_not_a_shorter_stack(path, flavour, listed):
    tifffile.imwrite(path, ZCYX, **{flavour: True})
    with tifffile.TiffFile(path) as file:
        link = file.pages[listed - 1].offset + 2 + 12 * len(file.pages[listed - 1].aspage().tags)
    contents = bytearray(path.read_bytes())
    contents[link : link + 4] = bytes(4)
    path.write_bytes(contents)
    if (flavour, listed) == ("imagej", 1):
        assert_array_equal(kl.read(path).get(), ZCYX, strict=True)
    else:
        with pytest.raises(kl.FileError, match=f"holds {listed} of its 6 pages"):
            kl.read(path)
