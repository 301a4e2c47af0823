"""`kernlink price`, on books as people save them."""

import csv
import io
import json
import resource
import subprocess

import pytest

HEADER = "contract,type,spot,strike,expiry,rate,volatility,dividend"
# Two of Haug's examples, the second at ten times its prices.
BOOK = f"{HEADER}\neuropean,call,60,65,0.25,0.08,0.3,\neuropean,put,1000,950,0.5,0.1,0.2,0.05\n"
VALUES = pytest.approx([2.1334, 24.648], abs=1e-3)


@pytest.fixture
def price(kernlink):
    def run(book, *words, status=0):
        (kernlink.folder / "book.csv").write_bytes(book.encode() if isinstance(book, str) else book)
        done = kernlink.attempt("price", "book.csv", "--device", "cpu", *words)
        assert done.returncode == status, done.stderr
        return done

    return run


def values_of(done):
    return [row["value"] for row in json.loads(done.stdout)]


@pytest.mark.parametrize(
    "book",
    [
        BOOK,
        BOOK.upper().replace("\n", "\r\n"),
        BOOK.replace("\n", "\r"),
        BOOK.replace(",", ";").replace(".", ","),
        BOOK.replace(",", ";").replace(".", ",").replace("1000", "1.000,00 €"),
        BOOK.replace(",", "\t").encode("utf-16"),
        "\ufeffDesk 4, as of Monday,,\n\n,,,\n" + BOOK.replace("\n", "\n,,,,,,,\n"),
        BOOK.replace(",", " , ").replace("1000", '"$1,000"').replace("0.08", "8%").replace("0.3", "30.0 %"),
        BOOK.replace("volatility", "Volatility (%)").replace("0.3", "30").replace("0.2,", "20,"),
        BOOK.replace("0.3,", "0.3").rstrip(),
        "sep=|\n" + BOOK.replace(",", "|").replace("1000", "\uff11\uff10\uff10\uff10").replace("950", "₹950"),
        BOOK.replace("dividend", "Dividend yield\uff08\uff05\uff09").replace("0.05", "5"),
    ],
    ids=range(12),
)
def test_each_way_of_saving_gives_the_same_values(price, book):
    assert values_of(price(book, "--json")) == VALUES


def test_a_method_for_every_row(price):
    done = price(BOOK, "--method", "Monte_Carlo", "--outputs", "value,error", "--json")
    for row, exact in zip(json.loads(done.stdout), VALUES.expected, strict=True):
        assert row["error"] > 0 and abs(row["value"] - exact) < 4 * row["error"] + 1e-3
    assert "closed_form" in price(BOOK, "--method", "guess", status=2).stderr
    own = f"{HEADER},method\neuropean,call,60,65,0.25,0.08,0.3,,tree"
    assert "`method` is a column" in price(own, "--method", "tree", status=2).stderr


def test_the_published_book(kernlink, public_data, device):
    done = kernlink.attempt("price", public_data("option-prices.csv"), "--device", device.info["name"])
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert done.returncode == 0 and len(rows) == 24
    assert all(abs(float(row["value"]) - float(row["expected"])) <= float(row["tolerance"]) for row in rows)


def test_it_says_what_it_made_of_each_column(price):
    assert price(BOOK.replace("dividend", "division")).stderr.splitlines() == [
        "kernlink: columns used: contract, type, spot, strike, expiry, rate, volatility",
        "kernlink: defaulted: dividend = 0 in 2 rows, exchange_rate = 1 in 2 rows, "
        "correlation = no quanto in 2 rows",
        "kernlink: passed through: `division`",
    ]


@pytest.mark.parametrize(
    "date", ["2031-03-04", "2031/3/4 16:00:00", "04.03.2031", "4-Mar-31", '"March 4th, 2031"', "20310304"]
)
def test_dates_count_from_today(price, date):
    row = HEADER + "\neuropean,put,100,95,{},0.1,0.2,\n"
    assert values_of(price(row.format(date), "--json", "--today", "2030-12-21")) == values_of(
        price(row.format(0.2), "--json")
    )


def test_an_open_order_of_day_and_month_is_never_guessed(price):
    book = HEADER + "\neuropean,put,100,95,04/03/2031,0.1,0.2,\n"
    today = ("--json", "--today", "2030-12-21")
    expected = values_of(price(book.replace("04/03/2031", "0.2"), "--json"))
    assert (
        "line 2, column 5: `expiry` is `04/03/2031`, whose day and month"
        in price(book, *today, status=1).stderr
    )
    assert values_of(price(book, *today, "--dates", "day-first")) == expected
    assert values_of(price(book + "european,put,100,95,25/03/2031,0.1,0.2,\n", *today))[:1] == expected
    assert values_of(price(book.replace("04/03/", "03.04."), *today, "--dates", "month-first")) == expected
    assert "needs --today" in price(book, "--dates", "day-first", status=1).stderr


