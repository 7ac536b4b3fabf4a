import dagster as dg
import duckdb
import pytest

from corpus_assets import build_definitions
from corpus_assets.definitions import defs
from corpus_assets.defs.config import CONFIGS
from corpus_assets.defs.runner import dagster_home
from corpus_assets.experiments.published import load_results
from corpus_assets.experiments.record import Record
from corpus_assets.recipes.recipe import Recipe
from corpus_assets_tests.commands import PROJECT, pages, run_without_dagster, write_jsonl


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


@pytest.fixture
def materialize(folder, instance, tmp_path):
    """Materializes assets of an experiment with run config, as the UI does."""
    run_without_dagster(
        folder, {"web/1": write_jsonl(tmp_path / "web.jsonl", pages(80))}, {"filter": {"min_words": 50}}
    )
    job = build_definitions(folder.root, workers=1).resolve_job_def("run_experiment")

    def launch(experiment, only=None, check=True, **config):
        instance.add_dynamic_partitions("experiment", [experiment])
        run_config = {"ops": {asset: {"config": values} for asset, values in config.items()}}
        selection = only and [dg.AssetKey(only)]
        result = job.execute_in_process(run_config, instance, experiment, check, asset_selection=selection)
        events = result.get_asset_materialization_events()
        return {event.asset_key.path[-1]: event.materialization.metadata for event in events}, result

    return launch


def test_the_graph_has_its_keys_jobs_and_automation():
    dg.Definitions.validate_loadable(defs)
    upstream = {
        spec.key.path[0]: [dep.asset_key.path[0] for dep in spec.deps] for spec in defs.resolve_all_asset_specs()
    }
    assert upstream == {
        "raw_corpus": [],
        "filtered_corpus": ["raw_corpus"],
        "deduplicated_corpus": ["filtered_corpus"],
        "decontaminated_corpus": ["deduplicated_corpus"],
        "mixed_corpus": ["decontaminated_corpus"],
        "training_shards": ["mixed_corpus"],
        "mix_evaluation": ["mixed_corpus"],
    }
    assert [job.name for job in defs.jobs] == ["ingest_batch", "run_experiment"]
    assert {each.name: each.default_status.name for each in [*defs.schedules, *defs.sensors]} == {
        "nightly": "STOPPED",
        "new_files": "STOPPED",
        "keep_in_step": "RUNNING",
        "refresh_followers": "RUNNING",
    }


def test_config_has_every_setting_and_no_value_of_its_own():
    for name, section in Recipe():
        fields = CONFIGS[name].model_fields
        assert fields.keys() == type(section).model_fields.keys()
        assert all(field.default is None and "Default: " in field.description for field in fields.values())


def test_absent_inherits_null_turns_off_and_baseline_stays(folder, materialize):
    materialize("loose", filtered_corpus={"max_caps_ratio": None}, mixed_corpus={"temperature": 2})
    metadata, _ = materialize("loose")
    differences = Record(folder, "baseline").recipe.differences(Record(folder, "loose").recipe)
    assert differences == {"filter.max_caps_ratio": (0.2, None), "mix.temperature": (1, 2)}
    assert metadata["mixed_corpus"]["recipe"].value["filter"]["min_words"] == 50
    assert "max_caps_ratio" in metadata["filtered_corpus"]["differs_from_baseline"].value
    assert {entry["tasks_run"].value for entry in metadata.values()} == {0}
    assert "training_shards" not in metadata and "mix_evaluation" not in metadata


def test_metadata_shows_the_funnel_and_each_stages_own_account(materialize):
    metadata, result = materialize("baseline")
    for entry in metadata.values():
        assert "data:image/svg+xml" in entry["funnel"].value and "words out" in entry["funnel"].value
        assert entry["dagster/row_count"].value == entry["documents_out"].value > 0
    assert "Sample rejects" in metadata["filtered_corpus"]["details"].value
    for part in ("Expected recall", "Cluster sizes", "lowest similarity", "unequal lengths"):
        assert part in metadata["deduplicated_corpus"]["details"].value
    assert metadata["mixed_corpus"]["share/web"].value == 1
    assert all(check.passed for check in result.get_asset_check_evaluations())


