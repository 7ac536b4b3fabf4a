import gzip
import json
from importlib.metadata import version

import dagster as dg
import pytest
import yaml

from corpus_assets import CorpusError
from corpus_assets.experiments.record import Record, experiment_names
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.commands import cli, pages, shell, sql, write_jsonl


@pytest.fixture
def web(tmp_path):
    return write_jsonl(tmp_path / "in" / "web.jsonl", pages(60))


def records(folder, experiment="baseline"):
    rows = sql(folder, "SELECT source || '/' || snapshot AS batch, count(*) AS n FROM ledger GROUP BY 1", experiment)
    return {row["batch"]: row["n"] for row in rows}


def test_batches_accumulate_and_runs_appear_in_dagster(folder, web, tmp_path):
    assert "deduplicated" in cli(folder, "run", web).stdout
    cli(folder, "run", f"news={web}", "--snapshot", "2024")
    write_jsonl(folder.inbox / "forum" / "1" / "posts.jsonl", pages(5, 100))
    cli(folder, "run")
    assert records(folder) == {"default/default": 60, "news/2024": 60, "forum/1": 5}
    with dg.DagsterInstance.from_config(str(folder.root / "dagster")) as instance:
        assert sorted(run.job_name for run in instance.get_runs()) == ["ingest_batch"] * 3 + ["run_experiment"] * 3
        assert set(instance.get_dynamic_partitions("batch")) == set(records(folder))


def test_a_path_may_hold_an_equals_sign(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli(folder, "run", write_jsonl(tmp_path / "lang=en" / "a.jsonl", pages(3)).relative_to(tmp_path))
    assert records(folder) == {"default/default": 3}


def test_set_is_laid_over_the_record_and_recipe_replaces_it(folder, web):
    cli(
        folder,
        "run",
        web,
        "--set",
        "filter.min_words=50",
        "--set",
        "filter.per_source.default.max_caps_ratio=null",
    )
    cli(folder, "run", "--set", "mix.total=1e3")
    recipe = yaml.safe_load(cli(folder, "recipe").stdout)
    assert (recipe["filter"]["min_words"], recipe["mix"]["total"]) == (50, 1000)
    cli(folder, "run", "--recipe", "dedup-only")
    assert (
        Record(folder, "baseline").recipe.filter.per_source,
        Record(folder, "baseline").recipe.mix.total,
    ) == ({}, None)
    history = cli(folder, "recipe", "--history").stdout
    assert history.index("filter.min_words=50") < history.index("mix.total=1000") < history.index("min_words=null")


def test_a_printed_recipe_can_be_run_again(folder, web, tmp_path):
    cli(folder, "run", web, "--recipe", "fineweb", "--set", "filter.languages=[no,en]")
    (tmp_path / "mine.yaml").write_text(cli(folder, "recipe").stdout)
    cli(folder, "run", "--recipe", tmp_path / "mine.yaml", "--experiment", "again")
    assert Record(folder, "again").recipe == Record(folder, "baseline").recipe


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("filter.min_word=5", "Did you mean min_words"),
        ("min_words=5", "Did you mean filter.min_words"),
        ("dedup.threshold=1.5", "dedup.threshold cannot be 1.5.*above 0 and at most 1"),
        ("dedup.threshold=.nan", "dedup.threshold cannot be"),
        ("filter.min_words=false", "set it to null"),
        ("mix.unit=pages", "'words', 'documents'"),
        ("mix.temperature", "needs a value"),
        ("decontaminate.eval_sets=[nowhere.jsonl]", "does not exist"),
        ("mix.weights.news=1", "must name every source"),
        ("filter.batches=[news]", "matches no batch"),
    ],
)
def test_a_wrong_setting_is_refused_and_not_recorded(folder, web, setting, message):
    with pytest.raises(CorpusError, match=message):
        cli(folder, "run", web, "--set", setting)
    assert experiment_names(folder) == []


@pytest.mark.parametrize("names", [["../up={}"], ["{}", "--snapshot", "../up"], ["{}", "--experiment", "../up"]])
def test_names_cannot_reach_outside_the_data_folder(folder, web, names):
    with pytest.raises(CorpusError, match="cannot name"):
        cli(folder, "run", *(name.format(web) for name in names))
    assert sorted(path.name for path in folder.root.parent.iterdir()) == ["in"]


def test_a_damaged_file_fails_by_name_loses_nothing_else_and_poisons_no_later_run(folder, web, tmp_path):
    cut = tmp_path / "cut.jsonl.gz"
    cut.write_bytes(gzip.compress(web.read_bytes())[:5000])
    with pytest.raises(CorpusError, match=r"cut\.jsonl\.gz"):
        cli(folder, "run", f"bad={cut}", f"web={web}")
    cli(folder, "run")
    assert records(folder) == {"web/default": 60}
    assert "cut.jsonl.gz" in cli(folder, "run", f"bad={cut}", "--skip-damaged").stderr
    assert sql(folder, "SELECT file FROM ledger WHERE fate = 'unreadable'") == [{"file": "cut.jsonl.gz"}]


