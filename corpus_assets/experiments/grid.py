"""A sweep's grid, as named experiments."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.record import BASELINE, NOT_COPIED, Record
from corpus_assets.recipes.recipe import Changes, Recipe, load_recipe, merged, nested, spelled
from corpus_assets.store.files import fingerprint
from corpus_assets.store.folder import is_name

MOST_POINTS = 256


def grid_points(base: Record, changes: Changes, grid: Mapping[str, Sequence[Any]]) -> dict[str, Recipe]:
    """Each point's recipe by its name. All are checked before any is run."""
    if (count := math.prod(map(len, grid.values()))) > MOST_POINTS:
        raise CorpusError(f"That grid has {count:,} points, and a sweep takes at most {MOST_POINTS}.")
    Record.known(base.folder, base.name)
    points = {}
    for values in product(*grid.values()):
        point, of_point = dict(zip(grid, values, strict=True)), merged(NOT_COPIED, changes)
        for key, value in point.items():
            of_point = merged(of_point, nested(key, value)) if key != "recipe" else of_point
        replacement = load_recipe(str(point["recipe"])) if "recipe" in point else None
        points[_name(base.name, point)] = base.proposed(of_point, replacement)
    return points


def _name(base: str, point: Mapping[str, Any]) -> str:
    settings = [f"{key.partition('.')[2] or key}={spelled(value)}" for key, value in point.items()]
    name = "+".join([base] * (base != BASELINE) + settings)
    if is_name(name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_=+]+', '-', name)[:100].strip('-')}-{fingerprint(name)[:6]}"