def test_a_check_warns_when_a_rule_removes_too_much(materialize):
    _, result = materialize("strict", filtered_corpus={"min_words": 10_000})
    failed = {
        check.check_name: check.severity.name for check in result.get_asset_check_evaluations() if not check.passed
    }
    assert result.success and failed == {"no_rule_removes_too_much": "WARN", "no_source_is_emptied": "WARN"}


def test_a_wrong_value_is_refused_with_its_range_and_not_recorded(folder, materialize):
    before = Record(folder, "baseline").history
    with pytest.raises(dg.Failure, match=r"dedup\.threshold cannot be 8.*at most 1"):
        materialize("baseline", filtered_corpus={"min_words": 9}, deduplicated_corpus={"threshold": 8})
    with pytest.raises(dg.DagsterInvalidConfigError, match="min_word"):
        materialize("baseline", filtered_corpus={"min_word": 9})
    assert Record(folder, "baseline").history == before


def test_the_mix_alone_can_be_materialized_for_a_new_experiment(folder, materialize):
    metadata, _ = materialize("warm", only="mixed_corpus", mixed_corpus={"temperature": 2})
    assert list(metadata) == [
        "filtered_corpus",
        "deduplicated_corpus",
        "decontaminated_corpus",
        "mixed_corpus",
    ]
    assert list(materialize("warm", only="mixed_corpus", mixed_corpus={"seed": 2})[0]) == ["mixed_corpus"]
    assert load_results(folder, "warm").recipe["mix"]["temperature"] == 2


def test_two_copies_join_someone_elses_definitions_and_feed_their_assets(folder, tmp_path):
    write_jsonl(folder.inbox / "web" / "1" / "pages.jsonl", pages(30))

    @dg.asset(deps=[dg.AssetKey(["text", "en", "mixed_corpus"])])
    def model() -> int:
        with duckdb.connect(folder.experiment("baseline") / "corpus.duckdb", read_only=True) as views:
            return views.sql("SELECT count(*) FROM mixed").fetchall()[0][0]

    ours = (
        build_definitions(folder.root, "text/en", "0 5 * * 1"),
        build_definitions(tmp_path / "other", ["code"]),
    )
    merged = dg.Definitions.merge(dg.Definitions(assets=[model], executor=dg.multiprocess_executor), *ours)
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_schedule_def("text__en__nightly").cron_schedule == "0 5 * * 1"
    with dg.DagsterInstance.ephemeral() as instance:
        for job, partitions, key in (
            ("ingest_batch", "batch", "web/1"),
            ("run_experiment", "experiment", "baseline"),
        ):
            instance.add_dynamic_partitions(f"text__en__{partitions}", [key])
            merged.resolve_job_def(f"text__en__{job}").execute_in_process(instance=instance, partition_key=key)
    assert dg.materialize([model]).output_for_node("model") > 10


def test_telemetry_is_off_in_a_clone_and_in_a_data_folder(folder):
    with dg.DagsterInstance.from_config(str(dagster_home(folder))) as instance:
        assert not instance.telemetry_enabled
    assert (PROJECT / "dagster.yaml").read_text() == (dagster_home(folder) / "dagster.yaml").read_text()


def test_a_step_that_goes_on_beside_a_failed_one_does_not_record_its_mistake_again(folder, materialize, tmp_path):
    bad = str(write_jsonl(tmp_path / "bad.jsonl", [{"no_text": 1}]))
    _, result = materialize("baseline", check=False, mix_evaluation={"held_out": [bad]}, mixed_corpus={"seed": 5})
    recipe = Record(folder, "baseline").recipe
    assert not result.success and (recipe.evaluate.held_out, recipe.mix.seed) == ([], 5)


def test_steps_before_a_refused_one_are_marked_as_not_in_effect(materialize, instance):
    materialize("baseline", check=False, mixed_corpus={"weights": {"news": 1}})
    (record,) = instance.fetch_observations(dg.AssetKey("filtered_corpus"), limit=9).records
    assert record.partition_key == "baseline" and "not in effect" in record.asset_observation.metadata["status"].value


def test_a_mix_of_old_batches_is_not_called_current(folder, materialize, tmp_path):
    run_without_dagster(folder, {"web/2": write_jsonl(tmp_path / "new.jsonl", pages(3))}, experiment="other")
    _, result = materialize("baseline", only="mixed_corpus")
    (check,) = (check for check in result.get_asset_check_evaluations() if not check.passed)
    assert check.check_name == "is_current" and "web/2" in check.metadata["baseline"].value
