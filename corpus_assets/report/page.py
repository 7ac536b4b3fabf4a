"""One self-contained HTML page about an experiment, to hand to a colleague."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import jinja2

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.published import Experiment, staleness
from corpus_assets.report import funnel, sections
from corpus_assets.report.diff import Diff
from corpus_assets.report.distributions import Distributions, domains, overlaps
from corpus_assets.report.duplicates import largest_clusters
from corpus_assets.report.elements import Bytes, Element, Listing, Note, Share, Table, shown, visible
from corpus_assets.report.models import trained_models
from corpus_assets.store.corpus import total
from corpus_assets.store.files import atomically


def write_page(path: Path, *experiments: Experiment) -> None:
    """The page is about the last experiment. Given two, it opens with how that differs from the first."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise CorpusError(f"A report is an HTML page, so its name must end in .html, and {path} does not.")
    experiment = experiments[-1]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters |= {"shown": shown, "visible": visible}
    chapters = {
        title: [(kind, list(run)) for kind, run in groupby(shown_elements, lambda e: type(e).__name__)]
        for title, elements in _chapters(*experiments)
        if (shown_elements := [e for e in elements if not isinstance(e, Table) or e.rows])
    }
    page = environment.get_template("page.html").render(
        title=" → ".join(each.name for each in experiments),
        batches=list(experiment.results.raw.batches),
        headlines=_headlines(experiment),
        chapters=chapters,
    )
    with atomically(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _headlines(experiment: Experiment) -> dict[str, str]:
    *_, last = steps = experiment.results.decided.funnel
    read, left = total(steps["records"].values()), total(steps[last].values())
    return {
        "records read": shown(read.documents),
        f"documents {last}": shown(left.documents),
        "words": shown(left.words),
        "of text": shown(Bytes(left.bytes)),
        "of the words read": shown(Share.of(left.words, read.words)),
    }


def _chapters(*experiments: Experiment) -> Iterator[tuple[str, list[Element]]]:
    experiment = experiments[-1]
    stages, steps = experiment.results.stages, experiment.results.decided.funnel
    if len(experiments) == 2:
        yield "Diff", list(Diff(*experiments).elements())
    stale = staleness(experiment.folder, experiment.name)
    cautions = [
        *([Note(f"These results are stale: {stale.why}.", True)] if stale else []),
        *sections.cautions(experiment),
    ]
    yield (
        "Funnel",
        [funnel.funnel_chart(steps), funnel.funnel_table(steps), funnel.sources_table(steps), *cautions],
    )
    filtered, signals = stages["filter"], Distributions(experiment)
    yield (
        "Rules",
        [funnel.rules_table(filtered), overlaps(filtered), sections.edits(filtered), *signals.languages()],
    )
    if histograms := list(signals.histograms()):
        legend = "Blue documents pass and red ones fail. A dashed line is a threshold. Heights go by the square root."
        sampled = f" One document in {signals.one_in:,} is counted." * (signals.one_in > 1)
        yield "Thresholds", [Note(legend + sampled), *histograms, signals.near_misses()]
    yield "Models", list(trained_models(experiment))
    if "dedup" in stages:
        yield "Duplicates", [*sections.of_dedup(experiment), largest_clusters(experiment)]
    if "decontaminate" in stages:
        yield "Contamination", [sections.eval_sets(stages["decontaminate"])]
    yield "Domains", list(domains(experiment))
    for title, stage in (("Mix", "mix"), ("Evaluation", "evaluate")):
        yield title, list(sections.OF_STAGE[stage](experiment)) if stage in stages else []
    yield "Recipe", [Listing.of("", experiment.recipe.to_yaml())]
