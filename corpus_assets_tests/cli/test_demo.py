import json

import duckdb
import pytest

from corpus_assets import CorpusError
from corpus_assets.demo.documents import SIZES
from corpus_assets.store.batches import stored_batches
from corpus_assets_tests.commands import cli, pages, sql, write_jsonl

PLANTED = "SELECT metadata->>'kind' AS kind, fate, reasons, twin_key FROM ledger JOIN raw USING (doc_key)"


def test_all_planted_junk_is_rejected_by_its_rule_and_every_clean_document_is_kept(demo):
    planted = sql(demo, PLANTED)
    assert len({document["kind"] for document in planted}) == 14
    for document in planted:
        if document["kind"] == "clean":
            assert document["fate"] == "kept"
        elif document["kind"].endswith("copy"):
            assert document["fate"] == "duplicate"
        else:
            assert document["fate"] == "filtered" and document["kind"] in document["reasons"]


def test_each_cluster_keeps_one_and_exact_copies_share_it(demo):
    twins = "SELECT DISTINCT twin.fate FROM ledger JOIN ledger twin ON twin.doc_key = ledger.twin_key"
    assert sql(demo, twins) == [{"fate": "kept"}]
    clusters_of_a_text = """
        SELECT count(DISTINCT coalesce(twin_key, doc_key)) AS n FROM filtered JOIN ledger USING (doc_key) GROUP BY text
    """
    assert {row["n"] for row in sql(demo, clusters_of_a_text)} == {1}


def test_the_funnel_the_ledger_and_the_views_agree(demo):
    funnel = json.loads(cli(demo, "funnel", "--json").stdout)
    steps = {step["step"]: step for step in funnel["steps"]}
    assert sum(funnel["fates"].values()) == steps["records"]["documents"] == sum(SIZES.values())
    assert sum(rule["first"] for rule in funnel["rules"]) + steps["filtered"]["documents"] == steps["raw"]["documents"]
    in_ledger = sql(demo, "SELECT fate, count(*) AS n FROM ledger GROUP BY fate")
    assert {row["fate"]: row["n"] for row in in_ledger} == {fate: n for fate, n in funnel["fates"].items() if n}
    for view in ("raw", "filtered", "deduplicated", "decontaminated", "mixed"):
        (found,) = sql(demo, f"SELECT count(*) AS documents, sum(strlen(text)) AS bytes FROM {view}")
        assert found.items() <= steps[view].items()


def test_any_duckdb_client_can_open_the_views_from_any_folder(demo, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with duckdb.connect(demo.experiment("baseline") / "corpus.duckdb", read_only=True) as client:
        assert client.sql("SELECT count(*) FROM signals JOIN ledger USING (doc_key)").fetchall() == [(2760,)]
        assert client.sql("SELECT count(*) = max(position) + 1 FROM mixed").fetchall() == [(True,)]


def test_addresses_are_redacted_in_the_mix_and_stay_in_raw(demo):
    counts = [
        sql(demo, f"SELECT count(*) AS n FROM {view} WHERE text LIKE '%@example.org%'") for view in ("raw", "mixed")
    ]
    assert counts[0][0]["n"] > 0 and counts[1][0]["n"] == 0


def test_the_demo_gives_way_to_real_data_and_never_mixes_into_it(folder, tmp_path):
    cli(folder, "demo")
    cli(folder, "run", f"news={write_jsonl(tmp_path / 'news.jsonl', pages(20))}")
    assert [batch.name for batch in stored_batches(folder)] == ["news/default"]
    assert sql(folder, "SELECT DISTINCT source FROM ledger") == [{"source": "news"}]
    with pytest.raises(CorpusError, match="holds real data"):
        cli(folder, "demo")
