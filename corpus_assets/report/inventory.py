"""What a data folder holds."""

from collections.abc import Iterator
from itertools import pairwise

from corpus_assets.experiments.published import load_results
from corpus_assets.experiments.record import BASELINE, Record, experiment_names
from corpus_assets.experiments.upkeep import statuses
from corpus_assets.ingest.pending import misplaced_files, pending_batches
from corpus_assets.recipes.recipe import Recipe, spelled
from corpus_assets.report.elements import Bytes, Cell, Element, Note, Table, excerpt
from corpus_assets.report.funnel import fate_counts
from corpus_assets.store.batches import stored_batches
from corpus_assets.store.folder import DataFolder


def inventory(folder: DataFolder) -> Iterator[Element]:
    batches, names = list(stored_batches(folder)), experiment_names(folder)
    waiting = {f"{pending.source}/{pending.snapshot}" for pending in pending_batches(folder)}
    rows: list[list[Cell]] = []
    for batch in batches:
        states = ["has files to read"] * (batch.name in waiting) + [f"damaged: {f.name}" for f in batch.refused[:3]]
        records, size = sum(s.rows for s in batch.shards), Bytes(sum(s.bytes for s in batch.shards))
        rows.append([batch.name, len(batch.files), records, size, "; ".join(states) or "current"])
    rows += [[name, None, None, None, "not read yet"] for name in sorted(waiting - {b.name for b in batches})]
    yield Table("Batches", ["batch", "files", "records", "text", "state"], rows)
    if not rows and not names:
        yield Note(f"{folder.root} holds nothing yet. Try `corpus-assets demo`, or `corpus-assets run PATH`.")

    rows, baseline, of_stages = [], Record(folder, BASELINE).recipe, statuses(folder).values()
    for name in names:
        recipe, results = Record(folder, name).recipe, load_results(folder, name)
        kept = fate_counts(results.decided)["kept"] if results and "mix" in results.stages else None
        follows = "yes" if name == BASELINE or recipe.filter.follow else "no"
        state = next((status for of_stage in of_stages if (status := of_stage.get(name))), "current")
        rows.append([name, kept, follows, state, excerpt(_changes(baseline, recipe), 90)])
    yield Table("Experiments", ["experiment", "kept", "follows new data", "state", "differs from baseline"], rows)
    yield from (Note(warning, warning=True) for warning in misplaced_files(folder))


def recipe_history(record: Record) -> Table | Note:
    recipes = [Recipe(), *(Recipe.checked(entry.recipe) for entry in record.history)]
    rows = [
        [f"{entry.time:%Y-%m-%d %H:%M:%S} UTC", entry.launch[:8], _changes(*pair) or "the defaults"]
        for entry, pair in zip(record.history, pairwise(recipes), strict=True)
    ]
    if not rows:
        return Note(f"{record.name} has not been run yet.")
    return Table(f"Changes to {record.name}", ["time", "run", "set"], rows)


def _changes(before: Recipe, after: Recipe) -> str:
    return " ".join(f"{key}={spelled(value)}" for key, (_, value) in before.differences(after).items())
