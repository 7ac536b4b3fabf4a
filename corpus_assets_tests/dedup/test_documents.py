import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets import MinHashDeduplicator
from corpus_assets.dedup import verification
from corpus_assets.dedup.documents import remove_duplicates
from corpus_assets.recipes.dedup import DedupRecipe
from corpus_assets_tests.corpora import ledger_of, passed_of, words
from corpus_assets_tests.reference import dedup as reference
from corpus_assets_tests.reference.terms import jaccard, shingles

PAGE = words(200, "page")
A, B = " ".join(PAGE), " ".join(words(200, "other"))
NEAR_A = " ".join([*PAGE[:-3], "the", "end"])


def kept(documents, **options):
    return MinHashDeduplicator(**options).deduplicate(documents)[0]


def dedup(job, batches, shard_rows=1000, **changes):
    corpus = passed_of(job, batches, shard_rows)
    blocks, _, facts = remove_duplicates(job, corpus, DedupRecipe(**changes))
    return ledger_of(corpus.decided("deduplicated", blocks)), facts


def twins(job, batches, **changes):
    return {row["id"]: row["twin"] for row in dedup(job, batches, **changes)[0] if row["fate"]}


def drifting(seed, count):
    """Copies of copies, each with a few words changed, so that similarity is not transitive."""
    draw, pages = random.Random(seed), [words(120, (seed, 0)), words(60, (seed, 1)), ["short"]]
    while len(pages) < count:
        page = list(draw.choice(pages))
        for _ in range(draw.randrange(3)):
            page[draw.randrange(len(page))] = f"x{draw.randrange(10**6)}"
        pages.append(page)
    draw.shuffle(pages)
    return [" ".join(page) for page in pages]


@pytest.fixture
def exact_checks(monkeypatch):
    """Lowers each document's effort to a few checks, so that a quadratic search could not finish."""
    monkeypatch.setattr(verification, "EFFORT", 400)


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        (["cat", "dog", "cat"], ["cat", "dog"]),
        (["", "one two", "three four"], ["", "one two", "three four"]),
        ([A, A, B, A], [A, B]),
        ([A, NEAR_A, B], [A, B]),
        (["Cat", "cat"], ["Cat", "cat"]),
        ([], []),
    ],
)
def test_small_cases(documents, expected):
    assert kept(documents) == expected


def test_each_cluster_holds_exact_and_near_copies_and_keeps_its_first():
    result = MinHashDeduplicator(64, 16, 4, 5).deduplicate([B, A, NEAR_A, "cat", A, NEAR_A, B], threshold=0.8)
    assert result == ([B, A, "cat"], [0, 1, 3], [[0, 6], [1, 2, 4, 5]])


def test_a_second_call_knows_nothing_of_the_first():
    deduplicator = MinHashDeduplicator()
    deduplicator.deduplicate([A, B])
    assert deduplicator.deduplicate([NEAR_A])[0] == [NEAR_A]


def test_long_books_and_pages_of_one_template_are_all_kept():
    books = [" ".join(random.Random(seed).choices(PAGE, k=100_000)) for seed in range(2)]
    pages = [" ".join(PAGE + words(100, seed)) for seed in range(200)]
    assert kept(books + pages) == books + pages


def test_no_pair_at_one_half_is_removed():
    documents = [" ".join(words(44, seed) + words(20, (seed, side))) for seed in range(1000) for side in "ab"]
    assert kept(documents) == documents


@pytest.mark.parametrize("linkage", ["kept", "transitive"])
def test_a_giant_cluster_keeps_its_first(linkage):
    page = " ".join(PAGE[:60])
    variants = [f"{page} v{number}" for number in range(100_000)]
    assert kept(variants, linkage=linkage) == variants[:1]


@pytest.mark.parametrize("linkage", ["kept", "transitive"])
def test_duplicates_in_a_large_template_family_are_found_with_little_effort(job, exact_checks, linkage):
    bodies = [words(30, seed) for seed in range(3000)]
    family = [" ".join(PAGE + body) for body in bodies]  # any two are at 0.77
    copies = [" ".join(PAGE + body[:6] + words(24, body)) for body in bodies[::10]]  # 0.81 to its original
    ledger, facts = dedup(job, {"web": family + copies}, linkage=linkage)
    assert [row["twin"] for row in ledger] == [None] * 3000 + [f"web-{n}" for n in range(0, 3000, 10)]
    assert facts["searches_cut_short"] == 0


