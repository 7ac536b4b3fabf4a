"""What reports are made of. Any string in them may come from a crawl, so each renderer treats all as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

# Control characters carry terminal escape codes, and direction marks can make text read as something else.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Share(float):
    """Shown as a percentage."""

    @classmethod
    def of(cls, part: float, whole: float) -> "Share":
        return cls(part / whole if whole else 0)


class Bytes(int):
    """Shown in kB, MB and so on."""


class Change(int):
    """Shown with its sign."""


Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]  # of cells
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], int | float) for row in self.rows)


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str
    note: str = ""


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Listing:
    """Text whose lines matter, in runs that may be marked as removed or added."""

    title: str
    runs: Sequence[tuple[Literal["same", "removed", "added"], str]]
    note: str = ""

    @classmethod
    def of(cls, title: str, text: str, note: str = "") -> "Listing":
        return cls(title, [("same", text)], note)


Element = Table | Chart | Note | Listing


def visible(text: str) -> str:
    """The text with each control character spelled out. Line ends and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def excerpt(text: str, length: int = 160) -> str:
    """How a text starts and ends, since rules judge either."""
    reach, ending = 20 * length, length // 4
    line = " ".join((text if len(text) <= 2 * reach else f"{text[:reach]} {text[-reach:]}").split())
    return line if len(line) <= length else f"{line[: length - ending - 3]} … {line[-ending:]}"


def shown(cell: Cell) -> str:
    """A cell as one line of safe text."""
    match cell:
        case None:
            return ""
        case Share():
            return "<0.1%" if 0 < cell < 0.0005 else f"{cell:.1%}"
        case Bytes():
            power = min((len(str(abs(cell))) - 1) // 3, 4)
            return f"{cell / 1000**power:,.1f} {' kMGT'[power]}B" if power else f"{int(cell)} B"
        case Change():
            return f"{cell:+,}" if cell else "0"
        case bool():
            return str(cell).lower()
        case int():
            return f"{cell:,}"
        case float():
            return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return " ".join(visible(cell).split())