def test_a_corpus_that_loses_every_document_still_has_typed_views_and_a_report(folder, tmp_path):
    result = cli(folder, "run", write_jsonl(tmp_path / "junk.jsonl", ["", "short"]))
    assert "No document of default is left in filtered" in result.stderr
    assert sql(folder, "SELECT count(text) AS n, typeof(max(position)) AS type FROM mixed") == [
        {"n": 0, "type": "BIGINT"}
    ]
    cli(folder, "report", tmp_path / "report.html")
    assert "Wrote 0 rows" in cli(folder, "export", tmp_path / "out").stdout


def test_a_sample_is_tried_and_nothing_is_stored(folder, web):
    output = cli(folder, "run", f"a={web}", f"b={web}", "--sample", 41).stdout
    assert ["records", "41"] in [line.split()[:2] for line in output.splitlines()]
    assert not folder.root.exists()


def test_a_sweep_runs_its_grid_beside_the_baseline(folder, web):
    cli(folder, "run", web, "--set", "mix.seed=7")
    output = cli(folder, "sweep", "filter.min_words=30,200", "dedup.threshold=0.7,null").stdout
    names = [f"min_words={words}+threshold={threshold}" for words in (200, 30) for threshold in ("0.7", "null")]
    assert experiment_names(folder) == ["baseline", *names] and all(name in output for name in names)
    recipe = Record(folder, names[1]).recipe
    assert Record(folder, "baseline").recipe.differences(recipe) == {
        "filter.min_words": (30, 200),
        "dedup.threshold": (0.8, None),
    }


def test_a_mistake_gets_one_message_on_standard_error(folder):
    result = shell("run", "nowhere.jsonl", "--data", folder.root)
    assert (result.returncode, result.stdout, result.stderr) == (
        1,
        "",
        "Error: nowhere.jsonl does not exist.\n",
    )


