"""Tables of numbers, as programs, spreadsheets and people save them."""

# ruff: noqa: RUF001

import csv
import io

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal

NAN = float("nan")


@pytest.fixture
def read(tmp_path):
    def read(contents):
        (tmp_path / "a.CSV").write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return kl.read(tmp_path / "a.CSV").get()

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1,2.5\n-3,4e2",
        "Results, run 7, final\r\n\r\nx,y\r\n1, 2.5\r\n,\r\n-3,400\r\n\r\n",
        "sep=;\nx;y;\n1;2,5;\n-3;400;\n",
        "P1\tP2\r1\t2.5\r-3\t+400\r",
        "x,y\r1,2.5\r\n-3,400\n",
        '"1","2,5"\n"-3", "400"\n',
        '# made by NumPy, with a " in it\n  1   2.5\n -3 400 # a, b\n',
        "a;b\n1.000;2.5\n-3.000;400\n",
        "Title\n1,2.5\n-3,400\n",
        "Results, run 7\n\n1|2.5\n-3|400\n",
        ",a,b\n,1,2.5\n,-3,400\n",
        "1,\t2.5\t\n-3,\t400\t\n",
        "1,0 2,5\n-3,0 4,0e2\n",
        '"Length\n(µm)","Area, total"\n1,2.5\n-3,400\n',
        "gain,100\nrate,2.5\nChannel 1,Channel 2\ns,m/s2\n1,2.5\n-3,400\n",
        "2024-01-05,\nSample #1,Sample #2\n1,2.5\n-3,400\n",
        "温度1,温度2\n１,２．５\n−3,\u200e400\n",
        'a,b\n$1,250%\n(3),"$400.00"\n',
        "a;b\n1,00\u00a0€;2,50 €\n3,00-;400\n",
        "setting one\n" * 7000 + "1;2,5\n-3;400\n",
        "# " + "a long comment, " * 9000 + "\n1,2.5\n-3,400",
    ],
    ids=lambda text: ascii(text[:25]),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_each_way_of_saving_gives_the_same_table(read, text, encoding):
    assert read(text.encode(encoding)).tolist() == [[1, 2.5], [-3, 400]]


@pytest.mark.parametrize(
    ("heading", "encoding"),
    [("µm,°C", "cp1252"), ("温度1,温度2", "shift_jis"), ("Канал 1,Канал 2", "cp1251")],
)
def test_a_header_may_be_in_any_code_page(read, heading, encoding):
    assert read(f"{heading}\n1,2\n".encode(encoding)).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("−8.5", -8.5),
        ("–8.5", -8.5),
        ("(8.5)", -8.5),
        ("8.5-", -8.5),
        ("1.5e−3", 0.0015),
        ("$1200", 1200),
        ("-$1200", -1200),
        ('"($1,200.50)"', -1200.5),
        ("₹ 1200", 1200),
        ("1200 €", 1200),
        ("1'200.5", 1200.5),
        ("1\u202f200", 1200),
        ("7.5 %", 0.075),
        ("٨٥", 85),
        ("-Infinity", -np.inf),
        ('""', NAN),
    ],
)
@pytest.mark.parametrize("header", ["", "x\n"])
def test_a_leading_number_in_any_style_is_data(read, header, cell, value):
    assert_array_equal(read(f"{header}{cell}\n{cell}\n0\n"), [value, value, 0])


@pytest.mark.parametrize(
    "cell",
    [
        *["8.5kg", "<0.1", "≈5", "~5", "±3", "10²", "1/9", "2O", "1e999", "12:30", "--5", "(-5)", "1$234"],
        *["USD 1200", "CHF1200", "R$ 1200", "US$1200", "TRUE", "-", "?"],
        *["n/a", "N/A", "NA", "null", "None", "missing", "#N/A", "#DIV/0!", "#ЗНАЧ!", "#¡VALOR!"],
    ],
)
@pytest.mark.parametrize("text", ["{0}\n1\n", "x\n{0}\n{0}\n1\n", "x;y\n{0};{0}\n1;2\n", "1\n{0}\n2\n"])
def test_a_row_that_may_be_data_is_never_skipped(read, text, cell):
    with pytest.raises(kl.FileError, match=r"line [12], column 1: `.*` is not a number"):
        read(text.format(cell))


