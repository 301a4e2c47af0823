"""Writes the code that the tables of element-wise functions hold as text, for the C++ compiler to read.

function_code.py OUTPUT TABLE...
"""

import re
import sys
from pathlib import Path

ROW = re.compile(r'^KERNLINK_\w+\((?:\d, )?(\w+), \w+, ".*", "(.*)", "(.*)", "(.*)", "(.*)"\)$', re.MULTILINE)

lines = []
for table in sys.argv[2:]:
    for name, boolean, integer, real, complex_ in ROW.findall(Path(table).read_text(encoding="utf-8")):
        families = {"boolean": boolean, "integer": integer}
        for bits in (32, 64):
            families[f"float{bits}"] = real.replace("$", str(bits))
            families[f"complex{2 * bits}"] = complex_.replace("$", str(bits))
        lines += [f"KERNLINK_CODE({name}, {family}, {code})\n" for family, code in families.items() if code]
output = Path(sys.argv[1])
output.parent.mkdir(exist_ok=True)
output.write_text("".join(lines), encoding="utf-8")
