"""What there is to say about each stage. The asset metadata, the terminal and the report all show these."""

from collections.abc import Callable, Iterator
from typing import Any

from corpus_assets.experiments.published import Experiment
from corpus_assets.experiments.record import BASELINE, Record
from corpus_assets.recipes.recipe import Recipe, spelled
from corpus_assets.report import charts, funnel
from corpus_assets.report.checks import CHECKS
from corpus_assets.report.duplicates import cluster_chart, doubtful_removals, expected_recall, passages
from corpus_assets.report.elements import Bytes, Chart, Element, Note, Share, Table
from corpus_assets.report.models import model_figures, trained_models
from corpus_assets.report.rejects import sample_rejects
from corpus_assets.store.corpus import Corpus


def overview(experiment: Experiment) -> Iterator[Element]:
    """The funnel in tables, without reading any text."""
    stages, corpus = experiment.results.stages, experiment.results.decided
    yield funnel.funnel_table(corpus.funnel)
    if len(corpus.sources) > 1:
        yield funnel.sources_table(corpus.funnel)
    yield from (funnel.rules_table(corpus), edits(stages["filter"]), funnel.duplicates_table(corpus))
    if "dedup" in stages:
        yield from passages(experiment, with_text=False)
    if "decontaminate" in stages:
        yield eval_sets(stages["decontaminate"])
    if "mix" in stages:
        yield funnel.mix_table(corpus)
    if "evaluate" in stages:
        yield from of_evaluation(experiment)
    yield from cautions(experiment)


def cautions(experiment: Experiment) -> Iterator[Note]:
    stages = experiment.results.stages
    failed = (found for stage, corpus in stages.items() for check in CHECKS.get(stage, ()) for found in check(corpus))
    for text in dict.fromkeys([*funnel.warnings_of(experiment.results), *failed]):
        yield Note(text, warning=True)


def of_filter(experiment: Experiment) -> Iterator[Element]:
    corpus = experiment.results.stages["filter"]
    yield from (funnel.rules_table(corpus), edits(corpus), *trained_models(experiment), sample_rejects(experiment))


def of_dedup(experiment: Experiment) -> Iterator[Element]:
    corpus = experiment.results.stages["dedup"]
    yield funnel.duplicates_table(corpus)
    yield from expected_recall(experiment)
    yield from cluster_chart(corpus)
    yield from doubtful_removals(experiment)
    yield from passages(experiment, with_text=True)


def of_decontamination(experiment: Experiment) -> Iterator[Element]:
    table = eval_sets(experiment.results.stages["decontaminate"])
    yield table if table.rows else Note("No evaluation set is named in decontaminate.eval_sets.")


def of_mix(experiment: Experiment) -> Iterator[Element]:
    corpus = experiment.results.stages["mix"]
    rows = {
        label: funnel.shares(corpus, key)
        for label, key in (("natural", "available"), ("target", "target_share"), ("actual", "taken"))
    }
    yield Chart(f"Shares of {corpus.facts['unit']}", charts.bars(rows, [""] * len(rows)))
    yield funnel.mix_table(corpus)


def of_evaluation(experiment: Experiment) -> Iterator[Element]:
    facts = experiment.results.stages["evaluate"].facts
    rows = [[found[key] for key in ("name", "documents", "perplexity", "low", "high")] for found in facts["sets"]]
    yield Table(
        "Held-out perplexity",
        ["set", "documents", "perplexity", "95% from", "to"],
        rows,
        f"Of an n-gram model trained on {facts['trained_on']:,} words of the mix. "
        f"{facts['kept_out']:,} documents were passed over as they hold held-out text.",
    )


OF_STAGE: dict[str, Callable[[Experiment], Iterator[Element]]] = {
    "filter": of_filter,
    "dedup": of_dedup,
    "decontaminate": of_decontamination,
    "mix": of_mix,
    "evaluate": of_evaluation,
}


def figures(experiment: Experiment, stage: str) -> dict[str, Any]:
    """A stage's own numbers, under names that are the same in every experiment."""
    corpus = experiment.results.stages[stage]
    facts = corpus.facts
    match stage:
        case "filter":
            return {f"failing/{c.rule}": c.failing for c in funnel.rule_counts(corpus.tallies)} | model_figures(corpus)
        case "dedup":
            removed = {f"removed/{c.rule}": c.first for c in funnel.rule_counts(corpus.tallies, "duplicate")}
            return removed | ({"expected_recall": recall} if (recall := facts.get("expected_recall")) else {})
        case "mix":
            return {f"share/{source}": float(share) for source, share in funnel.shares(corpus, "taken").items()}
        case "evaluate":
            return {f"perplexity/{found['name']}": found["perplexity"] for found in facts["sets"]}
    return {f"items_found/{found['name']}": found["found"] for found in facts.get("eval_sets", ())}


def edits(corpus: Corpus) -> Table:
    facts, rows = corpus.facts, []
    for source in corpus.sources:
        cuts = facts["line_edits"][source].items()
        rows += [[source, rule, cut["lines"], "lines", Bytes(cut["bytes"])] for rule, cut in cuts]
        rows += [[source, "redact", count, kind, None] for kind, count in facts["redacted"][source].items()]
        rows.append([source, "repair_encoding", facts["repaired"][source], "documents", None])
    columns = ["source", "edit", "count", "of", "text removed"]
    return Table("Edits to the documents that passed", columns, [row for row in rows if row[2]])


def eval_sets(corpus: Corpus) -> Table:
    rows = [
        [
            found["name"],
            found["items"],
            found["found"],
            Share.of(found["found"], found["items"]),
            found["unprotected"],
        ]
        for found in corpus.facts.get("eval_sets", ())
    ]
    return Table("Evaluation sets", ["set", "items", "found in the corpus", "share", "too short to protect"], rows)


def settings_table(title: str, names: tuple[str, str], one: Recipe, other: Recipe) -> Table | Note:
    rows = [[key, *map(spelled, values)] for key, values in one.differences(other).items()]
    return Table(title, ["setting", *names], rows) if rows else Note(f"No setting differs from {names[0]}.")


def against_baseline(experiment: Experiment) -> Table | Note:
    baseline = Record(experiment.folder, BASELINE).recipe
    return settings_table("", (BASELINE, experiment.name), baseline, experiment.recipe)
