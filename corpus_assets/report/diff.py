"""What changed between two experiments: settings, funnels, and the fate of each document."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.published import Experiment
from corpus_assets.report import funnel
from corpus_assets.report.comparison import ranking
from corpus_assets.report.elements import Change, Element, Note, Share, Table, excerpt, shown
from corpus_assets.report.samples import Sample, samples
from corpus_assets.report.sections import settings_table
from corpus_assets.store.corpus import total
from corpus_assets.store.database import query, scan
from corpus_assets.store.views import fates_query

_SAMPLES, _MOVES_WITH_SAMPLES, _NOTABLE_SHIFT = 3, 8, 0.001


@dataclass(frozen=True)
class Diff:
    before: Experiment
    after: Experiment

    def __post_init__(self) -> None:
        for side in (self.before, self.after):
            if "mix" not in side.results.stages:
                raise CorpusError(f"{side.name} has no mix. Run `corpus-assets run --experiment {side.name}`.")

    @cached_property
    def moves(self) -> list[dict[str, Any]]:
        """Documents whose fate differs, by the rule that removes them at the earlier step of the two."""
        moves = query(
            f"""
            WITH pairs AS (
                SELECT doc_key, coalesce(a.fate, 'absent') AS "from", coalesce(b.fate, 'absent') AS "to",
                       CASE
                           WHEN a.fate IS NULL OR b.fate IS NULL THEN 'batches'
                           WHEN list_position($fates, a.fate) < list_position($fates, b.fate) THEN a.reasons[1]
                           ELSE b.reasons[1]
                       END AS reason,
                       coalesce(a.words, b.words) AS words,
                       {{shard: coalesce(b.shard, a.shard), row: coalesce(b.row, a.row)}} AS place
                FROM ({_keyed_fates(self.before)}) AS a FULL JOIN ({_keyed_fates(self.after)}) AS b USING (doc_key)
                WHERE a.fate IS DISTINCT FROM b.fate
            )
            SELECT "from", "to", coalesce(reason, 'mix') AS rule, count(*) AS documents, sum(words)::BIGINT AS words,
                   min_by(place, doc_key, {_SAMPLES}) AS samples
            FROM pairs GROUP BY ALL ORDER BY documents DESC, "from", "to", rule
            """,
            fates=list(funnel.FATES),
        ).to_pylist()
        for number, move in enumerate(moves):
            places = [(at["shard"], at["row"]) for at in move["samples"] if number < _MOVES_WITH_SAMPLES]
            found = samples(self.before if move["to"] == "absent" else self.after, places)
            move["samples"] = [found[place]._replace(text=excerpt(found[place].text)) for place in places]
        return moves

    @cached_property
    def shares(self) -> dict[str, tuple[Share, Share]]:
        before, after = (funnel.shares(side.results.stages["mix"], "taken") for side in (self.before, self.after))
        return {source: (before.get(source, Share(0)), after.get(source, Share(0))) for source in before | after}

    @property
    def shifted_upstream(self) -> dict[str, tuple[Share, Share]]:
        """The shares that moved with what the sources had to give, which confounds a comparison of filters."""
        before, after = (side.results.decided.funnel["decontaminated"] for side in (self.before, self.after))
        moved = {source: (a, b) for source, (a, b) in self.shares.items() if abs(a - b) >= _NOTABLE_SHIFT}
        return moved if before != after else {}

    def elements(self) -> Iterator[Element]:
        names = (self.before.name, self.after.name)
        steps = zip(*(side.results.decided.funnel.items() for side in (self.before, self.after)), strict=True)
        sizes = {step: (total(a.values()), total(b.values())) for (step, a), (_, b) in steps}
        for unit in ("documents", "words"):
            counts = {step: (getattr(a, unit), getattr(b, unit)) for step, (a, b) in sizes.items()}
            rows = [[step, a, b, Change(b - a)] for step, (a, b) in counts.items()]
            yield Table(f"Funnels, in {unit}", ["step", *names, "change"], rows)
        yield settings_table("Settings", names, self.before.recipe, self.after.recipe)
        columns = ["from", "to", "rule", "documents", "words"]
        if not self.moves:
            yield Note("No document changed its fate.")
        yield Table("Changes of fate", columns, [[move[name] for name in columns] for move in self.moves])
        examples = [
            [f"{move['from']} → {move['to']}", move["rule"], sample.name, sample.text]
            for move in self.moves
            for sample in move["samples"]
        ]
        yield Table("Samples", ["move", "rule", "document", "text"], examples)
        yield Table("Shares of the mix", ["source", *names], [[s, *pair] for s, pair in self.shares.items()])
        yield from ranking([self.before, self.after])
        if shifted := self.shifted_upstream:
            shifts = ", ".join(f"{source} from {shown(a)} to {shown(b)}" for source, (a, b) in shifted.items())
            yield Note(f"A change upstream shifted the mix's shares: {shifts}. To hold them still, set mix.weights.")

    def to_json(self) -> dict[str, Any]:
        sides = (self.before, self.after)
        differences = self.before.recipe.differences(self.after.recipe)
        return {
            "experiments": [side.name for side in sides],
            "settings": {key: list(values) for key, values in differences.items()},
            "funnels": [funnel.funnel_json(side.results)["steps"] for side in sides],
            "moves": [move | {"samples": list(map(Sample._asdict, move["samples"]))} for move in self.moves],
            "shares": self.shares,
            "shares_shifted_upstream": sorted(self.shifted_upstream),
        }


def _keyed_fates(experiment: Experiment) -> str:
    # By key, since a file that was read again lies in other shards.
    keys = f"SELECT shard, row, doc_key FROM {scan(shard.raw for shard in experiment.results.raw.shards)}"
    return f"FROM ({fates_query(experiment.results)}) JOIN ({keys}) USING (shard, row)"
