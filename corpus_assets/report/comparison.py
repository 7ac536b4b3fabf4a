"""A sweep's experiments side by side, ranked by held-out perplexity where they were evaluated."""

from collections.abc import Iterator, Sequence

from corpus_assets.experiments.published import Experiment
from corpus_assets.report import funnel
from corpus_assets.report.elements import Cell, Element, Note, Table
from corpus_assets.report.sections import cautions
from corpus_assets.store.corpus import total

_STEPS = ("filtered", "deduplicated", "decontaminated", "mixed")


def side_by_side(experiments: Sequence[Experiment]) -> Iterator[Element]:
    mixes = {experiment.name: experiment.results.stages["mix"] for experiment in experiments}
    sizes = {name: [total(mix.funnel[step].values()) for step in _STEPS] for name, mix in mixes.items()}
    rows = [[name, *(size.documents for size in steps), steps[-1].words] for name, steps in sizes.items()]
    yield Table("Documents", ["experiment", *_STEPS, "words mixed"], rows)
    sources = sorted({source for mix in mixes.values() for source in mix.sources})
    shares = [[name, *map(funnel.shares(mix, "taken").get, sources)] for name, mix in mixes.items()]
    yield Table("Shares of the mix", ["experiment", *sources], shares)
    yield from ranking(experiments)
    for experiment in experiments:
        yield from (Note(f"{experiment.name}: {note.text}", True) for note in cautions(experiment))


def ranking(experiments: Sequence[Experiment]) -> Iterator[Element]:
    if not all("evaluate" in experiment.results.stages for experiment in experiments):
        return
    from corpus_assets.mixing.evaluation import stored_likelihoods
    from corpus_assets.models.perplexity import compare, perplexity

    evaluations = {experiment.name: experiment.results.stages["evaluate"] for experiment in experiments}
    conditions = {(e.results.settings["evaluate"], evaluations[e.name].facts["trained_on"]) for e in experiments}
    if len(conditions) > 1:
        least = min(words for _, words in conditions)
        yield Note(
            "These are not ranked, as their models had different held-out sets or amounts of training text. "
            f"The least had {least:,} words: set evaluate.budget to that, or lower.",
            warning=True,
        )
        return
    scores = {name: stored_likelihoods(corpus) for name, corpus in evaluations.items()}
    overall = {name: perplexity(found) for name, found in scores.items()}
    ranked = sorted(scores, key=lambda name: overall[name][0])
    sets = [found["name"] for found in evaluations[ranked[0]].facts["sets"]]
    rows: list[list[Cell]] = []
    for rank, name in enumerate(ranked, 1):
        ratio, within_noise = compare(scores[name], scores[ranked[0]])
        verdict = "best" if rank == 1 else f"{ratio.value - 1:+.1%}, {'within noise' if within_noise else 'worse'}"
        of_sets = [found["perplexity"] for found in evaluations[name].facts["sets"] if len(sets) > 1]
        rows.append([rank, name, *overall[name], verdict, *of_sets])
    columns = [
        "rank",
        "experiment",
        "perplexity",
        "95% from",
        "to",
        "against the best",
        *sets * (len(sets) > 1),
    ]
    yield Table("Held-out perplexity", columns, rows, "Noise is judged on the same documents, pair by pair.")