def test_help_loads_no_heavy_library():
    result = shell("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0 and "typer" in result.stderr
    assert not [name for name in ("dagster", "duckdb", "numba", "pyarrow", "pydantic") if name in result.stderr]


@pytest.mark.parametrize("query", ["DROP VIEW raw", "COPY raw TO 'out.csv'", "SELECT 1; CREATE TABLE t (x INT)"])
def test_sql_is_read_only(demo, query):
    with pytest.raises(CorpusError, match="read-only"):
        sql(demo, query)


def test_sql_prints_one_array_of_plain_json(demo):
    assert cli(demo, "sql", "SELECT 1 WHERE false", "--json").stdout == "[]\n"
    rows = sql(demo, "SELECT metadata, 'nan'::DOUBLE AS x, 1.5 AS x, DATE '2024-01-02' AS day FROM raw ORDER BY id")
    assert len(rows) == 2760 and rows[0] == {
        "metadata": {"kind": "clean"},
        "x": None,
        "x_1": 1.5,
        "day": "2024-01-02",
    }


def test_the_real_crawl_has_a_ledger_row_for_each_record(folder, real_data):
    paths = {"web": "wet", "pages": "pages", "site": "site-crawl", "code": "sources/code.jsonl.gz"}
    cli(folder, "run", *(f"{source}={real_data / path}" for source, path in paths.items()))
    assert sql(folder, "SELECT count(*) AS n, count(DISTINCT doc_key) AS keys FROM ledger") == [
        {"n": 20_031, "keys": 20_031}
    ]
    assert sum(json.loads(cli(folder, "funnel", "--json").stdout)["fates"].values()) == 20_031


def test_a_failed_export_takes_back_its_own_settings_only(folder, web):
    with pytest.raises(CorpusError, match="need a tokenizer"):
        cli(folder, "run", web, "--set", "filter.min_words=77", "--set", "export.format=tokens")
    recipe = Record(folder, "baseline").recipe
    assert (recipe.filter.min_words, recipe.export.format) == (77, None) and "stale" not in cli(folder, "list").stdout


def test_an_override_for_a_source_can_be_taken_away(folder):
    recipe = Record(folder, "baseline").proposed({"filter": {"per_source": {"a": {"min_words": None}, "b": {}}}})
    assert recipe.overlaid({"filter": {"per_source": {"b": None}}}).filter.per_source == {"a": {"min_words": None}}
    assert recipe.overlaid({"filter": {"per_source": {}}}).filter.per_source == {}


def test_a_missing_file_in_a_query_is_the_users_own(demo):
    with pytest.raises(CorpusError, match=r"typo\.csv") as refusal:
        sql(demo, "FROM 'typo.csv'")
    assert "makes it again" not in str(refusal.value)


def test_a_path_that_is_used_for_the_next_snapshot_leaves_the_earlier_ones_alone(folder, tmp_path):
    for snapshot, count in (("1", 30), ("2", 5), ("3", 8)):
        path = write_jsonl(tmp_path / "crawl.jsonl", pages(count))
        assert "replace" not in cli(folder, "run", f"web={path}", "--snapshot", snapshot).stderr
    write_jsonl(path, pages(2))
    cli(folder, "run")
    assert records(folder) == {"web/1": 30, "web/2": 5, "web/3": 8}
    assert "2 records replace the 8" in cli(folder, "run", f"web={path}", "--snapshot", "3").stderr
    assert records(folder) == {"web/1": 30, "web/2": 5, "web/3": 2}


def test_a_snapshot_stays_when_the_next_came_through_a_link_and_was_dropped(folder, web, tmp_path):
    cli(folder, "run", f"web={web}", "--snapshot", "1")
    write_jsonl(web, pages(5))
    (tmp_path / "link").symlink_to(web.parent)
    warned = cli(folder, "run", f"web={tmp_path / 'link' / web.name}", "--snapshot", "2").stderr
    assert "another batch holds an earlier web.jsonl" in warned
    cli(folder, "drop", "web/2", "--yes")
    cli(folder, "run")
    assert records(folder) == {"web/1": 60}


def test_one_file_in_two_batches_is_followed_by_both(folder, web):
    cli(folder, "run", f"a={web}")
    web.touch()
    cli(folder, "run", f"b={web}")
    write_jsonl(web, pages(7))
    assert "web.jsonl changed, so 7 records replace the 60" in cli(folder, "run").stderr
    assert records(folder) == {"a/default": 7, "b/default": 7}


def test_an_export_within_the_input_folder_is_read_only_when_named(folder, web):
    cli(folder, "run", web.parent)
    cli(folder, "export", web.parent / "mix")
    assert "skipped as not input: mix" in cli(folder, "run", web.parent).stderr
    assert records(folder) == {"default/default": 60}
    cli(folder, "run", f"again={web.parent / 'mix'}")
    assert records(folder)["again/default"] > 0


def test_a_recipe_that_drops_a_safeguard_says_so(folder, web, tmp_path):
    quiz = write_jsonl(tmp_path / "quiz.jsonl", pages(1, 70))
    assert "no longer" not in cli(folder, "run", web, "--set", f"decontaminate.eval_sets={quiz}").stderr
    warned = cli(folder, "run", "--recipe", "gopher", "--set", "filter.redact=email").stderr
    assert "no longer has filter.redact: ip" in warned and f"no longer has decontaminate.eval_sets: {quiz}" in warned


def test_a_sweep_compares_presets_and_warns_of_each(folder, web):
    cli(folder, "run", web)
    result = cli(folder, "sweep", "recipe=gopher,keep-all", "filter.min_words=100000")
    assert Record(folder, "recipe=keep-all+min_words=100000").recipe.dedup.threshold is None
    assert "recipe=gopher+min_words=100000: No document of default is left in filtered." in result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("dedup: null", "dedup is a section, and cannot be null"),
        ("filter: {min_words: 5}\nfilter: {languages: null}", "filter is given twice"),
        ("mix: {weights: {web:1}}", "space after the colon in web:1"),
    ],
)
def test_a_recipe_file_is_never_half_applied(folder, web, tmp_path, content, message):
    (path := tmp_path / "recipe.yaml").write_text(content)
    with pytest.raises(CorpusError, match=message):
        cli(folder, "run", web, "--recipe", path)


def test_an_empty_section_changes_nothing(tmp_path):
    (path := tmp_path / "recipe.yaml").write_text("dedup:\n  # threshold: 0.7\n")
    assert load_recipe(path) == load_recipe("default")


def test_slips_are_answered_with_what_was_meant(folder, web):
    cli(folder, "run", f"web={web}", "--experiment", "fineweb")
    with pytest.raises(CorpusError, match="Did you mean web/default"):
        cli(folder, "drop", "web")
    with pytest.raises(CorpusError, match="is a file, and cannot be a data folder"):
        DataFolder.at(web)
    assert yaml.safe_load(cli(folder, "recipe", "c4").stdout)["dedup"]["sentence_span"] == 3
    assert shell("--version").stdout == f"corpus-assets {version('corpus-assets')}\n"


def test_yaml_merge_keys_and_null_entries_still_mean_what_they_say(tmp_path):
    (path := tmp_path / "recipe.yaml").write_text(
        "filter:\n  per_source:\n    a: &a {min_words: 10}\n    b: &b {<<: *a, min_words: 20}\n  <<: *b\n"
        "mix: {weights: {web: 1, mix: }}"
    )
    recipe = load_recipe(path)
    assert (recipe.filter.min_words, recipe.mix.weights) == (20, {"web": 1})
    with pytest.raises(CorpusError, match="valid list"):
        recipe.overlaid({"decontaminate": {"eval_sets": ""}})
