"""An experiment is a name with a recorded recipe, whose history is kept."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.recipes.recipe import PRESETS, Changes, Recipe, load_recipe
from corpus_assets.store.files import Frozen, Manifest
from corpus_assets.store.folder import DataFolder

BASELINE = "baseline"
# An ablation is not to be refreshed every night, nor to write another copy of the corpus, unless it is asked to.
NOT_COPIED = {"filter": {"follow": False}, "export": {"format": None}}
_LAUNCHES_REMEMBERED = 200


class Entry(Frozen):
    time: datetime
    launch: str
    recipe: dict[str, Any]


class _Stored(Manifest):
    history: tuple[Entry, ...] = ()
    launches: dict[str, int] = {}  # the entry that each recent run started with


@dataclass(frozen=True)
class Record:
    folder: DataFolder
    name: str

    @classmethod
    def known(cls, folder: DataFolder, name: str) -> "Record":
        """A record to read from. A name that nothing has is a slip, and not a new experiment."""
        if name not in (names := {*with_baseline(folder), *PRESETS}):
            raise CorpusError(f"There is no experiment or preset {name}. {did_you_mean(name, names)}")
        return cls(folder, name)

    @property
    def history(self) -> tuple[Entry, ...]:
        return self._load().history

    @property
    def recipe(self) -> Recipe:
        """The recorded recipe, or the one that a new experiment of this name starts from."""
        return self._latest(self.history)

    def launch(self, launch: str, changes: Changes, replacement: Recipe | None = None) -> Recipe:
        """Lay a run's changes over the record. Each later step of that run gets the same recipe back."""
        with self.folder.lock("record", self.name):
            stored = self._load()
            if launch in stored.launches:
                return Recipe.checked(stored.history[stored.launches[launch]].recipe)
            recipe, history = self.proposed(changes, replacement), stored.history
            if not history or recipe != self._latest(history):
                now = datetime.now(UTC).replace(microsecond=0)
                history += (Entry(time=now, launch=launch, recipe=recipe.model_dump(mode="json")),)
            launches = dict(list(stored.launches.items())[-_LAUNCHES_REMEMBERED:]) | {launch: len(history) - 1}
            _Stored(history=history, launches=launches).save(self._path, self.folder.root)
            return recipe

    def proposed(self, changes: Changes, replacement: Recipe | None = None) -> Recipe:
        """What the record would become. Refuses wrong keys and values, and files that are not there."""
        recipe = (replacement or self.recipe).overlaid(changes)
        if missing := [path for path in recipe.user_paths() if not Path(path).exists()]:
            raise CorpusError(f"The recipe of {self.name} names {missing[0]}, which does not exist.")
        return recipe

    def take_back(self, launch: str, section: str | None = None) -> None:
        """Undo a run's changes, or those to one section, once the data has shown them to be wrong."""
        with self.folder.lock("record", self.name):
            stored = self._load()
            if not stored.history or stored.history[-1].launch != launch:
                return
            history, last = stored.history[:-1], stored.history[-1]
            before = self._latest(history).model_dump(mode="json")
            if section and ((rest := last.recipe | {section: before[section]}) != before or not history):
                history += (last.but(recipe=rest),)
            # The run's other steps go on with what is left.
            launches = {run: min(entry, len(history) - 1) for run, entry in stored.launches.items()}
            if history:
                _Stored(history=history, launches=launches).save(self._path, self.folder.root)
            else:
                self._path.unlink()

    @property
    def _path(self) -> Path:
        return self.folder.experiment(self.name) / "recipe.json"

    def _load(self) -> _Stored:
        return _Stored.load(self._path, self.folder.root) or _Stored()

    def _latest(self, history: tuple[Entry, ...]) -> Recipe:
        if history:
            return Recipe.checked(history[-1].recipe)
        if self.name in PRESETS:
            return load_recipe(self.name)
        if self.name == BASELINE:
            return Recipe()
        return Record(self.folder, BASELINE).recipe.overlaid(NOT_COPIED)


def experiment_names(folder: DataFolder) -> list[str]:
    names = (path.parent.name for path in folder.experiments.glob("*/recipe.json"))
    return sorted(names, key=lambda name: (name != BASELINE, name))


def with_baseline(folder: DataFolder) -> list[str]:
    """The experiments, and baseline even if it has not been run."""
    return list(dict.fromkeys([BASELINE, *experiment_names(folder)]))
