"""What the stage says about its models: where each came from, and a histogram of its scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from corpus_assets.filtering.learned.model import Model
from corpus_assets.filtering.learned.panels import Panel
from corpus_assets.filtering.learned.training import Training
from corpus_assets.filtering.verdicts import signals_sql
from corpus_assets.recipes.settings import PERPLEXITY_RULES, QUALITY_RULES
from corpus_assets.store.corpus import Block
from corpus_assets.store.database import query, scan

_SCORE_BINS, _BINS_A_DECADE = 40, 12


def model_facts(panel: Panel, blocks: Sequence[Block], root: Path) -> Iterator[dict[str, Any]]:
    """One entry for each of the panel's models, once the blocks are decided."""
    sources = panel.sources
    histograms = _histograms(panel, [block for block in blocks if block.source in sources])
    for language, model in panel.models.items():
        training = None if model.is_own else Training.load(model.record, root)
        yield {
            "kind": model.kind,
            "language": language,
            "fingerprint": model.key,
            "file": _shown_file(model, root),
            "judges": sources,
            **dict.fromkeys(("documents", "words", "positives", "held_out_auc")),
            **(training.model_dump(exclude={"format"}) if training else {}),
            "cuts": sorted(panel.cuts[language]),
            "histogram": histograms.get(language),
        }


def _shown_file(model: Model, root: Path) -> str:
    if model.is_own:
        return str(model.file)
    return (model.arpa if model.kind == "5-gram" else model.file).relative_to(root).as_posix()


def _histograms(panel: Panel, blocks: Sequence[Block]) -> dict[str | None, dict[str, Any]]:
    """The `edges` of each language's bins, and their `counts` that pass and fail the model's rules."""
    shards, by_language = [shard for block in blocks for shard in block.shards], panel.step == "perplexity"
    if by_language:
        steps, bin = ["size", "language", panel.step], f"floor(log10(perplexity) * {_BINS_A_DECADE})"
    else:
        steps, bin = ["size", panel.step], f"least(floor(quality_score * {_SCORE_BINS}), {_SCORE_BINS - 1})"
    found = query(
        f"""
        SELECT {"language" if by_language else "NULL"} AS language, {bin}::INTEGER AS bin,
            count(*) FILTER (NOT fails) AS passing, count(*) FILTER (fails) AS failing
        FROM {signals_sql(shards, steps)} POSITIONAL JOIN (
            SELECT list_has_any(reasons, $rules) AS fails
            FROM {scan(block.decisions for block in blocks if block.decisions)}
        )
        WHERE raw_blank = 0 AND {bin} IS NOT NULL GROUP BY ALL
        """,
        rules=list(PERPLEXITY_RULES if by_language else QUALITY_RULES),
    )
    counts: dict[str | None, dict[int, list[int]]] = defaultdict(dict)
    for row in found.to_pylist():
        counts[row["language"]][row["bin"]] = [row["passing"], row["failing"]]
    histograms = {}
    for language, bins in counts.items():
        edges = range(min(bins), max(bins) + 2) if by_language else range(_SCORE_BINS + 1)
        histograms[language] = {
            "edges": [10 ** (n / _BINS_A_DECADE) if by_language else n / _SCORE_BINS for n in edges],
            "counts": [bins.get(n, [0, 0]) for n in edges[:-1]],
        }
    return histograms
