"""The library's kernel files declare every macro and type that they are given."""

import re
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parents[2] / "src"
DIALECT = ["compile/prelude_cuda.kl", "compile/types.kl"]
# The compiler writes the macros of its walks, which lower/layout.kl lists.
EXEMPT = "lower/"
# What compilers define, and the words of `Builtin::table`.
KNOWN = {"OPENCL", "EXTENSION", "FP_CONTRACT", "OFF", "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"}
KNOWN |= {"KL_TABLE", "KL_VALUES", "KL_TABLE_SPACE"}
# What `Builtin::input` gives.
KNOWN |= {
    "INPUT_PARAMETERS",
    "INPUT_ARGUMENTS",
    "Index",
    "Value",
    "VEC",
    "VISIT",
    "EACH_ELEMENT",
    "RUN",
    "COMBINE",
}


class KernelFile:
    def __init__(self, text):
        self.includes = re.findall(r'(?m)^#include "(.*)"', text)
        lists = re.findall(r"(?m)^// Parameters(?: if .*)?:\n((?://   .*\n)+)", text)
        self.declared = set(re.findall(r"(?m)^//   (\w+)(?:\(.*?\))?  +\S", "".join(lists)))
        code = re.sub(r'//.*|"(?:.*?)"', "", text).replace("\\\n", "")
        self.defined = set(re.findall(r"#define (\w+)", code))
        self.defined |= set(re.findall(r"(?m)^(?: *typedef .*?|}) (\w+)(?: __attribute__.*)?;", code))
        for name, body in re.findall(r"enum (\w*) ?\{(.*?)\}", code, re.DOTALL):
            self.defined |= {name} | {entry.split()[0] for entry in body.split(",") if entry.strip()}
        self.used = set()
        for line in code.splitlines():
            macro = re.match(r"#define \w+\((.*?)\)", line)
            arguments = set(re.findall(r"\w+", macro[1])) if macro else set()
            # What a file only tests for, or undefines, it does not need.
            if not line.startswith(("#ifdef", "#undef")):
                self.used |= set(re.findall(r"\b[A-Z]\w*", line)) - arguments


def read(path):
    return KernelFile((SOURCES / path).read_text())


def names_given_by(file):
    """What a file and those that it includes declare or define. A declared type brings its size."""
    names = file.declared | file.defined | {f"{name}_BYTES" for name in file.declared}
    return names.union(*(names_given_by(read(path)) for path in file.includes))


def undeclared(file):
    return file.used - names_given_by(file).union(KNOWN, *(names_given_by(read(path)) for path in DIALECT))


def names_used_by(file):
    return file.used.union(*(names_used_by(read(path)) for path in file.includes))


PATHS = sorted(path.relative_to(SOURCES).as_posix() for path in SOURCES.rglob("*.kl"))
CHECKED = [path for path in PATHS if read(path).declared or not path.startswith(EXEMPT)]


@pytest.mark.parametrize("path", CHECKED)
def test_a_kernel_file_declares_what_it_is_given_and_nothing_else(path):
    file = read(path)
    assert undeclared(file) == set()
    used = names_used_by(file)
    assert {name for name in file.declared if not {name, f"{name}_BYTES"} & used} == set()


def test_an_undeclared_macro_or_type_is_found():
    text = "// Parameters:\n//   SPAN  Declared.\n"
    text += "#define TWICE(N) (2 * N)\n#if FAST\nItem a[TWICE(SPAN)];\n#endif\n"
    assert undeclared(KernelFile(text)) == {"FAST", "Item"}


def test_the_contributors_page_quotes_the_sources():
    page = (SOURCES.parent / "docs/contributing-kernels.md").read_text()
    sources = "".join(path.read_text() for path in SOURCES.glob("ops/reduce/segments*"))
    excerpts = re.findall(r"```c(?:\+\+)?\n(.*?)```", page, re.DOTALL)
    assert excerpts and [excerpt for excerpt in excerpts if excerpt not in sources] == []
