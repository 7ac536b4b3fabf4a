"""One document's whole story: its fate, each rule's verdict, its twin, its cuts and its place in the mix."""

import difflib
import re
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.published import Experiment
from corpus_assets.recipes.recipe import spelled
from corpus_assets.report.elements import Element, Listing, Note, Table, excerpt
from corpus_assets.report.samples import signals_of
from corpus_assets.store.corpus import total
from corpus_assets.store.database import query, scan
from corpus_assets.store.results import Results

Row = dict[str, Any]
Run = tuple[Literal["same", "removed", "added"], str]
_MOST_DOCUMENTS, _MOST_CUTS, _MOST_CHANGES, _MOST_WORDS_COMPARED, _CONTEXT_WORDS = 5, 20, 12, 3000, 6
_PASSES_WHEN = {"<": "at least", ">": "at most", "not in": "one of"}


def explain(experiment: Experiment, wanted: str) -> Iterator[Element]:
    results = experiment.results
    records = query(
        f"""
        SELECT shard, row, doc_key, id, url, source || '/' || snapshot AS batch, file, record
        FROM {scan(shard.raw for shard in results.raw.shards)}
        WHERE doc_key = $wanted OR id = $wanted OR url = $wanted OR id = '<' || $wanted || '>'
        LIMIT {_MOST_DOCUMENTS + 1}
        """,
        wanted=wanted.encode(errors="replace").decode(),
    ).to_pylist()
    if not records:
        raise CorpusError(f"No record of {experiment.name} has the id, URL or doc_key {wanted}.")
    for record in records[:_MOST_DOCUMENTS]:
        yield from _story(experiment, record)
    if len(records) > _MOST_DOCUMENTS:
        yield Note(f"More records match than these {_MOST_DOCUMENTS}. The ledger has each one's doc_key.")


def _story(experiment: Experiment, record: Row) -> Iterator[Element]:
    results, place = experiment.results, {"shard": record["shard"], "row": record["row"]}
    here, decisions = "WHERE shard = $shard AND row = $row", scan(results.decided.decisions)
    (decision,) = query(f"FROM {decisions} {here}", **place).to_pylist()
    mix = results.table("mix", "mix")
    positions = query(f"FROM {scan(mix)} {here} ORDER BY position", **place).to_pylist() if mix else []
    fate = decision["fate"] or ("kept" if positions else "unsampled" if mix else "undecided, as there is no mix")
    copies = query(f"SELECT count(*) AS n FROM {decisions} WHERE twin_shard = $shard AND twin_row = $row", **place)
    size = total(results.decided.funnel.get("mixed", {}).values()).documents
    facts = {
        "fate": fate,
        "reasons": ", ".join(decision["reasons"]),
        "detail": decision["detail"],
        "overlap": f"{decision['similarity']:.0%}" if fate == "contaminated" else None,
        **{name: record[name] for name in ("id", "url", "doc_key")},
        "from": f"{record['batch']}, {record['file']}, record {record['record']}",
        "in the mix": "; ".join(f"position {p['position']} of {size:,} (epoch {p['epoch']})" for p in positions[:10]),
        "twin of": f"{count:,} removed documents" if (count := copies["n"][0].as_py()) else None,
    }
    width = max(map(len, facts)) + 2
    lines = (f"{name:<{width}}{excerpt(value, 2000)}" for name, value in facts.items() if value)
    yield Listing.of("Document", "\n".join(lines))
    if fate == "unreadable":
        return
    text = _text(results, **place)
    yield _rules(experiment, decision)
    if decision["twin_shard"] is not None:
        yield _twin(results, decision, text)
    yield _cuts(results, place, text)
    yield Listing.of("Text, after the filter's edits", excerpt(text, 600))


def _rules(experiment: Experiment, decision: Row) -> Table:
    shard = experiment.results.shards[decision["shard"]]
    signals = signals_of(shard, [decision["row"]])[decision["row"]]
    rows = [
        [rule.key, value, f"{_PASSES_WHEN[rule.comparison]} {spelled(rule.threshold)}", verdict]
        for rule in experiment.recipe.filter.for_source(shard.source).rules()
        for value in [signals[rule.signal]]
        for passes in ["does not apply" if value is None or signals["raw_blank"] else "passes"]
        for verdict in ["FAILS" if rule.key in decision["reasons"] else passes]
    ]
    return Table("Rules", ["rule", "measured", "must be", "verdict"], rows)


def _twin(results: Results, decision: Row, text: str) -> Listing:
    twin = _record(results, decision["twin_shard"], decision["twin_row"])
    other = _text(results, decision["twin_shard"], decision["twin_row"])
    title = f"Twin, at similarity {decision['similarity']:.4g}: {twin['id']} in {twin['source']} {twin['url'] or ''}"
    if other == text:
        return Listing.of(title, "The texts are the same.")
    legend = "[-Only in the twin.-] {+Only in this document.+}"
    return Listing(title, list(differing_text(other, text)), legend)


def differing_text(one: str, other: str) -> Iterator[Run]:
    """The words that differ, with a few on either side."""
    old, new = (re.findall(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+", text) for text in (one, other))
    # Matching takes quadratic time, so it is given only a stretch that starts near the first difference.
    first = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(0, first - _CONTEXT_WORDS)
    old, new = (words[start : start + _MOST_WORDS_COMPARED] for words in (old, new))
    groups = list(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_WORDS))
    if not groups:
        yield "same", "Only white space differs."
    for number, group in enumerate(groups[:_MOST_CHANGES]):
        yield "same", "\n" * bool(number) + "…"
        for kind, old_start, old_end, new_start, new_end in group:
            before, after = (excerpt(" ".join(w), 300) for w in (old[old_start:old_end], new[new_start:new_end]))
            runs: list[Run] = [("same", before)] if kind == "equal" else [("removed", before), ("added", after)]
            for run in runs:
                yield from [("same", " "), run] if run[1] else []
    if len(groups) > _MOST_CHANGES:
        yield "same", f"\n… and {len(groups) - _MOST_CHANGES} more places."


def _cuts(results: Results, place: Row, text: str) -> Table:
    files, rows = results.table("dedup", "cuts"), []
    sql = f"FROM {scan(files)} WHERE shard = $shard AND row = $row ORDER BY start, rule"
    cuts = query(sql, **place).to_pylist() if files else []
    for cut in cuts[:_MOST_CUTS]:
        kept = cut["kept_shard"] is not None and _record(results, cut["kept_shard"], cut["kept_row"])
        where = f"{kept['id']} at {cut['kept_start']}" if kept else "none is kept"
        rows.append([cut["rule"], cut["start"], cut["end"], where, excerpt(text[cut["start"] : cut["end"]], 100)])
    more = f"The view cuts has all {len(cuts):,}." * (len(cuts) > _MOST_CUTS)
    return Table("Passages cut", ["rule", "from", "to", "kept copy", "text"], rows, more)


def _record(results: Results, shard: int, row: int) -> Row:
    return query(f"SELECT id, url, source FROM {scan(results.shards[shard].raw)} WHERE row = {row}").to_pylist()[0]


def _text(results: Results, shard: int, row: int) -> str:
    """The text as dedup saw it."""
    filtered = next(found for found in results.stages["filter"].shards if found.id == shard)
    return filtered.texts(np.array([row]))[0].as_py()
