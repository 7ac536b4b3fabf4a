import json
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from corpus_assets.demo.documents import documents
from corpus_assets.errors import CorpusError
from corpus_assets.filtering.api import RuleFilter
from corpus_assets.filtering.learned import panels
from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.report.models import model_figures, trained_models
from corpus_assets.store import workers
from corpus_assets.store.database import query, scan
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.commands import cli, pages, sql, write_jsonl
from corpus_assets_tests.corpora import ledger_of, raw_of
from corpus_assets_tests.filtering.examples import ENGLISH, GERMAN
from corpus_assets_tests.models.test_own_models import tiny_fasttext_bin


def texts(source, count):
    """Distinct English documents, without the demo's junk."""
    found = dict.fromkeys(document["text"] for document in documents(source))
    return [text for text in found if text.count(" the ") > 3][:count]


STORIES, TALK = texts("books", 60), texts("discussion", 200)
BOOKS, WEB = STORIES[:40], STORIES[40:50] + TALK[:90]
QUALITY = {"quality_sources": ["wiki"], "min_quality_score": 0.5}
PERPLEXITY = {"perplexity_sources": ["wiki"], "perplexity_buckets": ["head"], "min_reference_words": 1000}
BOTH = QUALITY | PERPLEXITY | {"pareto_alpha": 2}


def run(job, settings, batches=None, shard_rows=40):
    raw = raw_of(job, batches or {"wiki": BOOKS, "web": WEB}, shard_rows)
    job.tasks_run.clear()
    return filter_corpus(job, raw, load_recipe("keep-all").overlaid({"filter": settings}))


def signal(corpus, step, source="web"):
    files = [shard.signals[step] for shard in corpus.shards if shard.source == source]
    return query(f"FROM {scan(files)}").columns[2].to_pylist()


def reasons(corpus, batch="web"):
    return [row["reasons"] for row in ledger_of(corpus) if row["id"].startswith(f"{batch}-")]


def test_the_classifier_keeps_what_is_like_the_curated_source_and_does_not_judge_that(job):
    corpus = run(job, QUALITY | {"min_quality_score": 0.3})
    assert reasons(corpus) == [[]] * 10 + [["min_quality_score"]] * 90
    assert reasons(run(job, QUALITY | {"min_quality_score": 1}), "wiki") == [[]] * 40
    (model,) = corpus.facts["models"]
    assert (model["documents"], model["positives"], model["judges"]) == (140, 40, ["web"])
    assert model["held_out_auc"] > 0.8
    assert np.sum(model["histogram"]["counts"], axis=0).tolist() == [10, 90]


def test_the_pareto_rule_keeps_the_expected_share_and_follows_its_seed(job):
    batches = {"wiki": BOOKS, "web": TALK * 10}
    settings = {"quality_sources": ["wiki"], "pareto_alpha": 2}
    corpus = run(job, settings, batches, 1000)
    expected = np.mean((2 - np.array(signal(corpus, "classifier"))) ** -2.0)
    assert np.mean([not failed for failed in reasons(corpus)]) == pytest.approx(expected, abs=0.03)
    assert reasons(run(job, settings | {"pareto_seed": 1}, batches, 1000)) != reasons(corpus)


def test_buckets_split_each_language_at_its_own_percentiles(job):
    german = [f"{GERMAN} {'Haus ' * n}" for n in range(10)]
    corpus = run(job, PERPLEXITY, {"wiki": BOOKS + [GERMAN] * 60, "web": WEB + german})
    buckets, perplexities = signal(corpus, "buckets"), signal(corpus, "perplexity")
    assert Counter(buckets[:100]) == {"head": 30, "middle": 30, "tail": 40}
    assert Counter(buckets[100:]) == {"head": 3, "middle": 3, "tail": 4}
    assert [buckets[i] for i in np.argsort(perplexities[:100])] == sorted(buckets[:100])
    assert buckets[:10] == ["head"] * 10
    assert reasons(corpus) == [[] if bucket == "head" else ["perplexity_buckets"] for bucket in buckets]


