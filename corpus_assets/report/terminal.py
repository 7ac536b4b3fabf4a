"""Elements in a terminal. Charts are left out, as a table beside each holds the same numbers."""

from collections.abc import Iterable

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from corpus_assets.report.elements import Element, Listing, Note, Table, shown, visible

_MARKS = {"same": ("", "", ""), "removed": ("[-", "-]", "red"), "added": ("{+", "+}", "green")}


def print_elements(elements: Iterable[Element]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 400  # a pipe has no edge to wrap at
    for element in elements:
        if isinstance(element, Note):
            warn(element.text) if element.warning else console.print(visible(element.text), end="\n\n")
        elif isinstance(element, Listing) or (isinstance(element, Table) and element.rows):
            if element.title:
                console.print(Text(shown(element.title), "bold"))
            with console.capture() as drawn:
                console.print(_table(element) if isinstance(element, Table) else _listing(element))
            print(*(line.rstrip() for line in drawn.get().splitlines()), sep="\n")
            console.print(Text(f"{visible(element.note)}\n" if element.note else "", "dim"))


def warn(text: str, label: str = "Warning", style: str = "yellow") -> None:
    Console(stderr=True, soft_wrap=True).print(Text.assemble((f"{label}: ", f"bold {style}"), visible(text)))


def _table(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    used = [n for n in range(len(table.columns)) if not table.title or any(shown(row[n]) for row in table.rows)]
    for number in used:
        width = max(len(shown(row[number])) for row in table.rows)
        # Only long texts give way when the terminal is narrow. A number is never cut.
        drawn.add_column(
            Text(shown(table.columns[number])),
            justify="right" if table.is_numeric(number) else "left",
            overflow="fold",
            min_width=width if table.is_numeric(number) else min(width, 12),
        )
    for row in table.rows:
        drawn.add_row(*(Text(shown(row[number])) for number in used))
    return drawn


def _listing(listing: Listing) -> Text:
    text = Text()
    for kind, run in listing.runs:
        opening, closing, style = _MARKS[kind]
        text.append(opening + visible(run) + closing, style)
    return text