@pytest.mark.parametrize("header", ["", "x\n", "Title\n\nx\nEUR\n"])
@pytest.mark.parametrize(
    ("lines", "values"),
    [
        ("1.234,5\n2.345,5", [1234.5, 2345.5]),
        ("1,234.5\n2,345.5", [1234.5, 2345.5]),
        ("1,234.5\n987.5", [1234.5, 987.5]),
        ("12\n1.234,5", [12, 1234.5]),
        ("1,234,567.5\n2,345,678.5", [1234567.5, 2345678.5]),
        ("1 234,5\n2 345,5", [1234.5, 2345.5]),
        ("1\u00a0234,5\n2\u00a0345,5", [1234.5, 2345.5]),
        ("1 234.5\n2 345.5", [1234.5, 2345.5]),
        ("1'234,5\n2'345,5", [1234.5, 2345.5]),
        ("$1,200.00\n$2,300.00", [1200, 2300]),
        ("1,05\n2,25", [1.05, 2.25]),
        ("-0,5\n2,25", [-0.5, 2.25]),
        ("12,5%\n7,5%", [0.125, 0.075]),
    ],
)
def test_one_column_never_becomes_two(read, header, lines, values):
    with pytest.raises(kl.FileError, match="sep=;"):
        read(header + lines)
    assert read(f"sep=;\n{header}{lines}").tolist() == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,234\n2,345", [[1, 234], [2, 345]]),
        ("Title\n\n1,2\n3,4", [[1, 2], [3, 4]]),
        ("2024-01-05\n\nx\n1\n2", [1, 2]),
        ("x,y\n1,234.5\n2,345.5", [[1, 234.5], [2, 345.5]]),
        ("x, y\n1,2\n3,4", [[1, 2], [3, 4]]),
        ("x y\n1 234.5\n2 345.5", [[1, 234.5], [2, 345.5]]),
        ("sep=,\n1,234.5\n2,345.5", [[1, 234.5], [2, 345.5]]),
        ("0,234.5\n1,345.5", [[0, 234.5], [1, 345.5]]),
        ("Results, final\n1.5,2.5,3.5", [[1.5, 2.5, 3.5]]),
        ('x\n"1,234.5"\n"2,345"', [1234.5, 2345.0]),
        ("a;b\n1.234;2,5", [[1234, 2.5]]),
        ("a;b\n1.234;1.234.567", [[1234, 1234567]]),
        ("Sales 2024\n1.250\n2.500", [1.25, 2.5]),
        ("1,,3", [[1, NAN, 3]]),
        ("a,b,c\n,2,\n,5,", [[NAN, 2, NAN], [NAN, 5, NAN]]),
        ("-9223372036854775808\n9007199254740993", [-(2**63), 2**53 + 1]),
        ("18446744073709551615\n1", np.array([2**64 - 1, 1], "uint64")),
        ("18446744073709551615\n-1", [2.0**64, -1]),
    ],
)
def test_what_the_file_settles_is_read(read, text, values):
    assert_array_equal(read(text), np.asarray(values), strict=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2\n3,x", "line 2, column 2: `x`"),
        ("1,2O\n3,4", "line 1, column 2: `2O`"),
        ("name;x\r\na;1\r\nb;2", "line 2, column 1: `a`"),
        ("x\nabout 5\n1", "line 2, column 1: `about 5`"),
        ("about -8.5\n1", "line 1, column 1: `about -8.5`"),
        ("1,2\nEnd of report", "line 2, column 1: `End of report`"),
        ("x,y\n8.5kg,\n1,2", "line 2, column 1: `8.5kg`"),
        ("x\n<0.1\nlost\n1", "line 2, column 1: `<0.1`"),
        (b"x\n\xa31200\n0", "line 2, column 1: .* not UTF-8"),
        ("Preis\r\n1,5\r\n2,25\r\n", "line 1 has one heading"),
        ("x\n1,234\n2,345", "line 1 has one heading"),
        ("Messung 1, Probe A\n\n1.234,5\n2.345,6", "line 1 may be one heading"),
        ("Temperatur, °C\n21,5\n22,05", "line 1 may be one heading"),
        ("Sales, USD\n$1,200.50\n$2,300.25", "line 1 may be one heading"),
        ("Montant TTC\n1 034\n12 000", "line 1 may be one heading"),
        ("$1,200,$3,400\n$2,100,$5,000", "commas of line 1 may mark thousands"),
        ("a,b\n(1),(2)\n5,6", "line 2 may number the columns"),
        ("a,b\nBDL,BDL\n1,2", "line 2, column 1: `BDL`"),
        ("x\n\n1,234\n2,345", "line 1 has one heading"),
        ("x\n1 234\n2 345", "line 1 has one heading"),
        ("a,b\n7,1,234.5\n8,2,345.5", "line 1 has 2 headings above 3 cells"),
        ("a,b\n1,5 234,5", "line 2 has both commas and blanks"),
        ("a;b\n1.000;2\n750;4\n", "line 2, column 1 is `1.000`, whose point"),
        ("1.200 €\n900 €", "whose point"),
        ('"1,234",5', "whose comma may mark decimals or thousands"),
        ("1,5;2.5", "both decimal points and decimal commas"),
        (",0,1\n0,5,6", "column numbers"),
        ("1,2\n3", "line 2 has 1 cells"),
        ("1,2\n3,4,5", "line 2 has 3 cells"),
        ('1,2\n"3,4\n5,"6"\n', "a quote in the row at line 2 never closes"),
        ("a,b\n", "no line of numbers"),
        (b"PK\3\4\0\0", "not text"),
        ("1" * 2**21, "limit of 1 MiB"),
        ('"' + "1\n" * 2**20, "limit of 1 MiB"),
    ],
    ids=lambda text: ascii(text[:25]),
)
def test_what_is_wrong_or_ambiguous_is_named(read, text, words):
    with pytest.raises(kl.FileError, match=f"cannot read .*a.CSV: .*{words}"):
        read(text)


