import re

import pytest

from corpus_assets.demo.documents import documents
from corpus_assets_tests.commands import MAIN, cli, run_without_dagster, write_jsonl

WEB, TALK = ([d["text"] for d in documents(source) if d["kind"] == "clean"] for source in ("web", "discussion"))


@pytest.fixture
def corpus(folder, tmp_path):
    """Mostly web pages, to be judged on discussions."""
    paths = {
        "web/1": write_jsonl(tmp_path / "web.jsonl", WEB[:400]),
        "talk/1": write_jsonl(tmp_path / "talk.jsonl", TALK[:60]),
    }
    held_out = str(write_jsonl(tmp_path / "held-out.jsonl", TALK[300:]))
    run_without_dagster(folder, paths, {"evaluate": {"held_out": [held_out], "budget": 4000}})
    return paths


def evaluation(folder, paths=None, **changes):
    return run_without_dagster(folder, paths, changes, stages=(*MAIN, "evaluate"))[0].results.stages["evaluate"]


def test_a_sweep_ranks_by_perplexity_and_tells_a_gain_from_noise(folder, corpus):
    output = cli(folder, "sweep", "mix.temperature=1,100,101").stdout
    ranking = re.findall(r"^ *\d +temperature=(\d+) .*?(best|within noise|worse)$", output, re.MULTILINE)
    assert [verdict for _, verdict in ranking] == ["best", "within noise", "worse"] and ranking[-1][0] == "1"


def test_the_score_has_an_interval_and_the_whole_budget_is_used(folder, corpus):
    facts = evaluation(folder).facts
    (found,) = facts["sets"]
    assert facts["trained_on"] == 4000 and 1 < found["low"] < found["perplexity"] < found["high"]


def test_held_out_text_in_the_corpus_is_kept_out_of_training(folder, corpus, tmp_path):
    weights = {"web": 1, "talk": 1, "leak": 0}
    leak = write_jsonl(tmp_path / "leak.jsonl", [f"Seen elsewhere:\n{text.upper().lower()}" for text in TALK[300:]])
    honest = evaluation(folder, {"leak/1": leak}, mix={"weights": weights})
    tempted = evaluation(folder, mix={"weights": weights | {"leak": 1}})
    assert tempted.facts["kept_out"] >= len(TALK[300:]) * 0.95
    assert tempted.facts["sets"][0]["perplexity"] == pytest.approx(honest.facts["sets"][0]["perplexity"], rel=0.1)


def test_mixes_too_small_for_the_budget_are_not_ranked(folder, corpus):
    result = cli(folder, "sweep", "mix.total=2000,9000")
    assert "not ranked" in result.stderr and "Held-out perplexity" not in result.stdout


def test_nothing_is_kept_out_when_the_held_out_text_is_unlike_the_corpus(folder, corpus, tmp_path):
    other = write_jsonl(tmp_path / "other.jsonl", ["The weather at the harbour was fine, and nobody came."])
    assert evaluation(folder, evaluate={"held_out": [str(other)]}).facts["kept_out"] == 0


def test_a_source_that_is_held_out_passes_its_share_of_the_budget_on(folder, corpus):
    assert evaluation(folder, evaluate={"held_out": [str(corpus["talk/1"])]}).facts["trained_on"] == 4000


def test_evaluation_can_be_turned_off_again(folder, corpus):
    evaluation(folder)
    result = cli(folder, "run", "--set", "evaluate.held_out=[]")
    assert "perplexity" not in result.stdout and "stale" not in cli(folder, "list").stdout
