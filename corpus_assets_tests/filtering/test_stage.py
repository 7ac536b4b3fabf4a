import subprocess
import sys

import pytest

from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.store import workers
from corpus_assets.store.corpus import DECISIONS
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.corpora import ledger_of, raw_of
from corpus_assets_tests.filtering.examples import ENGLISH, GERMAN

PAGE = f"Home\n{ENGLISH}[1]\nWe use cookies on this site.\nWrite to jo@site.org about the cafÃ© today."
WEB = [ENGLISH, "Too short.", {"text": None, "error": "bad JSON"}, " ", GERMAN, PAGE]


def recipe(preset="default", **settings):
    return load_recipe(preset).overlaid({"filter": settings})


@pytest.fixture
def raw(job):
    return raw_of(job, {"web": WEB}, shard_rows=3)


def test_every_record_gets_a_decision_and_totals_add_up(job, raw):
    corpus = filter_corpus(job, raw, recipe())
    ledger = ledger_of(corpus)
    assert [row["fate"] for row in ledger] == [None, "filtered", "unreadable", "filtered", "filtered", None]
    assert [row["reasons"] for row in ledger[2:]] == [[], ["empty"], ["languages"], []]
    assert ledger[2]["detail"] == "bad JSON"
    assert ledger[5]["text"] == PAGE.replace("jo@site.org", "email@example.com").replace("Ã©", "é")
    assert ledger[5]["bytes"] == len(ledger[5]["text"].encode())
    assert sum(tally.size.documents for tally in corpus.tallies) == len(WEB)
    assert corpus.blocks[0].read_decisions().schema == DECISIONS


def test_facts_count_the_edits_of_kept_documents(job, raw):
    facts = filter_corpus(job, raw, recipe("c4", redact=["email"], repair_encoding=True)).facts
    assert {key: tuple(size.values()) for key, size in facts["line_edits"]["web"].items() if size["lines"]} == {
        "remove_citations": (1, 3),
        "drop_unfinished_lines": (1, 4),
        "drop_policy_lines": (1, 28),
    }
    assert (facts["redacted"], facts["repaired"]) == ({"web": {"email": 1}}, {"web": 1})


def test_a_new_threshold_measures_nothing_and_no_change_runs_nothing(job, raw):
    filter_corpus(job, raw, recipe())
    job.tasks_run.clear()
    filter_corpus(job, raw, recipe())
    assert job.tasks_run == {}
    assert filter_corpus(job, raw, recipe(min_words=500, max_caps_ratio=None)).funnel["filtered"]["web"][0] == 0
    assert job.tasks_run == {"Applying rules": 1}


def test_a_new_threshold_loads_no_kernel(job, raw, tmp_path):
    filter_corpus(job, raw, recipe())
    raw.save(tmp_path / "raw.json", job.folder.root)
    script = f"""
import sys
from pathlib import Path
from corpus_assets.filtering.stage import Corpus, filter_corpus
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.workers import DataFolder, start_job
with start_job(DataFolder.at({str(job.folder.root)!r})) as job:
    raw = Corpus.load(Path({str(tmp_path)!r}, "raw.json"), job.folder.root)
    filter_corpus(job, raw, Recipe(filter=dict(min_words=5)))
print(job.tasks_run, {{"numba", "ftfy"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'Applying rules': 1} set()\n"


def test_only_needed_steps_run(job, raw):
    shard = filter_corpus(job, raw, recipe("keep-all", min_words=3)).shards[0]
    assert (list(shard.signals), shard.layers) == (["size"], ())


def test_cached_reruns_equal_fresh_runs(job, raw, tmp_path):
    changes = {"min_sentences": 4, "max_mojibake_ratio": 0.0}
    edits = [{}, {"repair_encoding": False}, {"drop_policy_lines": True}, {"redact": []}]
    for number, change in enumerate([*edits, {"repeated_phrase_words": 1}, {"repeated_phrase_words": 9}]):
        changes |= change
        cached = ledger_of(filter_corpus(job, raw, recipe(**changes)))
        fresh = workers.Job(**vars(job) | {"folder": DataFolder.at(tmp_path / str(number))})
        assert cached == ledger_of(filter_corpus(fresh, raw, recipe(**changes)))


def test_editing_a_list_changes_the_verdicts(job, tmp_path):
    raw = raw_of(job, {"web": [{"text": "a ferry", "url": "http://a.example"}, "a train"]})
    words, domains = tmp_path / "words.txt", tmp_path / "domains.txt"
    listed = recipe("keep-all", blocked_domains=[str(domains)], per_source={"web": {"blocked_words": [str(words)]}})
    for word, domain, expected in [
        ("ferry", "b.example", [["blocked_words"], []]),
        ("a train", "a.example\n", [["blocked_domains"], ["blocked_words"]]),
    ]:
        words.write_text(word)
        domains.write_text(domain)
        assert [row["reasons"] for row in ledger_of(filter_corpus(job, raw, listed))] == expected


def test_sources_have_their_own_settings_and_mistakes_are_reported(job):
    code = "HOST = '8.8.8.8'  # jo@site.org\n"
    raw = raw_of(job, {"code": [code], "web": [code]})
    corpus = filter_corpus(job, raw, recipe("c4", redact=["email", "ip"], per_source={"wbe": {}}))
    assert [(row["fate"], row["text"]) for row in ledger_of(corpus)] == [
        (None, "HOST = '8.8.8.8'  # email@example.com\n"),
        ("filtered", ""),
    ]
    assert "Did you mean web?" in corpus.warnings[0] and "no word list" in corpus.warnings[1]


def test_two_workers_decide_as_one_does(job, raw, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_A_POOL", 0)
    alone = ledger_of(filter_corpus(job, raw, recipe()))
    with workers.start_job(DataFolder.at(tmp_path / "other"), workers=2) as pooled:
        assert ledger_of(filter_corpus(pooled, raw, recipe())) == alone
