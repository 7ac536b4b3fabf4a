"""Mixing lists of strings, by the rule that the assets use."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.mixing.quotas import Quotas, Supply
from corpus_assets.mixing.sampling import Sampler, shuffled
from corpus_assets.recipes.mix import MixRecipe
from corpus_assets.store.database import query
from corpus_assets.text.buffers import listed


def temperature_mix(
    sources: Mapping[str, Iterable[str]],
    total: int | None = None,
    temperature: float = 1.0,
    *,
    max_epochs: float = 1,
    seed: int = 0,
) -> tuple[list[str], dict[str, int]]:
    """A shuffled mix of `total` documents, and how many each source gave. Shares go as size^(1/T)."""
    settings = {"total": total, "temperature": temperature, "max_epochs": max_epochs, "seed": seed}
    recipe = MixRecipe.checked(settings | {"unit": "documents"})
    if not isinstance(sources, Mapping):
        raise CorpusError('Pass the sources by name, as in {"web": web, "code": code}.')
    names, groups = list(sources), [listed(documents) for documents in sources.values()]
    sizes = np.array([len(group) for group in groups], np.int64)
    quotas = Quotas.of({str(name): Supply(n, n, 1) for name, n in zip(names, sizes.tolist(), strict=True)}, recipe)
    groups_table = pa.table(
        {"source": pa.array(map(str, names), pa.string()), "shard": np.arange(len(names)), "size": sizes}
    )
    documents = """
        SELECT source, shard, row, source || ':' || row AS doc_key, 1 AS units
        FROM (SELECT source, shard, unnest(range(size)) AS row FROM sizes)
    """
    sampler = Sampler(quotas)
    sql, bound = sampler.draw(documents)
    drawn = query(sql, sizes=groups_table, **bound)
    sql, bound = shuffled("drawn", sampler.cuts("drawn", drawn=drawn), drawn=drawn)
    taken = query(sql, **bound)
    numbers, rows = taken["shard"].to_numpy(), taken["row"].to_numpy()
    counts = dict(zip(names, np.bincount(numbers, minlength=len(names)).tolist(), strict=True))
    for warning in quotas.warnings({str(name): count for name, count in counts.items()}):
        warnings.warn(warning.replace("mix.", ""), stacklevel=2)
    mix = [groups[number][row] for number, row in zip(numbers.tolist(), rows.tolist(), strict=True)]
    return mix, counts
