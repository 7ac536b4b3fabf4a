"""Checks on a stage's result. Each returns what it found wrong."""

from collections import Counter
from collections.abc import Callable, Iterator

from corpus_assets.report.funnel import fate_counts, rule_counts
from corpus_assets.store.corpus import Corpus, total

TOO_MUCH = 0.4
_REMOVED_BETWEEN = {
    "unreadable": ("records", "raw"),
    "filtered": ("raw", "filtered"),
    "duplicate": ("filtered", "deduplicated"),
    "contaminated": ("deduplicated", "decontaminated"),
}
Check = Callable[[Corpus], Iterator[str]]


def totals_add_up(corpus: Corpus) -> Iterator[str]:
    """Every record that was read has exactly one fate."""
    decided = Counter[str]()
    for tally in corpus.tallies:
        decided[tally.source] += tally.size.documents
    for source, size in corpus.funnel["records"].items():
        if decided[source] != size.documents:
            yield f"{source} has {size.documents:,} records, and {decided[source]:,} in the ledger."
    for fate, steps in _REMOVED_BETWEEN.items():
        if steps[1] in corpus.funnel:
            before, after = (total(corpus.funnel[step].values()).documents for step in steps)
            if (count := fate_counts(corpus)[fate]) != before - after:
                yield f"The funnel has {before - after:,} as {fate}, and the ledger has {count:,}."


def no_rule_removes_too_much(corpus: Corpus) -> Iterator[str]:
    """No one rule removes over 40% of a source."""
    for source, size in corpus.funnel["raw"].items():
        for count in rule_counts(tally for tally in corpus.tallies if tally.source == source):
            if count.failing > TOO_MUCH * size.documents:
                yield f"{count.rule} removes {count.failing / size.documents:.0%} of {source}."


def dedup_removes_little(corpus: Corpus) -> Iterator[str]:
    """Dedup removes at most 40% of any source."""
    for source, before in corpus.funnel["filtered"].items():
        removed = before.documents - corpus.funnel["deduplicated"][source].documents
        if removed > TOO_MUCH * before.documents:
            yield f"Dedup removes {removed / before.documents:.0%} of {source}."


def no_source_is_emptied(corpus: Corpus) -> Iterator[str]:
    """Every source that came to this step has documents after it."""
    *_, (_, before), (step, after) = corpus.funnel.items()
    for source, size in before.items():
        left_out_on_purpose = step == "mixed" and not corpus.facts["sources"][source]["target_share"]
        if size.documents and not after[source].documents and not left_out_on_purpose:
            yield f"No document of {source} is left in {step}."


def shares_matter(corpus: Corpus) -> Iterator[str]:
    """The total is small enough for the temperature or the weights to have an effect."""
    if corpus.facts["shares_are_moot"]:
        yield "mix.total takes all of every source, so the temperature and weights have no effect."


CHECKS: dict[str, tuple[Check, ...]] = {
    "filter": (totals_add_up, no_rule_removes_too_much, no_source_is_emptied),
    "dedup": (totals_add_up, dedup_removes_little, no_source_is_emptied),
    "decontaminate": (totals_add_up, no_source_is_emptied),
    "mix": (totals_add_up, no_source_is_emptied, shares_matter),
}
