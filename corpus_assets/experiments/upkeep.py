"""What a schedule or a sensor should do next, judged from the data folder alone."""

from corpus_assets.experiments.published import Staleness, load_results, staleness
from corpus_assets.experiments.record import BASELINE, Record, experiment_names, with_baseline
from corpus_assets.experiments.stages import MAIN_STAGES, STAGES, selected_batches
from corpus_assets.ingest.pending import pending_batches
from corpus_assets.store.batches import DEMO_SNAPSHOT, stored_batches
from corpus_assets.store.exports import manifest_in
from corpus_assets.store.folder import DataFolder


def waiting_batches(folder: DataFolder, *, retry_refused: bool = False) -> list[str]:
    """The batches with something to read. New reader settings are a reason to try refused files again."""
    names = [f"{waiting.source}/{waiting.snapshot}" for waiting in pending_batches(folder)]
    return names + [batch.name for batch in stored_batches(folder) if retry_refused and batch.refused]


def batches_due(folder: DataFolder, quiet_seconds: float) -> dict[str, str]:
    """The batches to read now, each with a fingerprint of the work, so that it is asked for only once."""
    return {
        f"{waiting.source}/{waiting.snapshot}": waiting.fingerprint
        for waiting in pending_batches(folder, quiet_seconds)
        if waiting.snapshot != DEMO_SNAPSHOT and not waiting.arriving
    }


def batch_to_wake_followers(folder: DataFolder) -> dict[str, str]:
    """If a batch read by hand left followers stale, one to read again: that is free, and a refresh ensues."""
    waiting = waiting_batches(folder)
    stored = [batch for batch in stored_batches(folder) if batch.shards and batch.snapshot != DEMO_SNAPSHOT]
    settled = [batch for batch in stored if batch.name not in waiting]
    return {settled[-1].name: settled[-1].key} if settled and followers_due(folder) else {}


def followers_due(folder: DataFolder) -> list[str]:
    """The experiments that follow new data and have not seen all of it."""
    batches, due = list(stored_batches(folder)), []
    for name in with_baseline(folder):
        recipe = Record(folder, name).recipe
        if (name == BASELINE or recipe.filter.follow) and selected_batches(batches, recipe):
            stale = staleness(folder, name, batches)
            due += [name] * bool(stale and stale.new_data)
    return due


def statuses(folder: DataFolder) -> dict[str, dict[str, str]]:
    """For each stage and the export, why each experiment's result is stale, or nothing if it is current."""
    batches = list(stored_batches(folder))
    found: dict[str, dict[str, str]] = {stage: {} for stage in (*STAGES, "export")}
    for name in experiment_names(folder):
        results = load_results(folder, name)
        stale = staleness(folder, name, batches, results)
        for stage in MAIN_STAGES:
            found[stage][name] = status_of(stage, stale)
        of_mix = found["mix"][name]
        if Record(folder, name).recipe.evaluate.held_out:
            evaluated = results and "evaluate" in results.stages
            found["evaluate"][name] = status_of("evaluate", stale) if evaluated else "stale: it is not of this mix"
        if manifest := manifest_in(folder.training_shards(name)):
            of_this_mix = results and results.decided.key == manifest["results"]
            found["export"][name] = of_mix if of_this_mix else "stale: its training shards are of an earlier mix"
    return found


def status_of(stage: str, stale: Staleness | None) -> str:
    order = list(STAGES)
    return f"stale: {stale.why}" if stale and order.index(stage) >= order.index(stale.stage) else ""