def test_a_language_with_too_little_reference_text_is_not_judged_and_the_run_says_so(job):
    batches = {"wiki": [*BOOKS, GERMAN], "web": [*WEB[:40], GERMAN, " ", {"text": None, "error": "bad"}]}
    corpus = run(job, PERPLEXITY | {"max_perplexity": 1}, batches)
    assert reasons(corpus)[-3:] == [[], ["empty"], []]
    assert "does not judge 1 of the documents, as their language has no model: de 1" in corpus.warnings[0]
    assert not run(job, PERPLEXITY | {"languages": ["en"]}, batches).warnings
    without_any = run(job, PERPLEXITY | {"min_reference_words": 10**9}, batches)
    assert without_any.facts["models"] == [] and reasons(without_any)[:41] == [[]] * 41


@pytest.mark.parametrize(
    "change",
    [
        {"min_quality_score": 0.9, "max_perplexity": 50, "perplexity_buckets": ["tail"]},
        {"pareto_alpha": 9, "pareto_seed": 3, "head_percentile": 10},
        {"min_words": 100, "redact": ["email"], "min_line_words": 3},
    ],
)
def test_moving_a_cut_trains_and_scores_nothing(job, change):
    before = reasons(run(job, BOTH))
    assert reasons(run(job, BOTH | change)) != before
    assert not job.tasks_run.keys() & {"Training", "Scoring"}


def test_results_do_not_depend_on_shards_workers_or_folder(job, tmp_path, monkeypatch):
    settings = BOTH | {"training_words": 3000}
    one = run(job, settings)
    monkeypatch.setattr(workers, "WORTH_A_POOL", 0)
    with workers.start_job(DataFolder.at(tmp_path / "other"), workers=2) as other_job:
        other = run(other_job, settings, shard_rows=17)
        for step in ("classifier", "pareto", "perplexity", "buckets"):
            assert signal(one, step) == signal(other, step)
    assert [model["words"] for model in one.facts["models"]] == pytest.approx([6000, 3000], rel=0.02)
    assert signal(run(job, settings | {"training_seed": 1}), "perplexity") != signal(one, "perplexity")


def test_a_later_snapshot_changes_no_model_and_no_earlier_verdict(job, monkeypatch):
    monkeypatch.setattr(panels, "ENOUGH_DOCUMENTS", 100)
    batches = {"wiki": BOOKS, "web/2024": WEB}
    before = run(job, BOTH, batches)
    after = run(job, BOTH, batches | {"web/2025": [*STORIES[50:], GERMAN]})
    assert job.tasks_run == {"Measuring": 1, "Scoring": 1, "Ranking scores": 2, "Applying rules": 1}
    assert reasons(after, "web/2024") == reasons(before, "web/2024")


def test_a_tiny_first_snapshot_does_not_set_the_standard_alone(job):
    corpus = run(job, BOTH, {"wiki": BOOKS, "web/2024": WEB[:3], "web/2025": WEB[3:]})
    assert corpus.facts["models"][0]["documents"] == 140
    assert Counter(signal(corpus, "buckets"))["head"] == 30


def test_a_source_can_have_its_own_model_or_none(job):
    own = {"talk": {"quality_sources": ["forum"]}, "forum": {"min_quality_score": None}}
    batches = {"wiki": BOOKS, "web": WEB, "forum": TALK[100:], "talk": WEB, "code": TALK[:5]}
    corpus = run(job, QUALITY | {"per_source": own}, batches)
    assert sorted(model["judges"] for model in corpus.facts["models"]) == [["talk"], ["web"]]
    assert signal(corpus, "classifier", "talk")[0] < 0.3 < signal(corpus, "classifier")[0]
    assert {"held_out_auc/quality_score/talk", "held_out_auc/quality_score/web"} < model_figures(corpus).keys()


