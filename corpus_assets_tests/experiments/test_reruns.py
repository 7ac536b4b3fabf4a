import shutil

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets import CorpusError
from corpus_assets.experiments.housekeeping import collect_garbage
from corpus_assets.experiments.published import Experiment, staleness
from corpus_assets.experiments.record import Record
from corpus_assets.ingest import shards
from corpus_assets.recipes.recipe import load_recipe, nested
from corpus_assets.store import workers
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.commands import cli, outcome, pages, run_without_dagster, sql, write_jsonl

CHANGES = {
    "filter.min_words": [10, 150, None],
    "filter.redact": [[], ["email"]],
    "filter.min_line_words": [12, None],
    "filter.languages": [None, ["de", "en"]],
    "filter.per_source.news.max_caps_ratio": [None, 0.001],
    "filter.batches": [["web"], None],
    "dedup.threshold": [0.5, 0.95, None],
    "dedup.shingle_size": [2, 5],
    "dedup.scope": ["source", "global"],
    "dedup.newest_first": [True, False],
    "dedup.lines": [True, False],
    "dedup.substring_length": [8, None],
    "mix.temperature": [1, 3],
    "mix.total": [2000, None],
    "mix.seed": [1, 2],
}
PAGES = pages(200)
change = st.sampled_from([(key, value) for key, values in CHANGES.items() for value in values])
new_file = st.tuples(st.sampled_from(["web/1", "web/2", "news/1"]), st.integers(0, 150))


@pytest.fixture
def paths(tmp_path):
    return {
        "web/1": write_jsonl(tmp_path / "web.jsonl", PAGES[:150]),
        "news/1": write_jsonl(tmp_path / "news.jsonl", PAGES[120:]),
    }


@settings(max_examples=12)
@given(st.lists(st.one_of(change, change, new_file, st.just(("gc", None))), min_size=3, max_size=7))
def test_any_sequence_of_cached_reruns_ends_as_a_fresh_run_would(tmp_path_factory, steps):
    root = tmp_path_factory.mktemp("reruns")
    cached, fresh = DataFolder.at(root / "cached"), DataFolder.at(root / "fresh")
    paths = {"web/1": write_jsonl(root / "web/1/in.jsonl", PAGES[:50])}
    experiment, _ = run_without_dagster(cached, paths)
    for what, value in steps:
        if what == "gc":
            collect_garbage(cached)
        elif what in CHANGES:
            experiment, _ = run_without_dagster(cached, changes=nested(what, value))
        else:
            paths[what] = write_jsonl(root / what / "in.jsonl", PAGES[value : value + 50])
            experiment, _ = run_without_dagster(cached, paths)
    expected, _ = run_without_dagster(fresh, paths, experiment.results.recipe)
    assert outcome(experiment) == outcome(expected)
    assert experiment.results.decided.funnel == expected.results.decided.funnel


def test_only_what_depends_on_a_change_is_redone(folder, paths):
    def rerun(key, value):
        experiment, tasks = run_without_dagster(folder, paths, nested(key, value))
        return set(tasks), experiment.results.stages

    mixing = {"Drawing", "Shuffling"}
    comparing = {"Finding copies", "Bucketing", "Verifying", *mixing}
    first, stages = rerun("mix.seed", 0)
    assert first >= {"Measuring", "Signing", "Applying rules", "Verifying"}
    assert rerun("mix.seed", 0)[0] == set()
    tasks, warmer = rerun("mix.temperature", 2)
    assert tasks == mixing and [warmer[s] == stages[s] for s in stages] == [True, True, True, False]
    assert rerun("dedup.threshold", 0.7)[0] == comparing
    assert rerun("filter.min_words", 60)[0] == {"Applying rules", *comparing}


def test_the_output_is_the_same_at_any_worker_count_shard_size_and_hash_seed(tmp_path, paths, monkeypatch):
    changes = {"dedup": {"lines": True, "substring_length": 10}, "mix": {"temperature": 2}}
    alone, _ = run_without_dagster(DataFolder.at(tmp_path / "one"), paths, changes)
    monkeypatch.setattr(shards, "SHARD_ROWS", 23)
    small = DataFolder.at(tmp_path / "two")
    run_without_dagster(small, paths, stages=["filter"])
    monkeypatch.setattr(workers, "WORTH_A_POOL", 0)
    monkeypatch.setattr(workers, "_LEAST_SPLIT", 1)
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    spread, _ = run_without_dagster(small, changes=changes, workers=2)
    assert len(spread.results.shards) > len(alone.results.shards)
    assert outcome(spread) == outcome(alone)