def test_a_family_with_no_rare_shingles_reports_its_cut_searches_and_still_finds_close_copies(job, exact_checks):
    draw = random.Random(0)
    family = [
        " ".join(PAGE + [word for slot in range(8) for word in words(8, (slot, draw.randrange(6)))])
        for _ in range(1500)
    ]
    ledger, facts = dedup(job, {"web": family + [f"{page} more" for page in family[:100]]}, threshold=0.9)
    assert facts["searches_cut_short"] > 0
    assert sum(row["fate"] == "duplicate" for row in ledger[1500:]) >= 97


@settings(max_examples=20)
@given(st.integers(), st.integers(3, 80))
def test_clusters_equal_brute_force(seed, count):
    documents = drifting(seed, count)
    # With a band for each slot, no pair is left to chance.
    by_survivor = MinHashDeduplicator(bands=64).deduplicate(documents)[2]
    transitive = MinHashDeduplicator(bands=64, linkage="transitive").deduplicate(documents)[2]
    expected = {index: twin for index, twin in enumerate(reference.twins(documents, 0.8)) if twin is not None}
    assert {index: cluster[0] for cluster in by_survivor for index in cluster[1:]} == expected
    assert transitive == reference.components(documents, 0.8)


@pytest.mark.parametrize(("shard_rows", "memory"), [(1000, 2**30), (17, 2**19)])
def test_the_ledger_equals_brute_force_however_the_work_is_split(job, shard_rows, memory):
    documents, job.memory = drifting(1, 300), memory
    ledger, facts = dedup(job, {"web": documents}, shard_rows)
    expected = reference.twins(documents, 0.8)
    assert [row["twin"] for row in ledger] == [None if twin is None else f"web-{twin}" for twin in expected]
    for row, twin in zip(ledger, expected, strict=True):
        if twin is not None:
            same = row["text"] == documents[twin]
            assert row["similarity"] == (1 if same else jaccard(shingles(row["text"]), shingles(documents[twin])))
            assert (row["fate"], row["reasons"]) == ("duplicate", ["exact" if same else "threshold"])
    assert sum((size - 1) * count for size, count in facts["cluster_sizes"]) == 300 - expected.count(None)


def test_transitive_twins_are_verified_neighbours_that_lead_to_the_survivor(job):
    documents = drifting(2, 200)
    ledger = {row["id"]: row for row in dedup(job, {"web": documents}, 50, linkage="transitive")[0]}
    for survivor, *others in reference.components(documents, 0.8):
        for other in others:
            row = ledger[f"web-{other}"]
            for _ in others:
                if twin := ledger.get(row["twin"]):
                    assert twin["text"] == row["text"] or jaccard(shingles(twin["text"]), shingles(row["text"])) >= 0.8
                    row = twin
            assert (row["id"], row["fate"]) == (f"web-{survivor}", None)


@pytest.mark.parametrize("copy", [A, NEAR_A], ids=["exact", "near"])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"web/1-0": "news/1-0", "web/2-0": "news/1-0"}),
        ({"scope": "source"}, {"web/2-0": "web/1-0"}),
        ({"scope": "snapshot"}, {"web/1-0": "news/1-0"}),
        ({"prefer": ["web"]}, {"news/1-0": "web/1-0", "web/2-0": "web/1-0"}),
        ({"newest_first": True}, {"news/1-0": "web/2-0", "web/1-0": "web/2-0"}),
    ],
)
def test_scope_and_order_decide_whose_copy_wins(job, copy, changes, expected):
    assert twins(job, {"news/1": [A], "web/1": [copy], "web/2": [A, B]}, **changes) == expected


def test_without_a_threshold_only_exact_copies_go(job):
    assert twins(job, {"web": [A, NEAR_A, A, A, B]}, threshold=None) == {"web-2": "web-0", "web-3": "web-0"}


def test_unrelated_documents_all_stay(job):
    assert twins(job, {"web": [A, B, "cat"]}) == {}


def test_a_new_threshold_reuses_the_signatures(job):
    for threshold in (0.8, 0.7, 0.9):
        dedup(job, {"web": [A, NEAR_A]}, threshold=threshold)
    assert job.tasks_run["Signing"] == 1
