"""Where the thresholds cut: each signal's histogram, the rejects just past it, overlaps and domains."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus_assets.experiments.published import Experiment
from corpus_assets.recipes.rules import EMPTY, Rule
from corpus_assets.recipes.settings import checks
from corpus_assets.recipes.signals import SIGNALS
from corpus_assets.report import charts
from corpus_assets.report.elements import Chart, Share, Table, excerpt, shown
from corpus_assets.report.funnel import rule_counts
from corpus_assets.report.samples import redacted, samples
from corpus_assets.store.corpus import Corpus, total
from corpus_assets.store.views import open_views

_BINS, _MOST_DOCUMENTS, _NEAR_MISSES, _TOP = 39, 500_000, 2, 12


class Distributions:
    """The signals of all documents, or of an even sample if there are very many."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, corpus = experiment, experiment.results.stages["filter"]
        self.one_in = max(1, math.ceil(total(corpus.funnel["raw"].values()).documents / _MOST_DOCUMENTS))
        self.rules: dict[str, dict[str, list[Rule]]] = defaultdict(lambda: defaultdict(list))
        for source in corpus.sources:
            for rule in experiment.recipe.filter.for_source(source).rules():
                if rule != EMPTY and not checks()[rule.key].ban:
                    self.rules[rule.signal][source].append(rule)
        with open_views(experiment.results) as views:
            self.documents = views.sql(
                f"""
                SELECT shard, row, source {"".join(f", signals.{signal}" for signal in self.rules)}
                FROM stored.signals AS signals JOIN stored.records USING (shard, row)
                WHERE raw_blank = 0 AND (shard % {self.one_in} + row) % {self.one_in} = 0
                ORDER BY shard, row
                """
            ).to_arrow_table()

    def histograms(self) -> Iterator[Chart]:
        for signal, by_source in self.rules.items():
            rules = [rule for of_source in by_source.values() for rule in of_source]
            measured, fails = self._judged(signal)
            values = measured[signal].to_numpy()
            if len(values) and rules[0].comparison != "not in":
                note = SIGNALS[signal].replace("`", "") + f" {shown(Share(fails.mean()))} fail."
                yield Chart(signal, _histogram(values, fails, {rule.threshold for rule in rules}), note)

    def languages(self) -> Iterator[Chart]:
        if "language" in self.rules:
            measured, fails = self._judged("language")
            counts = Counter(zip(measured["language"].to_pylist(), fails.tolist(), strict=True))
            top = Counter(measured["language"].to_pylist()).most_common(8)
            rows = {name: {"pass": counts[name, False], "fail": counts[name, True]} for name, _ in top}
            yield Chart("Languages", charts.bars(rows, [f"{n:,}" for _, n in top], (charts.BLUE, charts.RED)))

    def near_misses(self) -> Table:
        closest: dict[str, list[tuple[float, tuple[int, int], float, float]]] = defaultdict(list)
        for signal, by_source in self.rules.items():
            for source, rules in by_source.items():
                measured = self._measured(signal, source)
                values = measured[signal].to_numpy()
                for rule in (rule for rule in rules if rule.comparison != "not in"):
                    failing = np.flatnonzero(rule.fails(values))
                    distances = abs(values[failing] - rule.threshold)
                    for row in measured.take(failing[np.argsort(distances, kind="stable")[:_NEAR_MISSES]]).to_pylist():
                        miss = abs(row[signal] - rule.threshold)
                        closest[rule.key].append((miss, (row["shard"], row["row"]), row[signal], rule.threshold))
        picked = [(key, *miss[1:]) for key, misses in closest.items() for miss in sorted(misses)[:_NEAR_MISSES]]
        found = samples(self.experiment, (place for _, place, _, _ in picked))
        rows = [[key, value, limit, found[at].name, excerpt(found[at].text)] for key, at, value, limit in picked]
        note = "If these read like text worth keeping, the threshold is too strict."
        return Table(
            "Rejects just past each threshold",
            ["rule", "measured", "threshold", "document", "text"],
            rows,
            note,
        )

    def _measured(self, signal: str, source: str) -> pa.Table:
        of_source = self.documents.select(["shard", "row", signal]).filter(pc.equal(self.documents["source"], source))
        return of_source.drop_null()

    def _judged(self, signal: str) -> tuple[pa.Table, np.ndarray]:
        """The documents that some rule on this signal applies to, and whether each fails one."""
        tables = {source: self._measured(signal, source) for source in self.rules[signal]}
        fails = [
            np.any([rule.fails(table[signal].to_numpy()) for rule in self.rules[signal][source]], axis=0)
            for source, table in tables.items()
        ]
        return pa.concat_tables(tables.values()), np.concatenate(fails)


def _histogram(values: np.ndarray, fails: np.ndarray, thresholds: set[float]) -> str:
    top = max(float(np.quantile(values, 0.995)), 1.25 * max(thresholds))
    top = min(top, 1) if values.max() <= 1 and max(thresholds) <= 1 else top
    # Counts run over several orders of magnitude, and ratios do not.
    warp, unwarp = (np.log1p, np.expm1) if top > 50 else (np.asarray, np.asarray)
    end = float(warp(top)) or 1.0
    bins = np.clip((warp(values) / end * _BINS).astype(int), 0, _BINS - 1)
    counts = [np.bincount(bins[fails == verdict], minlength=_BINS).tolist() for verdict in (False, True)]
    ticks = {place: shown(float(f"{unwarp(place * end):.2g}")) for place in (0, 0.25, 0.5, 0.75, 1)}
    ticks[1] += "+" * bool(values.max() > top)
    lines = {float(warp(threshold)) / end: shown(threshold) for threshold in sorted(thresholds)}
    return charts.histogram(list(zip(*counts, strict=True)), ticks, lines)


def overlaps(corpus: Corpus) -> Table:
    failing, both = (
        {count.rule: count.failing for count in rule_counts(corpus.tallies)},
        Counter[tuple[str, str]](),
    )
    for tally in (tally for tally in corpus.tallies if tally.fate == "filtered"):
        both.update(dict.fromkeys(combinations(tally.reasons, 2), tally.size.documents))
    rows = [[a, b, n, Share(n / failing[a]), Share(n / failing[b])] for (a, b), n in both.most_common(_TOP)]
    columns = ["rule", "other rule", "fail both", "of the rule's", "of the other's"]
    return Table("Rules that overlap", columns, rows, "A rule whose rejects nearly all fail another adds little.")


def domains(experiment: Experiment) -> Iterator[Table]:
    with open_views(experiment.results) as views:
        views.execute(
            r"""
            CREATE TABLE hosts AS
            SELECT lower(regexp_extract(url, '^\w+://(?:[^/@]*@)?(?:www\.)?([^/:?#]+)', 1)) AS host,
                   count(*) FILTER (len(reasons) = 0) AS kept, count(*) FILTER (len(reasons) > 0) AS removed,
                   mode(reasons[1]) AS reason
            FROM ledger WHERE fate IS DISTINCT FROM 'unreadable' GROUP BY host HAVING host != ''
            """
        )
        for side in ("kept", "removed"):
            top = views.sql(f"FROM hosts WHERE {side} > 0 ORDER BY {side} DESC, host LIMIT {_TOP}").fetchall()
            rows = [[excerpt(redacted(host), 60), *rest] for host, *rest in top]
            yield Table(f"Top domains {side}", ["domain", "kept", "removed", "commonest reason"], rows)
