"""The commands that start runs."""

import glob
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from corpus_assets.cli.options import BASELINE, Data, Memory, Name, Preset, Scheduler, Settings, Workers
from corpus_assets.errors import CorpusError

if TYPE_CHECKING:
    from corpus_assets.defs.runner import Runner

_PATHS = "Files, folders, globs or URLs. With none, what is new under raw/ in the data folder is read."


def run(
    paths: Annotated[list[str] | None, Argument(metavar="[[SOURCE=]PATH]...", help=_PATHS)] = None,
    snapshot: Annotated[str, Option(metavar="NAME", help="The snapshot that the paths belong to.")] = "default",
    recipe: Preset = None,
    settings: Settings = None,
    text_field: Annotated[
        list[str] | None, Option(metavar="NAME", help="The field with the text. Repeat it to join several.")
    ] = None,
    id_field: Annotated[str | None, Option(metavar="NAME", help="The field with the id.")] = None,
    url_field: Annotated[str | None, Option(metavar="NAME", help="The field with the URL.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The files' encoding, if not UTF-8.")] = None,
    max_files: Annotated[int | None, Option(metavar="N", help="Read only the first files of a list.")] = None,
    skip_damaged: Annotated[bool, Option("--skip-damaged", help="Record a damaged file, and go on.")] = False,
    sample: Annotated[int | None, Option(min=1, metavar="N", help="Try N documents, and store nothing.")] = None,
    workers: Workers = None,
    memory: Memory = None,
    scheduler: Scheduler = None,
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Read files, then filter, deduplicate and mix them."""
    from corpus_assets.experiments.record import Record
    from corpus_assets.recipes.reader import ReaderSettings
    from corpus_assets.recipes.recipe import load_recipe, parse_settings
    from corpus_assets.report.sections import overview
    from corpus_assets.report.terminal import print_elements, warn
    from corpus_assets.store.folder import DataFolder
    from corpus_assets.store.workers import parse_memory

    folder, batches = DataFolder.at(data), _batches(paths or [], snapshot)
    given = {"text_field": text_field, "id_field": id_field, "url_field": url_field, "encoding": encoding}
    given |= {"max_files": max_files, "skip_damaged": skip_damaged or None}  # type: ignore[dict-item]
    reader = {name: value for name, value in given.items() if value is not None}
    changes, replacement = parse_settings(settings or []), load_recipe(recipe) if recipe else None
    # Mistakes are refused before any file is read.
    proposed = (record := Record(folder, experiment)).proposed(changes, replacement)
    if replacement and record.history:
        for lost in record.recipe.safeguards_lost(proposed):
            warn(f"--recipe replaces the whole recipe, so {experiment} no longer has {lost}.")
    ReaderSettings.checked(reader)
    parse_memory(memory)
    if sample:
        from corpus_assets.experiments.trial import trial
        from corpus_assets.report.rejects import sample_rejects

        with trial(folder, proposed, batches, reader, sample) as tried:
            print_elements([*overview(tried), sample_rejects(tried)])
        return
    from corpus_assets.defs.runner import open_runner

    with open_runner(folder, workers=workers, memory=memory, scheduler=scheduler) as runner:
        _ingest(runner, batches, reader)
        print_elements(overview(runner.run_experiment(experiment, changes, replacement)))


def demo(
    recipe: Preset = None,
    settings: Settings = None,
    workers: Workers = None,
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Run the main job on a small synthetic corpus."""
    from corpus_assets.defs.runner import open_runner
    from corpus_assets.experiments.launch import DEMO_BATCHES
    from corpus_assets.recipes.recipe import load_recipe, parse_settings
    from corpus_assets.report.sections import overview
    from corpus_assets.report.terminal import print_elements
    from corpus_assets.store.batches import stored_batches
    from corpus_assets.store.folder import DataFolder

    folder = DataFolder.at(data)
    changes, replacement = parse_settings(settings or []), load_recipe(recipe) if recipe else None
    whole = {batch.name for batch in stored_batches(folder) if all(s.file.exists() for s in batch.shards)}
    with open_runner(folder, workers=workers) as runner:
        for batch in DEMO_BATCHES:
            if batch not in whole:
                runner.ingest(batch, [], {})
        print_elements(overview(runner.run_experiment(experiment, changes, replacement)))


def ui(
    port: Annotated[int, Option(min=1, max=65535, help="The port to listen on.")] = 3000,
    host: Annotated[str, Option(help="The address to listen on. The UI has no log-in.")] = "127.0.0.1",
    data: Data = None,
) -> None:
    """Serve the Dagster UI, with its sensors and schedule."""
    from corpus_assets.defs.runner import dagster_home, open_runner
    from corpus_assets.store.folder import DataFolder

    folder = DataFolder.at(data)
    with open_runner(folder) as runner:
        runner.sync_partitions()
    os.environ.update(DAGSTER_HOME=str(dagster_home(folder)), CORPUS_ASSETS_DATA=str(folder.root))
    command = ["dagster", "dev", "-m", "corpus_assets.definitions", "--host", host, "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-m", *command])


