"""The survival funnel, from the counts that every stage records. Nothing here reads a shard."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from corpus_assets.report import charts
from corpus_assets.report.elements import Bytes, Chart, Share, Table, shown
from corpus_assets.store.corpus import Corpus, Size, Tally, total
from corpus_assets.store.results import Results

FATES = ("unreadable", "filtered", "duplicate", "contaminated", "unsampled", "kept")
DUPLICATE_KINDS = {"exact": "exact copies", "threshold": "near-duplicates"}
Funnel = Mapping[str, Mapping[str, Size]]


class RuleCount(NamedTuple):
    rule: str
    first: int  # these and the documents that pass add up to the input
    failing: int
    only: int
    words: int  # in the documents that it removed first


def rule_counts(tallies: Iterable[Tally], fate: str = "filtered") -> list[RuleCount]:
    first, failing, only, words = (Counter[str]() for _ in range(4))
    for tally in tallies:
        if tally.fate == fate:
            first[tally.reasons[0]] += tally.size.documents
            words[tally.reasons[0]] += tally.size.words
            only[tally.reasons[0]] += tally.size.documents * (len(tally.reasons) == 1)
            failing.update(dict.fromkeys(tally.reasons, tally.size.documents))
    counts = (RuleCount(rule, first[rule], failing[rule], only[rule], words[rule]) for rule in failing)
    return sorted(counts, key=lambda count: (-count.first, -count.failing, count.rule))


def fate_counts(corpus: Corpus) -> dict[str, int]:
    return {fate: sum(t.size.documents for t in corpus.tallies if t.fate == fate) for fate in FATES}


def funnel_chart(funnel: Funnel) -> Chart:
    rows = {step: {source: size.documents for source, size in sizes.items()} for step, sizes in funnel.items()}
    counts = [sum(row.values()) for row in rows.values()]
    captions = [f"{count:,} ({shown(Share.of(count, counts[0]))})" for count in counts]
    return Chart("Documents after each step", charts.bars(rows, captions))


def funnel_table(funnel: Funnel) -> Table:
    sizes = {step: total(by_source.values()) for step, by_source in funnel.items()}
    start = sizes["records"]
    rows = [
        [step, size.documents, Share.of(size.documents, start.documents), size.words, Bytes(size.bytes)]
        for step, size in sizes.items()
    ]
    return Table("Survival funnel", ["step", "documents", "of input", "words", "text"], rows)


def sources_table(funnel: Funnel) -> Table:
    rows = [[source, *(sizes[source].documents for sizes in funnel.values())] for source in funnel["records"]]
    return Table("Documents by source", ["source", *funnel], rows)


def last_step_table(funnel: Funnel) -> Table:
    *_, before, after = funnel.values()
    rows = [
        [source, was.documents, now.documents, was.words, now.words, Bytes(was.bytes), Bytes(now.bytes)]
        for source, was in before.items()
        for now in [after[source]]
    ]
    columns = ["source", "documents in", "documents out", "words in", "words out", "text in", "text out"]
    return Table("This step, by source", columns, rows)


def rules_table(corpus: Corpus) -> Table:
    readable = total(corpus.funnel["raw"].values()).documents
    rows = [[*c[:2], Share.of(c.first, readable), *c[2:]] for c in rule_counts(corpus.tallies)]
    passed = total(corpus.funnel["filtered"].values()).documents
    return Table(
        "Removed by each rule",
        ["rule", "removed first", "of raw", "fail it", "fail only it", "words removed"],
        [*rows, ["(passed)", passed, Share.of(passed, readable), None, None, None]] if rows else [],
    )


def duplicates_table(corpus: Corpus) -> Table:
    rows = [
        [DUPLICATE_KINDS.get(count.rule, "too little left after cuts"), count.rule, count.first, count.words]
        for count in rule_counts(corpus.tallies, "duplicate")
    ]
    return Table("Duplicates removed", ["kind", "reason", "documents", "words"], rows)


def shares(mix: Corpus, amount: str) -> dict[str, Share]:
    """Each source's share of what was `available`, or of what was `taken`, or its `target_share`."""
    amounts = {name: source[amount] for name, source in mix.facts["sources"].items()}
    return {name: Share.of(of_source, sum(amounts.values())) for name, of_source in amounts.items()}


def mix_table(mix: Corpus) -> Table:
    all_shares = [shares(mix, amount) for amount in ("available", "target_share", "taken")]
    rows = [
        [name, source["available"], *(share[name] for share in all_shares), source["taken"], source["epochs"]]
        for name, source in mix.facts["sources"].items()
    ]
    columns = ["source", "available", "natural share", "target share", "actual share", "taken", "epochs"]
    return Table(f"Mix, in {mix.facts['unit']}", columns, rows)


def warnings_of(results: Results) -> list[str]:
    return [warning for corpus in (results.raw, *results.stages.values()) for warning in corpus.warnings]


def funnel_json(results: Results) -> dict[str, Any]:
    corpus = results.decided
    return {
        "steps": [
            {
                "step": step,
                **total(sizes.values())._asdict(),
                "sources": {s: z._asdict() for s, z in sizes.items()},
            }
            for step, sizes in corpus.funnel.items()
        ],
        "fates": fate_counts(corpus),
        "rules": [count._asdict() for count in rule_counts(corpus.tallies)],
        **{stage: corpus.facts for stage, corpus in results.stages.items()},
        "warnings": warnings_of(results),
    }