@pytest.mark.parametrize("shape", [(1, 30000), (3, 9000), (15000, 2)])
@pytest.mark.parametrize(
    ("separator", "quoting", "end", "encoding"),
    [
        (",", csv.QUOTE_MINIMAL, "\n", "utf-8"),
        (",", csv.QUOTE_ALL, "\r\n", "utf-16"),
        (";", csv.QUOTE_MINIMAL, "\r", "utf-8-sig"),
        (" ", csv.QUOTE_MINIMAL, " \r\n", "utf-8"),
    ],
)
def test_rows_and_characters_that_cross_blocks(read, shape, separator, quoting, end, encoding):
    values = np.random.default_rng(0).normal(0, 1e4, shape).round(2)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerow(f"größe{column}" for column in range(shape[1]))
    mark = "," if separator == ";" else "."
    writer.writerows([str(value).replace("-", "−").replace(".", mark) for value in row] for row in values)
    assert_array_equal(read(text.getvalue().encode(encoding)), values, strict=True)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_what_is_written_reads_back(tmp_path, name):
    random = np.random.default_rng(0)
    tables = [
        random.integers(-(2**63), 2**63, (4, 3)),
        random.integers(2**63, 2**64, (4, 3), "uint64"),
        random.normal(size=5),
        np.array([[NAN, -np.inf, 1e-300, 5e-324]]),
        np.array([[1, 234.5], [2, 345.5]]),
        np.array([[1.234, 5], [2.345, 5]]),
        np.array([[255, 128, 100], [1, 200, 300]]),
    ]
    for values in tables:
        kl.write(tmp_path / name, values)
        assert_array_equal(kl.read(tmp_path / name).get(), values, strict=True)
        theirs = np.loadtxt(tmp_path / name, values.dtype, delimiter="," if name == "a.csv" else "\t")
        assert_array_equal(theirs, values.squeeze())


@pytest.mark.parametrize("columns", [1, 10, 2_000_000])
def test_reading_takes_little_more_memory_than_its_result(python, tmp_path, columns):
    row = ",".join(["1.2345678901234567e+00"] * columns) + "\n"
    (tmp_path / "large.csv").write_text(row * (2_000_000 // columns))
    script = """
import re, kernlink as kl
def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before = kilobytes("VmRSS")
table = kl.read("large.csv", device="cpu")
print(table.size, (kilobytes("VmHWM") - before) * 1024 / (8 * table.size))
"""
    size, ratio = python(script).split()
    assert int(size) == 2_000_000 and float(ratio) < 2
