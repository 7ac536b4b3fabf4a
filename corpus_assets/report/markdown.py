"""Elements as Markdown, for asset metadata and dataset cards."""

import base64
import re
from collections.abc import Iterable

from corpus_assets.report.elements import Cell, Chart, Element, Listing, Note, Table, shown, visible

# Words and numbers in which no Markdown dialect sees a link, a tag or emphasis.
_INERT = re.compile(r"(?:[^\W_]|(?<=[^\W_])_(?=[^\W_])|[ ,;%()/'’…→×+=-]|<(?=\d)|[.:](?![^\s\d]))*")


def to_markdown(elements: Iterable[Element]) -> str:
    parts = []
    for element in elements:
        match element:
            case Note():
                parts.append("**Warning:** " * element.warning + _prose(element.text))
                continue
            case Table(rows=[]):
                continue
            case Table():
                body = _table(element)
            case Chart():
                body = f"![chart](data:image/svg+xml;base64,{base64.b64encode(element.svg.encode()).decode()})"
            case Listing():
                text = visible("".join(run for _, run in element.runs))
                body = f"{_fence(text, 3)}\n{text}\n{_fence(text, 3)}"
        parts += [f"**{_prose(element.title)}**" if element.title else "", body, _prose(element.note)]
    return "\n\n".join(filter(None, parts))


def _table(table: Table) -> str:
    rule = ["---:" if table.is_numeric(number) else ":---" for number in range(len(table.columns))]
    lines = [map(_cell, table.columns), rule, *(map(_cell, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _prose(text: str) -> str:
    return " ".join(map(_cell, text.split()))


def _cell(cell: Cell) -> str:
    # A bar ends a table's cell even inside a code span, and dialects differ on how to escape one.
    text = shown(cell).replace("|", "¦")
    if _INERT.fullmatch(text) and "www." not in text.lower():
        return text
    return f"{_fence(text, 1)} {text} {_fence(text, 1)}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
