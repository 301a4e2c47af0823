"""Writes the table of operations and their stubs from the public headers: generate.py TABLE.cpp STUBS.pattern"""

import sys
from pathlib import Path

from headers import read_headers
from operations import operations_of
from stubs import patterns_of
from table import table_of

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include" / "kernlink"
# Every function that these declare is an operation. The forms come last, since they replace others.
AREAS = """arrange copies create fft image indexing linalg math matrices nan polynomials products random reduce
    signals sorting statistics ufunc views volume detail/numpy_forms"""

declarations = read_headers([INCLUDE / f"{area}.hpp" for area in AREAS.split()])
declarations.enumerations["kernlink::Precision"] = read_headers([INCLUDE / "dtype.hpp"]).enumerations[
    "kernlink::Precision"
]
operations = operations_of(declarations)
Path(sys.argv[1]).write_text(table_of(operations, declarations), encoding="utf-8")
by_hand = (HERE / "by_hand.pattern").read_text(encoding="utf-8")
Path(sys.argv[2]).write_text(patterns_of(operations, declarations) + "\n" + by_hand, encoding="utf-8")
