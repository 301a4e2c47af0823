"""Writes the fuzzer's first inputs: seeds.py FOLDER"""

import io
import re
import sys
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parents[1]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


PROGRAMS = b"".join(path.read_bytes() for path in sorted(TESTS.glob("cli/programs/*.cu")))
SEEDS = {
    b"r": [b'# 1 "a.cu"\n' + part for part in PROGRAMS.split(b"\n\n") if b"__" in part or b"<<<" in part],
    b"a": re.findall(rb"(?s)asm\b.*?\);\n", PROGRAMS),
    b"o": [
        b"-O3 -gencode arch=compute_90,code=sm_90 -Xcompiler -fopenmp,-Wall -DN=4 -I. a.cu -o a -lm",
        b"-dc -x cu --compiler-options='-g' -Xlinker -rpath,. -MD -MF a.d -std=c++17 -rdc=true a.cpp b.o",
    ],
    b"t": [
        b"ImageJ=1.54\nimages=4\nchannels=2\nslices=2\nhyperstack=true\nunit=\\u00B5m\nspacing=0.5\n",
        b'{"shape": [2, 2, 1, 1], "axes": "ZCYX"}',
        b'<?xml version="1.0"?><OME><Image><Pixels DimensionOrder="XYZCT" Type="uint8" SizeX="1" SizeY="1" '
        b'SizeZ="2" SizeC="2" SizeT="1" PhysicalSizeX="0.5" PhysicalSizeXUnit="nm"><Channel Name="a"/>'
        b'<TiffData IFD="0" FirstZ="0" PlaneCount="4"/></Pixels></Image></OME>',
    ],
    b"e": [
        b"image.erode(x[..., 1:-1:2, None], [1, 2], padding='wrap').T @ -y ** 2.5e3j if",
        b"sum(a >= 0x1f) // ~b",
    ],
    b"f": [
        b"a > 0 ? sinf(a) ** 2 : b // 3 << 1",
        b"clip(a, -1e3f, inf) && !b",
        b"a if not b or True else 0b1_0",
    ],
    b"n": [npy(np.ones((2, 3), ">f4", order="F")), npy(np.bool_(1)), npy(np.zeros(1, [("a", "i2")]))],
    b"p": [
        b"P1 # a\n2 1 0 1",
        b"P2 1 1 9 3",
        b"P3 1 1 255 1 2 3",
        b"P4 9 1\nab",
        b"P5 1 1 999\n\0\1",
        b"P6 1 1 255\nabc",
    ],
    b"c": [
        b'title\r\n"a";b\r\n1,5;2\r\n\r\n3;-4e2',
        b"1,2\n3,nan",
        b'sep=,\n"a\nb",c # d\n$1,(2%)',
        "x\n1 2".encode("utf-16"),
    ],
    b"v": [b"[[1, 2.5], [0xff, -1j]]", b"-3..100", b"4x5x6", b"1-2j"],
    b"d": [b"$1,234.50", b"(5,5 %)", b"31/01/2030", b"Jan 5, 2030", b"2030-01-15"],
    b"k": [
        b"\n".join(line for line in path.read_bytes().splitlines() if b"/" not in line)
        for path in TESTS.rglob("*")
        if path.suffix in (".cu", ".cl", ".h")
    ],
    b"x": [
        b".version 8.0\n.target sm_90\n.visible .entry _Z1fPfi(.param .u64 a, .param .align 4 .b8 b[12]) {}",
        b"\x7fELF\2\1\1" + bytes(11) + b"\xbe" + bytes(200),
    ],
}
# A line's number that no integer holds, and declarations that end too soon.
SEEDS[b"r"] += [b'# 99999999999999999999 "a.cu"\nint a;\n', b"__device__ int a(", b"__shared__"]
# Launches whose kernel has a bracket that nothing opens.
SEEDS[b"r"] += [b"k><<<1, 1>>>()", b"k]<<<1, 1>>>() a."]

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
for letter, inputs in SEEDS.items():
    for number, contents in enumerate(inputs):
        (folder / f"{letter.decode()}{number}").write_bytes(letter + contents)
