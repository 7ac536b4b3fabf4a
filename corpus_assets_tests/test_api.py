import pytest

from corpus_assets import CorpusCleaner, CorpusError, MinHashDeduplicator, RuleFilter
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets_tests.commands import pages, run_without_dagster, sql, write_jsonl
from corpus_assets_tests.reference.terms import jaccard, shingles

PAGES = [page for page in pages(400) if page["kind"] != "languages"]
TEXTS = [page["text"] for page in PAGES]


def test_the_cleaner_filters_deduplicates_and_mixes():
    tags = ["news" if number % 4 == 0 else "web" for number in range(len(TEXTS))]
    result = CorpusCleaner(mix_total=100, mix_temperature=1000).clean(TEXTS, source_tags=tags)
    kinds = [page["kind"] for page in PAGES]
    clean, copies = kinds.count("clean"), kinds.count("exact copy") + kinds.count("near copy")
    assert result.funnel == {
        "raw": len(TEXTS),
        "filtered": clean + copies,
        "deduplicated": clean,
        "mixed": 100,
    }
    assert result.counts == {"news": 50, "web": 50} and {kinds[TEXTS.index(text)] for text in result.mix} == {"clean"}
    assert {kinds[cluster[0]] for cluster in result.clusters} == {"clean"}
    assert sum(len(cluster) - 1 for cluster in result.clusters) == copies


def test_the_api_and_the_assets_keep_the_same_documents(folder, tmp_path):
    run_without_dagster(folder, {"web/1": write_jsonl(tmp_path / "in.jsonl", TEXTS)}, {"filter": {"redact": []}})
    assert sorted(CorpusCleaner().clean(TEXTS).mix) == sorted(row["text"] for row in sql(folder, "FROM mixed"))


def test_nothing_cleans_to_nothing():
    assert CorpusCleaner().clean([]).mix == []


@pytest.mark.parametrize(
    ("docs", "tags", "message"),
    [("text", None, "single string"), ([None], None, "NoneType"), (["a"], [], "1 documents and 0")],
)
def test_what_is_not_a_list_of_documents_is_refused(docs, tags, message):
    with pytest.raises(CorpusError, match=message):
        CorpusCleaner().clean(docs, tags)


def test_on_a_real_crawl_every_removal_is_right_and_hardly_any_is_missed(real_data):
    from scipy.sparse import csr_array

    from corpus_assets.ingest.reading import read_documents

    tables = read_documents(str(real_data / "site-crawl" / "part-0.warc.wet.gz"))
    texts = list(dict.fromkeys(text for table in tables for text in table["text"].to_pylist()))
    sets, numbers = [shingles(text) for text in texts], {}
    cells = [
        (row, numbers.setdefault(shingle, len(numbers))) for row, of_text in enumerate(sets) for shingle in of_text
    ]
    matrix = csr_array(([1] * len(cells), tuple(zip(*cells, strict=True))), shape=(len(texts), len(numbers)))
    shared, sizes = (matrix @ matrix.T).toarray(), matrix.sum(axis=1)
    matches = shared / (sizes[:, None] + sizes - shared).clip(1) >= 0.8
    survivors = []
    for index in range(len(texts)):
        survivors += [index] * (not matches[index, survivors].any())

    _, kept, clusters = MinHashDeduplicator().deduplicate(texts)
    assert all(jaccard(sets[survivor], sets[other]) >= 0.8 for survivor, *others in clusters for other in others)
    should_go = set(range(len(texts))) - set(survivors)
    print(f"{len(should_go - set(kept))} of {len(should_go)} removed")
    assert len(should_go) > 500 and len(should_go - set(kept)) >= 0.995 * len(should_go)


def test_rules_may_be_a_preset_a_recipe_or_a_filter():
    expected = RuleFilter(load_recipe("fineweb").filter.for_source("web")).reasons_of_all(TEXTS)
    assert expected != RuleFilter().reasons_of_all(TEXTS)
    for rules in ("fineweb", load_recipe("fineweb"), RuleFilter("fineweb")):
        assert CorpusCleaner(rules).clean(TEXTS).reasons == expected
    with pytest.raises(CorpusError, match="not list"):
        RuleFilter(["min_words"])


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("corpus_assets.text.buffers.MAX_CHARACTERS", 5)
    with pytest.raises(CorpusError, match="Document 1 has more than the limit of 5"):
        CorpusCleaner().clean(["short", "longer"])
