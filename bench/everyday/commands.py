"""Whole commands with their files, beside a Python script that does the same. Each side is a new process."""

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy

from .drawn import Drawn
from .measure import PROGRAMS, Row

# A script gets those of these that it uses.
IMPORTS = {
    "np.": "import numpy as np",
    "pandas.": "import pandas",
    "Image.": "from PIL import Image, ImageFilter",
    "tifffile.": "import tifffile",
    "ndimage.": "from scipy import ndimage",
    "glob.": "import glob",
    "formulas.": f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import formulas",
}
NEGATE = """__global__ void negate(unsigned char* pixels, int count) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) pixels[at] = 255 - pixels[at];
}"""


class Command(NamedTuple):
    """Both sides write the file that the line names last, which the script knows as `out`."""

    line: str
    peer: str
    script: str
    allowed: float = 0


COMMANDS = [
    Command(
        "eval 'mean(t, axis=0)' t=table.csv -o out.npy",
        "pandas",
        "np.save(out, pandas.read_csv('table.csv', header=None).mean().to_numpy())",
        1e-9,
    ),
    Command(
        "eval 't - mean(t, axis=0)' t=table.csv -o out.csv",
        "pandas",
        "t = pandas.read_csv('table.csv', header=None); "
        "(t - t.mean()).to_csv(out, header=False, index=False)",
        1e-9,
    ),
    Command("eval 'sort(x)' x=row.npy -o out.npy", "numpy", "np.save(out, np.sort(np.load('row.npy')))"),
    Command(
        "eval 'image.negate(p)' p=photo.png -o out.png",
        "Pillow",
        "Image.open('photo.png').point(lambda level: 255 - level).save(out)",
    ),
    Command(
        "eval 'image.box_filter(p, 4)' p=photo.jpg -o out.jpg",
        "Pillow",
        "Image.open('photo.jpg').filter(ImageFilter.BoxBlur(4)).save(out, quality=95)",
        12,
    ),
    Command(
        "eval 'max(s, axis=0)' s=stack.tif -o out.tif",
        "tiff",
        "tifffile.imwrite(out, tifffile.imread('stack.tif').max(0))",
    ),
    Command(
        "eval 'image.erode(s, 3)' s=deflated.tif -o out.tif",
        "tiff",
        "tifffile.imwrite(out, ndimage.minimum_filter(tifffile.imread('deflated.tif'), 7, mode='nearest'))",
    ),
    Command(
        "run negate.cu --block 256 --threads {samples} photo.png @size -o out.png",
        "Pillow",
        "Image.fromarray(255 - np.asarray(Image.open('photo.png'))).save(out)",
    ),
    Command(
        "price book.csv -o priced.csv",
        "pandas",
        "b = pandas.read_csv('book.csv'); "
        "b.assign(value=formulas.call_value(b.spot, b.volatility)).to_csv(out, index=False)",
        1e-9,
    ),
]


def write_input(path: Path, drawn: Drawn) -> None:
    import pandas
    import tifffile
    from PIL import Image

    if path.name == "table.csv":
        numpy.savetxt(path, drawn.tall[: len(drawn.tall) // 2], "%.6f", ",")
    if path.name == "row.npy":
        numpy.save(path, drawn.x)
    if path.stem == "photo":
        Image.fromarray(drawn.photo).save(path)
    if path.name == "stack.tif":
        tifffile.imwrite(path, numpy.stack([numpy.roll(drawn.counts, shift) for shift in range(9)]))
    if path.name == "deflated.tif":
        tifffile.imwrite(path, drawn.counts, compression="zlib")
    if path.name == "negate.cu":
        path.write_text(NEGATE)
    if path.name == "book.csv":
        terms = {
            "contract": "european",
            "type": "call",
            "strike": 1,
            "expiry": 1,
            "rate": 0,
            "volatility": 0.2,
        }
        pandas.DataFrame({"spot": drawn.spot[::8].round(4), **terms}).to_csv(path, index=False)


def values_in(path: Path) -> Any:
    import pandas
    import tifffile
    from PIL import Image

    if path.suffix == ".csv":
        return pandas.read_csv(path)["value"] if "priced" in path.name else pandas.read_csv(path, header=None)
    if path.suffix == ".npy":
        return numpy.load(path)
    return tifffile.imread(path) if path.suffix == ".tif" else Image.open(path)


def times_of(command: list[Any], folder: Path) -> list[float]:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        times.append(time.perf_counter() - start)
    return times


def measure(command: Command, drawn: Drawn, device: str) -> Row:
    words = shlex.split(command.line.format(samples=drawn.photo.size))
    imports = [line for name, line in IMPORTS.items() if name in command.script]
    script = "\n".join([*imports, f"out = 'peer-{words[-1]}'", command.script])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for word in words[1:-1]:
            write_input(folder / word.split("=")[-1], drawn)
        size = sum(path.stat().st_size for path in folder.iterdir())
        ours = times_of([PROGRAMS / "kernlink", *words, "--device", device], folder)
        theirs = times_of([sys.executable, "-c", script], folder)
        got, expected = (
            numpy.asarray(values_in(folder / f"{side}{words[-1]}"), float) for side in ("", "peer-")
        )
    numpy.testing.assert_allclose(got, expected, 0, command.allowed, err_msg=command.line)
    description = f"{shlex.join(words)}  # {size / 1e6:.1f} MB"
    return Row(min(theirs) / min(ours), min(ours), ours[0], command.peer, description, "commands")