def test_a_new_snapshot_costs_its_own_measuring_and_earlier_survivors_stay(folder, tmp_path):
    a, b = (page["text"] for page in [page for page in PAGES if page["kind"] == "clean"][:2])
    run_without_dagster(folder, {"web/2023": write_jsonl(tmp_path / "old.jsonl", [{"id": "A", "text": a}])})
    new = write_jsonl(tmp_path / "new.jsonl", [{"id": "near A", "text": f"{a} More."}, {"id": "B", "text": b}])
    _, tasks = run_without_dagster(folder, {"blog/2024": new})
    assert (tasks["Measuring"], tasks["Signing"]) == (1, 1)
    ledger = sql(folder, "SELECT id, fate, twin_id FROM ledger ORDER BY id")
    assert [tuple(row.values()) for row in ledger] == [
        ("A", "kept", None),
        ("B", "kept", None),
        ("near A", "duplicate", "A"),
    ]


def test_a_new_experiment_starts_from_its_preset_or_else_from_baseline(folder, paths):
    run_without_dagster(folder, paths, {"filter": {"min_words": 77}})
    assert Record(folder, "other").recipe.filter.min_words == 77
    assert Record(folder, "gopher").recipe == load_recipe("gopher")


def test_every_step_of_a_run_keeps_its_recipe_while_another_run_changes_the_record(folder):
    record = Record(folder, "baseline")
    first = record.launch("one", {"filter": {"min_words": 50}})
    record.launch("two", {"filter": {"min_words": 60}, "mix": {"seed": 1}})
    assert record.launch("one", {"filter": {"min_words": 50}}) == first and record.recipe.filter.min_words == 60


def test_an_upstream_change_never_leaves_a_later_view_looking_current(folder, paths):
    run_without_dagster(folder, paths)
    run_without_dagster(folder, stages=["filter"])
    assert staleness(folder, "baseline") is None and sql(folder, "SELECT id FROM mixed")
    run_without_dagster(folder, changes={"filter": {"min_words": 150}}, stages=["filter"])
    assert staleness(folder, "baseline").stage == "dedup"
    assert sql(folder, "SELECT DISTINCT fate FROM ledger ORDER BY fate") == [
        {"fate": "filtered"},
        {"fate": None},
    ]
    with duckdb.connect(folder.experiment("baseline") / "corpus.duckdb", read_only=True) as client:
        for query in ("FROM deduplicated", "SELECT count(*) FROM mixed", "FROM cuts"):
            with pytest.raises(duckdb.Error, match="not current"):
                client.sql(query).fetchall()
    with pytest.raises(CorpusError, match="not current"):
        cli(folder, "export", folder.root / "out")


def test_new_data_and_an_edited_list_make_an_experiment_stale(folder, paths, tmp_path):
    (words := tmp_path / "words.txt").write_text("telescope\n")
    run_without_dagster(folder, {"web/1": paths["web/1"]}, {"filter": {"blocked_words": [str(words)]}})
    words.write_text("greenhouse\n")
    assert "a file that they name" in staleness(folder, "baseline").why
    run_without_dagster(folder)
    assert not sql(folder, "SELECT id FROM mixed WHERE text LIKE '%greenhouse%'")
    run_without_dagster(folder, paths, experiment="other")
    assert "news/1" in cli(folder, "funnel").stderr and "stale" in cli(folder, "list").stdout


def test_a_data_folder_works_after_being_moved(folder, paths, tmp_path):
    before = outcome(run_without_dagster(folder, paths)[0])
    moved = DataFolder.at(shutil.move(folder.root, tmp_path / "it's [moved]"))
    assert outcome(Experiment.open(moved, "baseline")) == before
    with duckdb.connect(moved.experiment("baseline") / "corpus.duckdb", read_only=True) as client:
        assert client.sql("FROM mixed ORDER BY position").fetchall() == before[1]
    assert run_without_dagster(moved, paths)[1] == {}
