"""What dedup found, and the removals most worth a second look."""

from collections import Counter
from collections.abc import Iterator

from corpus_assets.experiments.published import Experiment
from corpus_assets.report import charts
from corpus_assets.report.elements import Bytes, Chart, Element, Note, Share, Table, excerpt
from corpus_assets.report.samples import redacted, samples
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.database import query, scan

_SHOWN = 5
_DOUBTS = {
    "Removed at the lowest similarity": "removed.similarity",
    "Removed with the most unequal lengths": "evenness",
}


def expected_recall(experiment: Experiment) -> Iterator[Note]:
    settings = experiment.recipe.dedup
    if settings.banding and settings.threshold:
        yield Note(
            f"Expected recall: {settings.banding.bands} bands of {settings.banding.rows} rows find "
            f"{settings.banding.recall(settings.threshold):.2%} of pairs at the threshold of {settings.threshold}, "
            "and more above it. Every removal was checked exactly."
        )


def cluster_chart(corpus: Corpus) -> Iterator[Chart]:
    by_doubling = Counter[int]()
    for size, count in corpus.facts.get("cluster_sizes", ()):
        by_doubling[(size - 1).bit_length()] += count
    if by_doubling:
        labels = {power: f"{2 ** (power - 1) + 1:,} to {2**power:,}" if power > 1 else "2" for power in by_doubling}
        rows = {f"{labels[power]} documents": {"clusters": count} for power, count in by_doubling.items()}
        yield Chart("Cluster sizes", charts.bars(rows, [f"{count:,}" for count in by_doubling.values()]))


def largest_clusters(experiment: Experiment) -> Table:
    clusters = experiment.results.stages["dedup"].facts.get("largest_clusters", ())
    sizes = {(cluster["shard"], cluster["row"]): cluster["size"] for cluster in clusters}
    found = samples(experiment, sizes)
    rows = [[size, found[at].source, found[at].name, excerpt(found[at].text)] for at, size in sizes.items()]
    return Table("Largest clusters", ["documents", "source", "survivor", "text"], rows)


def doubtful_removals(experiment: Experiment) -> Iterator[Table]:
    stages = experiment.results.stages
    if not any(tally.reasons == ("threshold",) for tally in stages["dedup"].tallies):
        return
    for title, doubt in _DOUBTS.items():
        pairs = query(
            f"""
            SELECT removed.shard, removed.row, removed.twin_shard, removed.twin_row, removed.similarity,
                   removed.words, twin.words AS twin_words,
                   least(removed.words, twin.words) / greatest(removed.words, twin.words, 1) AS evenness
            FROM {scan(stages["dedup"].decisions)} AS removed
            JOIN {scan(stages["filter"].decisions)} AS twin
              ON twin.shard = removed.twin_shard AND twin.row = removed.twin_row
            WHERE removed.reasons = ['threshold']
            ORDER BY {doubt}, removed.shard, removed.row LIMIT {_SHOWN}
            """
        ).to_pylist()
        places = [((pair["shard"], pair["row"]), (pair["twin_shard"], pair["twin_row"])) for pair in pairs]
        found = samples(experiment, (place for pair in places for place in pair), with_text=False)
        rows = [
            [pair["similarity"], found[removed].name, pair["words"], found[twin].name, pair["twin_words"]]
            for pair, (removed, twin) in zip(pairs, places, strict=True)
        ]
        yield Table(title, ["similarity", "removed", "words", "its twin", "twin's words"], rows)


def passages(experiment: Experiment, *, with_text: bool) -> Iterator[Element]:
    if not (facts := experiment.results.stages["dedup"].facts.get("passages")):
        return
    before = experiment.results.stages["dedup"].funnel["filtered"]
    rows = [
        [
            cut["source"],
            cut["rule"],
            cut["cuts"],
            Bytes(cut["bytes"]),
            Share.of(cut["bytes"], before[cut["source"]].bytes),
        ]
        for cut in facts["cuts"]
    ]
    yield Table("Repeated passages cut", ["source", "rule", "cuts", "text", "of source"], rows)
    if with_text:
        rows = [[top["copies"], top["rule"], excerpt(redacted(top["text"]))] for top in facts["most_repeated"]]
        yield Table("Most repeated passages", ["copies", "rule", "text"], rows)
