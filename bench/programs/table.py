"""Turns the records of one or more runs into tables."""

import statistics
from collections.abc import Iterable
from typing import Any

# One library's figures for one program. It is one line of JSON in a file of results.
Record = dict[str, Any]
# One library's records, by program.
Column = dict[str, Record]


def print_table(heads: list[str], rows: Iterable[list[str]]) -> None:
    """A column with no figures is left out, and so is a table with only its first column."""
    body = list(rows)
    shown = [i for i in range(len(heads)) if any(cells[i] for cells in body)]
    if len(shown) < 2:
        return
    print()
    for cells in (heads, ["---"] * len(heads), *body):
        print("| " + " | ".join(cells[i] for i in shown) + " |")


def figure(column: Column, program: str, key: str, unit: float = 1) -> str:
    record = column.get(program, {})
    if key in record:
        value = record[key] / unit
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    if key == "ms" and "error" in record:
        return "failed"
    return ""


def speed_ratios(own: Column, peers: list[Column]) -> dict[str, float]:
    """For each program that both sides ran, how many times as fast `own` is as the fastest of the peers."""
    ratios = {}
    for program, record in own.items():
        times = [peer[program]["ms"] for peer in peers if "ms" in peer.get(program, {})]
        if times and "ms" in record:
            ratios[program] = min(times) / record["ms"]
    return ratios


def print_comparison(records: list[Record]) -> None:
    """The records are of one device and one size. A later record replaces an earlier one of the same job."""
    builds: dict[str, Column] = {}
    peers: dict[str, Column] = {}
    for record in records:
        side = builds if record["library"] == "kernlink" else peers
        side.setdefault(record["label"], {})[record["program"]] = record
    columns = builds | peers
    programs = list(dict.fromkeys(record["program"] for record in records))

    ratios = {}
    plain_peer = "cupy" if "cupy" in peers else "numpy"
    for label, build in builds.items():
        if plain_peer in peers:
            ratios[f"{label} beside {plain_peer}"] = speed_ratios(build, [peers[plain_peer]])
        if peers.keys() - {plain_peer}:
            ratios[f"{label} beside the fastest"] = speed_ratios(build, list(peers.values()))

    def times(program: str) -> list[str]:
        cells = [program, *(figure(column, program, "ms") for column in columns.values())]
        return cells + [f"{ratio[program]:.2f}" if program in ratio else "" for ratio in ratios.values()]

    def costs(program: str) -> list[str]:
        return [
            program,
            *(figure(build, program, "launches") for build in builds.values()),
            *(figure(column, program, "first_ms") for column in columns.values()),
            *(figure(column, program, "peak_bytes", 1e6) for column in columns.values()),
        ]

    print_table(["program", *(f"{label}, ms" for label in columns), *ratios], map(times, programs))
    heads = [f"{label} launches" for label in builds]
    heads += [f"{label} {cost}" for cost in ("first call, ms", "peak, MB") for label in columns]
    print_table(["program", *heads], map(costs, programs))
    print()
    for title, ratio in ratios.items():
        if ratio:
            mean = statistics.geometric_mean(ratio.values())
            least, worst = min((value, program) for program, value in ratio.items())
            print(f"{title}: geometric mean {mean:.2f} of {len(ratio)} programs; worst {least:.2f}, {worst}")
    for label, column in columns.items():
        for program, record in column.items():
            if "error" in record:
                print(f"{label}, {program}: {record['error']}")


def print_report(records: list[Record]) -> None:
    """Times from different machines, devices or sizes are never compared."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        title = f"{record['device']} ({record['machine']}), size {record['size']}"
        groups.setdefault(title, []).append(record)
    for title, group in groups.items():
        print(f"\n{title}")
        print_comparison(group)
