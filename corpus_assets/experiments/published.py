"""The results that an experiment shows to the world, and whether they are still current."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.experiments.record import Record, experiment_names
from corpus_assets.experiments.stages import MAIN_STAGES, selected_batches, settings_key
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.batches import Batch, stored_batches
from corpus_assets.store.files import DamagedManifest
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.results import Results
from corpus_assets.store.views import write_views


@dataclass(frozen=True)
class Experiment:
    """An experiment with results, to read from."""

    folder: DataFolder
    name: str
    results: Results

    @classmethod
    def open(cls, folder: DataFolder, name: str) -> "Experiment":
        if results := load_results(folder, name):
            _follow_a_move(folder)
            return cls(folder, name, results)
        known = experiment_names(folder)
        if name in known:
            raise CorpusError(f"{name} has no results yet. Run `corpus-assets run --experiment {name}`.")
        if known:
            raise CorpusError(f"There is no experiment {name} in {folder.root}. {did_you_mean(name, known)}")
        raise CorpusError(f"Nothing has been run in {folder.root}. Try `corpus-assets demo`, or `run PATH`.")

    @cached_property
    def recipe(self) -> Recipe:
        """The recipe that made these results, which the record may since have left behind."""
        return Recipe.checked(self.results.recipe)


@dataclass(frozen=True)
class Staleness:
    stage: str  # this one and all after it
    why: str
    new_data: bool = False


def load_results(folder: DataFolder, name: str) -> Results | None:
    with suppress(DamagedManifest):  # a run makes them again
        return Results.load(folder.experiment(name) / "results.json", folder.root)
    return None


def publish(folder: DataFolder, name: str, results: Results) -> None:
    with folder.lock("results", name):
        if results != load_results(folder, name) or _location(folder, name) != str(folder.root):
            # If this is cut short, the missing note of the location has the views written again.
            (folder.experiment(name) / "location").unlink(missing_ok=True)
            results.save(folder.experiment(name) / "results.json", folder.root)
            _write_views(folder, name, results)


def withdraw(folder: DataFolder, name: str) -> None:
    with folder.lock("results", name):
        for file in ("corpus.duckdb", "results.json", "location"):
            (folder.experiment(name) / file).unlink(missing_ok=True)
        shutil.rmtree(folder.training_shards(name), ignore_errors=True)


def staleness(
    folder: DataFolder, name: str, batches: Sequence[Batch] | None = None, results: Results | None = None
) -> Staleness | None:
    """The first stage whose result is not what a run would give now. By default, of the published results."""
    results, recipe = results or load_results(folder, name), Record(folder, name).recipe
    if results is None:
        return Staleness("filter", "it has no results", new_data=True)
    batches = list(stored_batches(folder)) if batches is None else batches
    now = {batch.name: batch.key for batch in selected_batches(batches, recipe)}
    if changed := sorted({batch for batch, _ in now.items() ^ results.raw.batches.items()}):
        more = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
        return Staleness("filter", f"the batch {changed[0]}{more} came or changed since it ran", new_data=True)
    for stage in dict.fromkeys([*MAIN_STAGES, *results.stages]):
        if stage not in results.stages:
            return Staleness(stage, f"its {stage} stage has not run since the one before it")
        with suppress(CorpusError):  # a file that is gone cannot be said to have changed
            if settings_key(stage, recipe) != results.settings[stage]:
                return Staleness(stage, f"its {stage} settings, a file that they name or the code changed since it ran")
    return None


def _follow_a_move(folder: DataFolder) -> None:
    """Stored views must hold absolute paths, so they are written again when the data folder has moved."""
    for name in experiment_names(folder):
        if _location(folder, name) != str(folder.root):
            # The commands do not need these views, so a read-only or damaged folder still opens.
            with suppress(OSError, duckdb.Error), folder.lock("results", name):
                if results := load_results(folder, name):
                    _write_views(folder, name, results)


def _write_views(folder: DataFolder, name: str, results: Results) -> None:
    write_views(results, folder.experiment(name) / "corpus.duckdb")
    (folder.experiment(name) / "location").write_bytes(bytes(folder.root))


def _location(folder: DataFolder, name: str) -> str | None:
    path: Path = folder.experiment(name) / "location"
    return path.read_text(errors="surrogateescape") if path.exists() else None
