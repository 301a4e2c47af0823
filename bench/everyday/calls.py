"""The lists of calls, which are the `.txt` files beside this one.

A line has a call, in which `np` is the library and drawn.py describes the other names. After each `|` come a
word and its text:

    each     words that `{}` stands for, which makes a call of each
    peer     the call as NumPy and CuPy spell it
    numpy, cupy, torch, opencv    the call as that library spells it; OpenCV is timed only where this is given
    check    what is compared, where the result `r` is not unique
    within   the error allowed, as a share of the greatest value, where the type's accuracy is too strict
"""

from dataclasses import dataclass
from pathlib import Path

LISTS = ["common", "names", "views", "images"]


@dataclass(frozen=True)
class Call:
    listed_in: str
    text: str
    given: dict[str, str]

    def spelled_for(self, library: str) -> str | None:
        peer = self.given.get("peer", self.text)
        usual = {"kernlink": self.text, "numpy": peer, "cupy": peer, "torch": self.text}
        return self.given.get(library, usual.get(library))


def calls_of(listed_in: str, line: str) -> list[Call]:
    text, *others = line.split(" | ")
    given = dict(other.split(" ", 1) for other in others)
    return [
        Call(
            listed_in,
            text.replace("{}", word),
            {key: each.replace("{}", word) for key, each in given.items()},
        )
        for word in given.get("each", "{}").split()
    ]


CALLS = [
    call
    for name in LISTS
    for line in Path(__file__).with_name(f"{name}.txt").read_text().splitlines()
    if not line.startswith("#")
    for call in calls_of(name, line)
]
