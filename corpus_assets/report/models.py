"""The filter's learned models: what each was trained on, and where its scores were cut."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from corpus_assets.experiments.published import Experiment
from corpus_assets.report import charts
from corpus_assets.report.elements import Chart, Element, Share, Table, shown
from corpus_assets.store.corpus import Corpus

Facts = dict[str, Any]
_SHOWN = ("kind", "documents", "words", "held_out_auc")
_MOST_CHARTS = 12


def trained_models(experiment: Experiment) -> Iterator[Element]:
    """Nothing, if no model judged anything."""
    if not (models := _by_name(experiment.results.stages["filter"])):
        return
    rows = [
        [name, *map(model.get, _SHOWN), judged, Share.of(failing, judged), model["file"]]
        for name, model in models.items()
        for judged, failing in [_totals(model)]
    ]
    columns = ["signal", "model", "trained on", "words", "held-out AUC", "judged", "fail", "file"]
    note = "The AUC says how well the classifier tells its two kinds of example apart, not how good either is."
    yield Table("Models", columns, rows, note * any(model["held_out_auc"] for model in models.values()))
    for name in sorted(models, key=lambda name: -_totals(models[name])[0])[:_MOST_CHARTS]:
        if models[name]["histogram"]:
            yield Chart(name, _histogram(models[name]), f"Of {', '.join(models[name]['judges'])}.")


def model_figures(corpus: Corpus) -> dict[str, float]:
    """Numbers of the filter stage's result, under names that are the same in every experiment."""
    return {
        f"{figure}/{name}": model[key]
        for name, model in _by_name(corpus).items()
        for figure, key in (("held_out_auc", "held_out_auc"), ("training_words", "words"))
        if model[key] is not None
    }


def _by_name(corpus: Corpus) -> dict[str, Facts]:
    """By signal and language, and by whom they judge where sources have models of their own."""
    models: Sequence[Facts] = corpus.facts.get("models", ())
    names = [f"perplexity/{model['language']}" if model["language"] else "quality_score" for model in models]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{name}/{'+'.join(model['judges'])}": model
        for name, model in zip(names, models, strict=True)
    }


def _totals(model: Facts) -> tuple[int, int]:
    """How many documents it judged, and how many failed."""
    counts = model["histogram"]["counts"] if model["histogram"] else ()
    return sum(map(sum, counts)), sum(failing for _, failing in counts)


def _histogram(model: Facts) -> str:
    edges, warp = model["histogram"]["edges"], math.log if model["language"] else float
    low, high, bins = edges[0], edges[-1], len(edges) - 1
    marked = sorted({round(bins * quarter / 4) for quarter in range(5)})
    ticks = {edge / bins: shown(float(f"{edges[edge]:.2g}")) for edge in marked}
    lines = {
        (warp(cut) - warp(low)) / (warp(high) - warp(low)): shown(cut) for cut in model["cuts"] if low <= cut <= high
    }
    return charts.histogram(model["histogram"]["counts"], ticks, lines)
