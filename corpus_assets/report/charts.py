"""Charts as SVG, for the asset metadata and the report alike."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle

from corpus_assets.report.elements import excerpt, shown

BLUE, RED, GREY, INK = "#3b6fd4", "#d9534f", "#c5cbd6", "#333b4a"
_COLOURS = (BLUE, "#2ba389", "#e8a33d", "#8b68cf", "#d4679b", "#4fb3d9", "#86993a", "#8a93a5")
_WIDTH, _ROW = 720, 28


def bars(rows: Mapping[str, Mapping[str, float]], captions: Sequence[str], colours: Sequence[str] = _COLOURS) -> str:
    """A bar for each row, stacked by series, with a caption at its end."""
    rows = _fold_small_series(rows, len(colours))
    colour_of = dict(zip(dict.fromkeys(name for row in rows.values() for name in row), cycle(colours)))
    left = 20 + 7 * min(max(map(len, rows), default=0), 34)
    scale = (_WIDTH - left - 150) / (max((sum(row.values()) for row in rows.values()), default=0) or 1)
    shapes = []
    for number, ((label, row), caption) in enumerate(zip(rows.items(), captions, strict=True)):
        x, y = float(left), 12 + number * _ROW
        shapes.append(_text(left - 8, y + 14, excerpt(label, 34), "end"))
        for name, value in row.items():
            shapes.append(_box(x, y, value * scale, 20, colour_of[name], f"{name}: {shown(value)}"))
            x += value * scale
        shapes.append(_text(x + 6, y + 14, caption))
    x, y = left, 18 + len(rows) * _ROW
    for name, colour in colour_of.items():
        label = excerpt(name, 24)
        if x + 7 * len(label) > _WIDTH - 20:
            x, y = left, y + 20
        shapes += [_box(x, y, 10, 10, colour, name), _text(x + 15, y + 9, label)]
        x += 32 + 7 * len(label)
    return _svg(_WIDTH, y + 22, shapes)


def histogram(bins: Sequence[tuple[int, int]], ticks: Mapping[float, str], thresholds: Mapping[float, str]) -> str:
    """Bins of (passing, failing) documents. Ticks and thresholds are placed by their share of the width."""
    left, width, floor, height = 14, 312, 128, 96
    # Heights go by the square root, or the tail that a rule cuts off would be too low to see.
    scale = height / (max(map(sum, bins)) or 1) ** 0.5
    shapes = [_box(left, floor, width, 1, GREY, "")]
    for number, (passing, failing) in enumerate(bins):
        if count := passing + failing:
            x, step, tall = left + number * width / len(bins), width / len(bins), max(count**0.5 * scale, 1)
            red = tall * failing / count
            shapes.append(_box(x, floor - tall, step - 1, tall - red, BLUE, f"{passing:,} pass"))
            shapes.append(_box(x, floor - red, step - 1, red, RED, f"{failing:,} fail"))
    for place, label in ticks.items():
        shapes.append(_text(left + place * width, floor + 16, label, _anchor(place)))
    for number, (place, label) in enumerate(thresholds.items()):
        x, y = left + place * width, 14 + 13 * (number % 2)
        shapes.append(f'<path d="M{x:.1f} {y + 4}V{floor}" stroke="{INK}" stroke-dasharray="3 3"/>')
        shapes.append(_text(x, y, label, _anchor(place)))
    return _svg(width + 2 * left, floor + 24, shapes)


def _fold_small_series(rows: Mapping[str, Mapping[str, float]], most: int) -> Mapping[str, Mapping[str, float]]:
    first = next(iter(rows.values()), {})
    if len(first) <= most:
        return rows
    named = sorted(first, key=lambda name: -first[name])[: most - 1]
    return {
        label: {name: row.get(name, 0) for name in named} | {"(others)": sum(row[n] for n in row.keys() - named)}
        for label, row in rows.items()
    }


def _anchor(place: float) -> str:
    return "start" if place < 0.15 else "end" if place > 0.85 else "middle"


def _box(x: float, y: float, width: float, height: float, colour: str, tip: str) -> str:
    size = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {size} fill="{colour}"><title>{_escaped(tip)}</title></rect>' if width and height else ""


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    return escape(shown(text).replace("\ufffe", "").replace("\uffff", ""))


def _svg(width: int, height: int, shapes: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="system-ui, sans-serif" font-size="12" fill="{INK}">'
        f'<rect width="100%" height="100%" rx="6" fill="#fff"/>{"".join(shapes)}</svg>'
    )
