"""Writes the table of operations and their stubs from the public headers.

generate.py TABLE.cpp STUBS.pattern
"""

import sys
from pathlib import Path

from headers import read_declarations
from operations import operations_of
from stubs import patterns_of
from table import table_of

declarations = read_declarations()
operations = operations_of(declarations)
Path(sys.argv[1]).write_text(table_of(operations, declarations), encoding="utf-8")
by_hand = Path(__file__).with_name("by_hand.pattern").read_text(encoding="utf-8")
Path(sys.argv[2]).write_text(patterns_of(operations, declarations) + "\n" + by_hand, encoding="utf-8")
