"""The commands that delete."""

from typing import Annotated

import typer
from typer import Argument, Option

from corpus_assets.cli.options import Data
from corpus_assets.errors import CorpusError, did_you_mean


def drop(
    target: Annotated[str | None, Argument(metavar="[EXPERIMENT|SOURCE/SNAPSHOT]", help="What to remove.")] = None,
    experiment: Annotated[str | None, Option("--experiment", "-e", metavar="NAME", help="An experiment.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    data: Data = None,
) -> None:
    """Remove an experiment, or a batch and its stored text."""
    from corpus_assets.defs.runner import open_runner
    from corpus_assets.experiments import housekeeping
    from corpus_assets.experiments.record import experiment_names
    from corpus_assets.store.batches import stored_batches
    from corpus_assets.store.folder import DataFolder

    folder, name = DataFolder.at(data), target or experiment
    if not name or (target and experiment):
        raise CorpusError("Name one thing to drop: an experiment, or a batch as SOURCE/SNAPSHOT.")
    batches, experiments = {batch.name: batch for batch in stored_batches(folder)}, experiment_names(folder)
    if batch := batches.get(name):
        question = f"Delete the {sum(shard.rows for shard in batch.shards):,} stored records of {name}"
        if readers := housekeeping.readers_of(folder, batch):
            question += f", and the results and training shards of {', '.join(readers)} (their recipes stay)"
    elif name in experiments:
        question = f"Delete the experiment {name}, with its recipe and any training shards"
    else:
        of_source = [batch for batch in batches if batch.startswith(f"{name}/")]
        hint = f"Did you mean {' or '.join(of_source)}?" if of_source else did_you_mean(name, [*experiments, *batches])
        raise CorpusError(f"There is no experiment or batch {name}. {hint}")
    if not yes:
        typer.confirm(f"{question}?", abort=True, err=True)
    with folder.lock("store"):
        housekeeping.drop_batch(folder, batch) if batch else housekeeping.drop_experiment(folder, name)
    with open_runner(folder) as runner:
        runner.sync_partitions(name)
    print(f"Dropped {name}. `corpus-assets gc` frees what was derived from it.")
    if batch and (folder.inbox / name).exists():
        print(f"Its files are still in {folder.inbox / name}, and the next run will read them again.")


def gc(data: Data = None) -> None:
    """Free files that nothing refers to. Waits for running jobs."""
    from corpus_assets.experiments.housekeeping import collect_garbage
    from corpus_assets.report.elements import Bytes, shown
    from corpus_assets.store.folder import DataFolder

    files, size = collect_garbage(DataFolder.at(data))
    print(f"Freed {shown(Bytes(size))} in {files:,} files.")