@pytest.mark.parametrize(
    ("good", "bad", "settings"), [(1, 0, {}), (True, False, {}), ("hq", "cc", {"quality_label": "hq"})]
)
def test_labelled_examples_train_the_same_classifier_in_the_stage_and_the_api(job, tmp_path, good, bad, settings):
    rows = [{"text": text, "label": good} for text in BOOKS] + [{"text": t, "label": bad} for t in TALK[100:]]
    examples = str(write_jsonl(tmp_path / "examples.jsonl", rows))
    settings = settings | {"quality_examples": examples, "min_quality_score": 0.5}
    corpus = run(job, settings, {"web": WEB})
    assert reasons(corpus) == [[]] * 10 + [["min_quality_score"]] * 90
    assert RuleFilter(settings).signals(WEB)["quality_score"].tolist() == signal(corpus, "classifier")


def test_the_sample_of_examples_does_not_depend_on_how_they_are_split_into_files(tmp_path):
    rows = [{"text": text, "about": {"good": text in BOOKS}} for text in BOOKS + TALK]
    write_jsonl(tmp_path / "one" / "all.jsonl", rows)
    for part in range(3):
        write_jsonl(tmp_path / "three" / f"{part}.jsonl", rows[part::3])
    settings = {"min_quality_score": 0.5, "quality_label_field": "about.good", "training_words": 2000}
    one, three = (
        RuleFilter(settings | {"quality_examples": str(tmp_path / name)}).signals(WEB)["quality_score"]
        for name in ("one", "three")
    )
    assert one.tolist() == three.tolist()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, 2], "labels 0, 1, 2.*quality_label"),
        ([1, 1], "good and other"),
        ([1, None], "record 2 .*no label"),
    ],
)
def test_unclear_labels_are_refused(tmp_path, labels, message):
    examples = write_jsonl(tmp_path / "examples.jsonl", [{"text": ENGLISH, "label": n} for n in labels])
    with pytest.raises(CorpusError, match=message):
        RuleFilter({"quality_examples": str(examples), "min_quality_score": 0.5})


def test_an_own_fasttext_model_is_the_same_signal(job, tmp_path):
    (path := tmp_path / "model.bin").write_bytes(tiny_fasttext_bin())
    settings = {"quality_model": str(path), "quality_label": "hq", "min_quality_score": 0.6}
    expected = [[], ["min_quality_score"]]
    assert reasons(run(job, settings, {"web": ["good", "bad"]})) == expected
    assert RuleFilter(settings).reasons_of_all(["good", "bad"]) == expected
    assert reasons(run(job, settings | {"quality_label": "cc"}, {"web": ["good", "bad"]})) == expected[::-1]


def test_a_trained_arpa_file_serves_as_an_own_kenlm_model(job):
    pytest.importorskip("kenlm")
    trained = run(job, PERPLEXITY, {"wiki": BOOKS, "web": [plain := "the old mill was already gone"]})
    arpa = str(job.folder.root / trained.facts["models"][0]["file"])
    settings = {"perplexity_models": {"en": arpa, "de": None}, "max_perplexity": 1}
    own = run(job, settings, {"web": [plain]})
    assert signal(own, "perplexity") == pytest.approx(signal(trained, "perplexity"), rel=1e-3)
    assert RuleFilter(settings).reasons_of_all([plain, GERMAN]) == [["max_perplexity"], []]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pareto_alpha": 9}, r"filter.quality_sources=\[wikipedia\]"),
        ({"max_perplexity": 9}, r"filter.perplexity_sources=\[wikipedia\]"),
        (QUALITY | {"quality_sources": ["wikki"]}, "quality_sources names wikki.*Did you mean wiki"),
        (PERPLEXITY | {"perplexity_sources": ["x"]}, "perplexity_sources names x.*x=PATH"),
        (QUALITY | {"quality_examples": "x.jsonl"}, "all but one"),
        ({"quality_model": "x.bin", "pareto_alpha": 9}, "needs filter.quality_label"),
        (PERPLEXITY | {"head_percentile": 70}, "must not be above"),
        (PERPLEXITY | {"perplexity_tokenizers": {"en": "x"}}, "needs filter.perplexity_models.en"),
        ({"perplexity_models": {"english": "x"}}, "Did you mean en"),
    ],
)
def test_mistakes_are_refused_before_any_text_is_read(job, settings, message):
    with pytest.raises(CorpusError, match=message):
        run(job, settings)
    assert not job.tasks_run