def sweep(
    axes: Annotated[list[str], Argument(metavar="KEY=V1,V2...", help="Settings, or `recipe`, and the values to try.")],
    settings: Settings = None,
    workers: Workers = None,
    memory: Memory = None,
    scheduler: Scheduler = None,
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Run a grid of changes to one recipe, as experiments side by side."""
    from corpus_assets.defs.runner import open_runner
    from corpus_assets.experiments.grid import grid_points
    from corpus_assets.experiments.record import Record
    from corpus_assets.recipes.recipe import parse_grid, parse_settings
    from corpus_assets.report.comparison import side_by_side
    from corpus_assets.report.terminal import print_elements
    from corpus_assets.store.folder import DataFolder

    folder = DataFolder.at(data)
    points = grid_points(Record(folder, experiment), parse_settings(settings or []), parse_grid(axes))
    done = []
    with open_runner(folder, workers=workers, memory=memory, scheduler=scheduler) as runner:
        for number, (name, recipe) in enumerate(points.items(), 1):
            print(f"Running {name} ({number} of {len(points)})", file=sys.stderr)
            done.append(runner.run_experiment(name, {}, recipe))
    print_elements(side_by_side(done))


def _batches(arguments: Sequence[str], snapshot: str) -> dict[str, list[str]]:
    from corpus_assets.store.folder import checked_name

    checked_name(snapshot, "a snapshot")
    batches = defaultdict(list)
    for argument in arguments:
        source, equals, path = argument.partition("=")
        # A path may hold an equals sign of its own, as in lang=en/part-0.parquet.
        if not equals or "://" in source or Path(argument).exists() or glob.glob(argument):  # noqa: PTH207
            source, path = "default", argument
        batches[f"{checked_name(source, 'a source')}/{snapshot}"].append(path)
    return batches


def _ingest(runner: "Runner", named: Mapping[str, list[str]], reader: Mapping[str, Any]) -> None:
    """Read the named batches and any that are waiting. One that fails does not hold up the others."""
    from corpus_assets.experiments.upkeep import waiting_batches
    from corpus_assets.ingest.pending import misplaced_files
    from corpus_assets.report.terminal import warn

    folder, failures = runner.deployment.folder, []
    for warning in misplaced_files(folder):
        warn(warning)
    waiting = waiting_batches(folder, retry_refused=bool(reader) and not named)
    for batch in dict.fromkeys([*named, *waiting]):
        try:
            for warning in runner.ingest(batch, named.get(batch, []), reader if batch in named or not named else {}):
                warn(warning)
        except CorpusError as error:
            failures.append(str(error))
    runner.sync_partitions(*named)
    if failures:
        raise CorpusError("\n".join(failures))
