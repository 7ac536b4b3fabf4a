"""The filter's work on one shard: read its text once, and store the signals and edits that are missing."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus_assets.filtering.learned.model import Model, Scorers
from corpus_assets.filtering.steps import Step, function
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.arrays import load_arrays
from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import query, scan, write


def score_shard(
    shard: Shard, settings: FilterSettings, files: dict[Step, Path], models: dict[str | None, Model]
) -> None:
    by_language = {language: model for language, model in models.items() if language}
    measure_shard(shard.but(layers=()), settings, files, {}, None, Scorers.of(models.get(None), by_language))


def measure_shard(
    shard: Shard,
    settings: FilterSettings,
    files: dict[Step, Path],
    tables: dict[str, Path],
    layer: Path | None,
    scorers: Scorers | None = None,
) -> None:
    from corpus_assets.filtering.documents import in_parts

    texts, urls = shard.texts(), None
    if any(step.reads_urls for step in files):
        urls = query(f"SELECT url FROM {scan(shard.raw)}")["url"].combine_chunks()
    mapped = {name: load_arrays(path)["table"] for name, path in tables.items()}
    measured: dict[Step, list[dict[str, np.ndarray]]] = {step: [] for step in files}
    changed, edited = [], []
    for documents in in_parts(texts, urls, settings, mapped, scorers or Scorers()):
        for step, found in measured.items():
            found.append(function(step.measure)(documents))
        if layer:
            final = documents.final.texts.to_arrow()
            changed.append(pc.not_equal(final, documents.raw.texts.to_arrow()))
            edited.append(final.take(pc.indices_nonzero(changed[-1])))

    rows = pa.table({"shard": np.full(shard.rows, shard.id), "row": np.arange(shard.rows, dtype=np.int32)})
    unreadable = texts.is_null().to_numpy(zero_copy_only=False)
    for step, found in measured.items():
        signals = rows
        for name in step.signals:
            values = np.concatenate([part[name] for part in found])
            missing = unreadable | np.isnan(values) if values.dtype.kind == "f" else unreadable
            signals = signals.append_column(name, pa.array(values, mask=missing))
        write(files[step], signals)
    if layer:
        changed_rows = rows.filter(pa.concat_arrays(changed))
        write(layer, changed_rows.append_column("text", pa.chunked_array(edited)))
