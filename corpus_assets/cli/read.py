"""The commands that show or copy out what is stored."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from corpus_assets.cli.options import (
    BASELINE,
    Data,
    Json,
    Memory,
    Name,
    Scheduler,
    Settings,
    Workers,
    opened,
    print_json,
)


def list_(data: Data = None) -> None:
    """Show the batches and the experiments."""
    from corpus_assets.report.inventory import inventory
    from corpus_assets.report.terminal import print_elements
    from corpus_assets.store.folder import DataFolder

    print_elements(inventory(DataFolder.at(data)))


def recipe(
    name: Annotated[str | None, Argument(metavar="[EXPERIMENT|PRESET]", help="The same as --experiment.")] = None,
    history: Annotated[bool, Option("--history", help="Show each change to it.")] = False,
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Print an experiment's recipe, or a preset, as YAML that --recipe takes."""
    from corpus_assets.experiments.record import Record
    from corpus_assets.report.inventory import recipe_history
    from corpus_assets.report.terminal import print_elements
    from corpus_assets.store.folder import DataFolder

    record = Record.known(DataFolder.at(data), name or experiment)
    if history:
        print_elements([recipe_history(record)])
    else:
        print(record.recipe.to_yaml(), end="")


def funnel(as_json: Json = False, experiment: Name = BASELINE, data: Data = None) -> None:
    """Show how much each step let through, and why."""
    from corpus_assets.experiments.published import staleness
    from corpus_assets.report.funnel import funnel_json
    from corpus_assets.report.sections import overview
    from corpus_assets.report.terminal import print_elements

    found = opened(data, experiment)
    if as_json:
        stale = staleness(found.folder, experiment)
        print_json({"experiment": experiment, "stale": stale and stale.why} | funnel_json(found.results))
    else:
        print_elements(overview(found))


def sql(
    query: Annotated[str, Argument(help="A SELECT over the views, such as ledger, signals or mixed.")],
    as_json: Json = False,
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Query an experiment's views, read-only."""
    import sys

    from corpus_assets.report.queries import answer, as_json_text, as_table
    from corpus_assets.report.terminal import print_elements

    with answer(opened(data, experiment), query) as rows:
        if as_json:
            sys.stdout.writelines(as_json_text(rows))
        else:
            print_elements([as_table(rows)])


def export(
    directory: Annotated[Path, Argument(metavar="DIR", help="The folder to write.")],
    format: Annotated[Literal["parquet", "jsonl", "tokens"] | None, Option(help="Default: parquet.")] = None,
    view: Annotated[str, Option(metavar="NAME", help="Any view, such as deduplicated or ledger.")] = "mixed",
    with_metadata: Annotated[
        bool, Option("--with-metadata", help="Add the input's other fields. They are not redacted.")
    ] = False,
    settings: Settings = None,
    workers: Workers = None,
    memory: Memory = None,
    scheduler: Scheduler = None,
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Write the mix in order, or another view, with a manifest and a dataset card."""
    from corpus_assets.export.stage import export_recipe, export_view
    from corpus_assets.recipes.recipe import parse_settings
    from corpus_assets.store.workers import parse_memory, start_job

    found = opened(data, experiment)
    recipe = export_recipe(found, parse_settings(settings or []), format, with_metadata)
    with start_job(found.folder, workers, parse_memory(memory), scheduler) as job:
        manifest = export_view(job, found, recipe, view, directory)
    print(f"Wrote {manifest['rows']:,} rows of {view} to {directory}.")
