"""The documents that a rule removed."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.experiments.published import Experiment
from corpus_assets.recipes.recipe import spelled
from corpus_assets.recipes.settings import checks
from corpus_assets.report.elements import Cell, Element, Note, Table, excerpt
from corpus_assets.report.funnel import FATES, rule_counts
from corpus_assets.report.samples import samples, signals_of
from corpus_assets.store.database import query, scan

_FOR_EACH_RULE = 3
_OTHER_REASONS = ("empty", "exact", "threshold", "lines", "sentence_span", "substring_length", "eval_sets")


def sample_rejects(experiment: Experiment) -> Table:
    """The earliest few for each rule, as they lie in the fewest shards. Those that fail it first come first."""
    corpus = experiment.results.stages["filter"]
    picks = query(
        f"""
        SELECT rule, min_by({{shard: shard, row: row}}, (rule != reasons[1], place), {_FOR_EACH_RULE}) AS picked
        FROM (
            SELECT shard, row, reasons, unnest(reasons) AS rule, place
            FROM (SELECT *, row_number() OVER () AS place FROM {scan(corpus.decisions)} WHERE fate = 'filtered')
        )
        GROUP BY rule
        """
    ).to_pylist()
    places = {pick["rule"]: [(at["shard"], at["row"]) for at in pick["picked"]] for pick in picks}
    found = samples(experiment, (place for of_rule in places.values() for place in of_rule))
    rows = [
        [count.rule, found[place].name, excerpt(found[place].text)]
        for count in rule_counts(corpus.tallies)
        for place in places[count.rule]
    ]
    return Table("Sample rejects", ["rule", "document", "text"], rows)


def rejects_page(
    experiment: Experiment, rule: str, page: int, limit: int, source: str | None, only: bool
) -> Iterator[Element]:
    corpus, rule = experiment.results.decided, rule.rpartition(".")[2]
    if rule not in (known := [*checks(), *_OTHER_REASONS, *FATES[:4]]):
        raise CorpusError(f"There is no rule {rule}. {did_you_mean(rule, known)}")
    if source is not None and source not in corpus.sources:
        raise CorpusError(f"There is no source {source}. {did_you_mean(source, corpus.sources)}")
    count = sum(
        tally.size.documents
        for tally in corpus.tallies
        if rule in (tally.fate, *tally.reasons) and source in (None, tally.source) and not (only and tally.reasons[1:])
    )
    pages = math.ceil(count / limit)
    if page > pages:
        yield Note(f"{rule} removed {count:,} documents." + f" The last page is {pages}." * bool(count))
        return
    decisions = query(
        f"""
        FROM {scan(block.decisions for block in corpus.blocks if block.decisions and source in (None, block.source))}
        WHERE (fate = $rule OR list_contains(reasons, $rule)) AND NOT ($only AND len(reasons) > 1)
        LIMIT {limit} OFFSET {(page - 1) * limit}
        """,
        rule=rule,
        only=only,
    ).to_pylist()
    found = samples(experiment, ((decision["shard"], decision["row"]) for decision in decisions))
    rows = [
        [
            sample.source,
            sample.id,
            *evidence,
            ", ".join(r for r in decision["reasons"] if r != rule),
            excerpt(sample.text),
        ]
        for decision, evidence in zip(decisions, _evidence(experiment, rule, decisions), strict=True)
        for sample in [found[decision["shard"], decision["row"]]]
    ]
    more = f" See the next with --page {page + 1}." * (page < pages)
    columns = ["source", "id", "measured", "against", "also fails", "text"]
    yield Table(f"Removed by {rule}", columns, rows, f"Page {page} of {pages}, of {count:,} documents.{more}")


def _evidence(experiment: Experiment, key: str, decisions: list[dict[str, Any]]) -> Iterator[tuple[Cell, Cell]]:
    """Each document's value and its threshold, or its similarity and what it matched."""
    shards = experiment.results.shards
    twins = [(d["twin_shard"], d["twin_row"]) for d in decisions if d["twin_shard"] is not None]
    found = samples(experiment, twins, with_text=False)
    for shard, of_shard in ((shards[id], list(group)) for id, group in groupby(decisions, lambda d: d["shard"])):
        rule = next((r for r in experiment.recipe.filter.for_source(shard.source).rules() if r.key == key), None)
        signals = signals_of(shard, (decision["row"] for decision in of_shard)) if rule else {}
        for decision in of_shard:
            if rule:
                yield signals[decision["row"]][rule.signal], spelled(rule.threshold)
            elif twin := found.get((decision["twin_shard"], decision["twin_row"])):
                yield decision["similarity"], twin.id
            else:
                yield (
                    decision["similarity"],
                    decision["detail"] if decision["fate"] == "contaminated" else None,
                )