def test_a_model_that_judges_nothing_is_reported(job):
    assert "no source is judged" in run(job, {"quality_sources": ["wiki"]}).warnings[0]
    assert "no source is judged" in run(job, PERPLEXITY, {"wiki": BOOKS}).warnings[0]


def test_a_sample_too_large_for_the_memory_is_refused_rather_than_shrunk(job):
    job.memory = 100_000
    with pytest.raises(CorpusError, match=r"--memory or lower filter.training_words"):
        run(job, PERPLEXITY)


@pytest.mark.parametrize("settings", [QUALITY, PERPLEXITY, {"pareto_alpha": 9}])
def test_the_api_refuses_what_needs_a_corpus(settings):
    with pytest.raises(CorpusError, match="needs a corpus"):
        RuleFilter(settings)


def test_the_report_has_a_row_and_a_histogram_for_each_model(job):
    def elements(corpus):
        return list(trained_models(SimpleNamespace(results=SimpleNamespace(stages={"filter": corpus}))))

    table, *charts = elements(run(job, BOTH))
    assert [(row[0], row[5]) for row in table.rows] == [("quality_score", 100), ("perplexity/en", 100)]
    assert [chart.svg.count("stroke-dasharray") for chart in charts] == [1, 2]
    assert elements(run(job, {})) == []


def test_the_report_and_the_stage_import_no_kernel():
    modules = "corpus_assets.report.models, corpus_assets.filtering.stage"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'numba' not in sys.modules"], check=True)


def test_learned_rules_are_explained_like_any_other_and_gc_keeps_the_models(folder, tmp_path):
    web = write_jsonl(tmp_path / "web.jsonl", pages(120))
    wiki = write_jsonl(tmp_path / "wiki.jsonl", BOOKS)
    settings = [
        "quality_sources=[wiki]",
        "perplexity_sources=[wiki]",
        "pareto_alpha=1",
        "min_reference_words=9",
    ]
    options = [part for setting in settings for part in ("--set", f"filter.{setting}")]
    cli(folder, "run", f"web={web}", f"wiki={wiki}", "--recipe", "ccnet", *options)
    (tail,) = sql(folder, "SELECT doc_key FROM signals WHERE perplexity_bucket = 'tail' LIMIT 1")
    assert "one of [head, middle]" in cli(folder, "explain", tail["doc_key"]).stdout
    assert "tail" in cli(folder, "rejects", "perplexity_buckets").stdout
    cli(folder, "report", tmp_path / "report.html")
    assert "pareto_alpha" in (tmp_path / "report.html").read_text()
    cli(folder, "gc")
    kept = Counter(file.suffix for file in (folder.cache / "models").iterdir())
    assert kept == {".arrow": 2, ".json": 2, ".arpa": 1}


def test_the_classifier_tells_wikipedia_from_web_pages(folder, real_data):
    sources = f"wikipedia={real_data}/sources/wikipedia.jsonl.gz", f"pages={real_data}/pages"
    cli(folder, "run", *sources, "--recipe", "gpt3", "--set", "filter.quality_sources=[wikipedia]")
    (record,) = (folder.cache / "models").glob("*.json")
    assert json.loads(record.read_text())["held_out_auc"] > 0.95
