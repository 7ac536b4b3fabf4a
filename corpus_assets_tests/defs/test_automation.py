import gzip

import dagster as dg
import duckdb
import pytest

from corpus_assets import CorpusError, build_definitions
from corpus_assets.defs.runner import dagster_home
from corpus_assets.experiments.published import load_results, staleness
from corpus_assets.experiments.record import Record
from corpus_assets.experiments.upkeep import batches_due
from corpus_assets_tests.commands import cli, pages, run_without_dagster, sql, write_jsonl
from corpus_assets_tests.servers import eventually, running


@pytest.fixture
def three_experiments(folder):
    write_jsonl(folder.inbox / "web" / "2023" / "pages.jsonl", pages(60))
    cli(folder, "run", "--set", "filter.min_words=40")
    run_without_dagster(folder, changes={"filter": {"min_words": 200, "follow": True}}, experiment="follower")
    run_without_dagster(folder, changes={"mix": {"seed": 1}}, experiment="frozen")


def test_the_daemon_refreshes_followers_under_their_own_recipes_and_leaves_the_rest(
    folder, three_experiments, tmp_path
):
    (tmp_path / "theirs.py").write_text(
        f"from corpus_assets import build_definitions\n"
        f"defs = build_definitions({str(folder.root)!r}, automatic=True, poll_seconds=2, quiet_seconds=1)\n"
    )
    frozen, home = load_results(folder, "frozen"), str(dagster_home(folder))
    with (
        duckdb.connect(folder.experiment("baseline") / "corpus.duckdb") as notebook,
        running("dagster._daemon", "run", "-f", "theirs.py", cwd=tmp_path, DAGSTER_HOME=home),
        dg.DagsterInstance.from_config(home) as instance,
    ):
        write_jsonl(folder.inbox / "web" / "2024" / "pages.jsonl", pages(60, 60))
        succeeded = dg.RunsFilter(
            tags={"dagster/sensor_name": "refresh_followers"}, statuses=[dg.DagsterRunStatus.SUCCESS]
        )
        eventually(lambda: len(instance.get_runs(succeeded)) == 2, "both refreshes")
        assert notebook.sql("SELECT count(*) FROM ledger").fetchall() == [(60,)]

        def statuses():
            seen = instance.fetch_observations(dg.AssetKey("mixed_corpus"), limit=99, ascending=True).records
            return {found.partition_key: found.asset_observation.metadata["status"].value for found in seen}

        eventually(lambda: [name for name, s in statuses().items() if s != "current"] == ["frozen"], "the stale mark")
        assert len(instance.get_runs()) == 2 + 3

    for name, min_words in (("baseline", 40), ("follower", 200)):
        assert staleness(folder, name) is None and Record(folder, name).recipe.filter.min_words == min_words
        wrong = f"SELECT count(*) AS n, count_if(('min_words' IN reasons) != (signals.words < {min_words})) AS wrong"
        (found,) = sql(
            folder,
            f"{wrong} FROM ledger JOIN signals USING (doc_key) WHERE snapshot = '2024' AND blank = 0",
            name,
        )
        assert found["n"] > 50 and found["wrong"] == 0
    assert load_results(folder, "frozen") == frozen and "web/2024" in staleness(folder, "frozen").why


def test_the_schedule_asks_only_for_what_is_new_and_has_arrived(folder, three_experiments):
    def requested(quiet_seconds=0):
        return [request.partition_key for request in tick(folder, quiet_seconds)]

    assert requested() == []
    write_jsonl(folder.inbox / "web" / "2024" / "pages.jsonl", pages(5))
    write_jsonl(folder.inbox / "web" / "2023" / "pages.jsonl", pages(7))
    assert requested(quiet_seconds=60) == []
    assert requested() == ["web/2023", "web/2024"]


def tick(folder, quiet_seconds):
    definitions = build_definitions(folder.root, quiet_seconds=quiet_seconds)
    with dg.DagsterInstance.from_config(str(dagster_home(folder))) as instance:
        context = dg.build_schedule_context(instance, repository_def=definitions.get_repository_def())
        return definitions.resolve_schedule_def("nightly").evaluate_tick(context).run_requests


def test_a_damaged_file_is_not_tried_for_ever(folder, three_experiments):
    (damaged := folder.inbox / "web" / "2023" / "cut.jsonl.gz").write_bytes(gzip.compress(b'{"text": "a"}\n' * 99)[:30])
    assert list(batches_due(folder, 0)) == ["web/2023"]
    with pytest.raises(CorpusError, match=r"cut\.jsonl\.gz"):
        cli(folder, "run")
    assert batches_due(folder, 0) == {}
    damaged.write_bytes(gzip.compress(b'{"text": "mended"}\n'))
    assert list(batches_due(folder, 0)) == ["web/2023"]


def test_followers_that_a_batch_read_by_hand_left_stale_are_refreshed_too(folder, three_experiments, tmp_path):
    run_without_dagster(folder, {"news/1": write_jsonl(tmp_path / "news.jsonl", pages(5))})
    assert len(tick(folder, 0)) == 1
    run_without_dagster(folder, experiment="follower")
    assert tick(folder, 0) == []