def test_bad_rows_are_named_and_the_others_priced(price):
    bad = {
        "european,put,100,95,1,0.1,20,,,": "column 7: `volatility` is `20`, which would be 2000%; write 20%",
        "european,put,100,95,1,0.1,0.2,,90,": "column 9: `barrier` is 90, but does not apply to european",
        "european,put,1OO,95,1,0.1,0.2,,,": "column 3: `spot` is `1OO`, which is not a number",
        "european,put,100,95,1,0.1,0.2,#N/A,,": "column 8: `dividend` is `#N/A`, which is not a number",
        "europe,put,100,95,1,0.1,0.2,,,": "column 1: `contract` is `europe`",
        "european,put,100,,1,0.1,0.2,,,": "column 4: `strike` is missing",
        "european,put,100,95,1,0.1,0.2,,,a,b": "column 11: is past the header's last column",
    }
    first, second = BOOK.splitlines()[1:]
    done = price(
        f'Title\n{HEADER},barrier,note\n{first},,"two\nlines"\n' + "\n".join([*bad, second]),
        "--json",
        status=1,
    )
    for line, message in enumerate(bad.values(), 5):
        assert f"book.csv, line {line}, {message}" in done.stderr
    values = values_of(done)
    assert values[1:-1] == [None] * len(bad) and values[::8] == VALUES


def test_text_stays_text_and_nothing_is_lost(price, kernlink):
    notes = ["=1+1", "007", 'a "b", c\nd', "@x", "-$1,200.00", "é"]
    book = io.StringIO()
    csv.writer(book).writerows(
        [[*HEADER.split(","), "value"], *(["european", "put", 9, 9, 1, 0, 0.2, "", note] for note in notes)]
    )
    price(book.getvalue(), "-o", "out.json", "--outputs", "value,Delta")
    rows = json.loads((kernlink.folder / "out.json").read_text())
    assert [row["value"] for row in rows] == notes and list(rows[0])[-2:] == ["value_2", "delta"]
    written = list(csv.DictReader(io.StringIO(price(book.getvalue()).stdout)))
    assert [row["value"] for row in written] == ["'=1+1", *notes[1:3], "'@x", *notes[4:]]


def test_csv_keeps_the_books_separator_and_decimal_mark(price):
    whole = HEADER.replace(",", ";") + ";lot\neuropean;put;1.000;950;1;0;0;;2,5\neuropean;put;1;2;0;0;0;25%;"
    assert price(whole).stdout.splitlines()[1].endswith(";2,5;0")
    assert ";0,3;;2,133" in price(BOOK.replace(",", ";").replace(".", ",")).stdout


@pytest.mark.parametrize(
    ("book", "message"),
    [
        ("", "no row names its columns"),
        (BOOK.replace("volatility", "vol"), "the header, at line 1, has no column `volatility`"),
        (BOOK.replace("dividend", "Spot"), "columns 3 and 8 are both `spot`"),
        (BOOK.replace("60", '"60'), "a quote in the row at line 2 never closes"),
        (f'{HEADER}\neuropean,put,"1,000",950,1,0,20%,', "comma may mark decimals or thousands"),
        (
            HEADER.replace(",", ";") + "\neuropean;put;1.050;950;1;0;20%;",
            "point may mark decimals or thousands",
        ),
        (BOOK.replace("0.3,", '0.3,"a').replace("0.05", '"b"'), "a quote in the row at line 2 never closes"),
        (BOOK.replace("60", "1,060"), "line 2, column 9: is past the header's last column"),
        (BOOK.replace("0.05", "$0.75"), "`dividend` is `$0.75`, but is a rate"),
        (BOOK.replace("dividend", "div"), "column 8, `div`, may be the term `dividend`"),
        (BOOK.replace("dividend", "Dividends p.a."), "may be the term `dividend`"),
        (
            f"{HEADER}\neuropean,put,950,1,050,0.5,0.1,0.2",
            "column 5: looks like the end of the number before",
        ),
        (BOOK.splitlines()[1] + "\n" + BOOK, "line 1 is an option, but is above the header at line 2"),
        (BOOK.replace("60", "inf"), "`spot` is `inf`, which is not a number"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_is_named(price, book, message):
    assert message in price(book, status=1).stderr


def test_a_code_page_is_named_and_never_garbled(price):
    book = f"{HEADER},client\neuropean,call,£60,65,0.25,0.08,0.3,,Société".encode("cp1252")
    assert "line 2 is not UTF-8" in price(book, status=1).stderr
    written = price(book, "--encoding", "windows-1252").stdout
    assert written.startswith("\ufeffcontract") and ",£60," in written and ",Société,2.133" in written
    assert "no encoding `martian`" in price(book, "--encoding", "martian", status=2).stderr


def price_within_64_mib(kernlink, path, **streams):
    return subprocess.run(
        [kernlink.path, "price", path, "--json"],
        env=kernlink.environment | {"TMPDIR": str(kernlink.folder)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20)),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
        **streams,
    )


def test_a_book_past_the_limit_is_refused_with_no_memory(kernlink):
    path = kernlink.folder / "large.csv"
    with path.open("w") as book:
        book.write(BOOK)
        book.truncate(2**30 + 1)
    assert "limit of 1 GiB" in price_within_64_mib(kernlink, path).stderr
    with path.open() as book:
        assert "limit of 1 GiB" in price_within_64_mib(kernlink, "-", stdin=book).stderr
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as pipe:
        assert "limit of 1 GiB" in price_within_64_mib(kernlink, "-", stdin=pipe.stdout).stderr
    assert list(kernlink.folder.iterdir()) == [path]


def test_a_book_from_a_pipe(kernlink):
    command = [kernlink.path, "price", "-", "--json", "--device", "cpu"]
    done = subprocess.run(
        command, input=BOOK.encode(), env=kernlink.environment, capture_output=True, check=True
    )
    assert values_of(done) == VALUES
