import random
import tracemalloc
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.dedup.stage import deduplicate_corpus
from corpus_assets.ingest.reading import read_records
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.store import workers
from corpus_assets.store.database import query, scan
from corpus_assets.store.workers import start_job
from corpus_assets_tests.corpora import ledger_of, passed_of, words
from corpus_assets_tests.reference import passages as reference

KEEP_ALL = load_recipe("keep-all")
EVERY_RULE = {"lines": True, "sentence_span": 2, "substring_length": 6}


def said(count, seed):
    return " ".join(words(count, seed))


PASSAGE = said(60, "passage")


def dedup(job, batches, shard_rows=1000, rules=None, **changes):
    batches = batches if isinstance(batches, dict) else {"web": batches}
    recipe = KEEP_ALL.overlaid({"dedup": changes, "filter": rules or {}})
    return deduplicate_corpus(job, passed_of(job, batches, shard_rows), recipe)


def texts_of(corpus):
    """None for a document that was dropped."""
    return [None if row["fate"] else row["text"] for row in ledger_of(corpus)]


def cuts_of(corpus):
    """(document, start, end, kept document, kept start, rule), with documents numbered in corpus order."""
    number = {(row["shard"], row["row"]): at for at, row in enumerate(ledger_of(corpus))}
    rows = query(f"FROM {scan(corpus.files['cuts'])}").to_pylist() if corpus.files["cuts"] else []
    return [
        (number[shard, row], start, end, number.get((kept_shard, kept_row)), kept_start, rule)
        for shard, row, rule, start, end, kept_shard, kept_row, kept_start in map(dict.values, rows)
    ]


def assert_as_defined(corpus, documents, splits, keep_first=True):
    """`splits` has the reference's way to make units, and the width, for each rule that is on."""
    ledger, cuts = ledger_of(corpus), cuts_of(corpus)
    ranges = [[] for _ in documents]
    for document, start, end, *_ in cuts:
        ranges[document].append((start, end))
    for row, text, own in zip(ledger, documents, ranges, strict=True):
        assert row["text"] == reference.without(text, own)
        assert row["bytes"] == len(row["text"].encode())

    def kept(holder, start, end):
        is_whole = not ledger[holder]["fate"] and not any(a < end and start < b for a, b in ranges[holder])
        return (holder, start) if keep_first and is_whole else (None, None)

    def trimmed(document, start, end, *rest):
        text = documents[document][start:end]
        return document, end - len(text.lstrip()), start + len(text.rstrip()), *rest

    expected = [
        (document, start, end, *kept(*copy), rule)
        for rule, (split, width) in splits.items()
        for document, start, end, copy in reference.cuts(documents, split, width, keep_first)
    ]
    assert sorted((trimmed(*cut) for cut in cuts), key=str) == sorted(expected, key=str)


def corpora(*pieces):
    document = st.lists(st.sampled_from(pieces), max_size=40).map("".join)
    return st.lists(document, min_size=1, max_size=6)


@settings(max_examples=30)
@given(
    corpora("ab ", "AB, ", "é ", "É\n", "漢", "😀", "ab "),
    st.integers(2, 7),
    st.booleans(),
    st.integers(2, 6),
)
def test_substrings_equal_brute_force(job, documents, length, keep_first, shard_rows):
    corpus = dedup(job, documents, shard_rows, substring_length=length, keep_first_copy=keep_first)
    assert_as_defined(corpus, documents, {"substring_length": (reference.term_units, length)}, keep_first)


@settings(max_examples=25)
@given(
    corpora("One. ", "ONE.\n", "Über 12!\r\n", "über 34!\n\n", "漢字。", "\u00a0 ", "two\n"),
    st.integers(1, 3),
    st.sampled_from(["c4", "ccnet"]),
    st.booleans(),
)
def test_all_rules_together_equal_brute_force(job, documents, span, keys, keep_first):
    changes = EVERY_RULE | {"sentence_span": span, "line_keys": keys, "keep_first_copy": keep_first}
    splits = {
        "lines": (partial(reference.line_units, digits_as_zero=keys == "ccnet"), 1),
        "sentence_span": (reference.sentence_units, span),
        "substring_length": (reference.term_units, 6),
    }
    assert_as_defined(dedup(job, documents, **changes), documents, splits, keep_first)


@pytest.mark.parametrize("length", [13, 50, 201])
def test_no_repeat_escapes_the_sample_whatever_its_length(job, length):
    draw, source = random.Random(length), words(2000, "source")
    starts = [draw.randrange(1700) for _ in range(60)]
    documents = [" ".join(source[at : at + length + draw.randint(-1, 2)]) for at in starts]
    documents.insert(20, " ".join(source))
    corpus = dedup(job, documents, substring_length=length)
    assert len(cuts_of(corpus)) > 20
    assert_as_defined(corpus, documents, {"substring_length": (reference.term_units, length)})


@pytest.mark.parametrize("name", ["site-crawl", "wet"])
def test_real_pages_equal_brute_force(job, real_data, name):
    records = zip(range(120), read_records(str(real_data / name)), strict=False)
    documents = [record.fields["text"][:20_000] for _, record in records]
    corpus = dedup(job, documents, 50, lines=True, substring_length=50)
    assert {cut[-1] for cut in cuts_of(corpus)} == {"lines", "substring_length"}
    splits = {"lines": (reference.line_units, 1), "substring_length": (reference.term_units, 50)}
    assert_as_defined(corpus, documents, splits)


@pytest.mark.parametrize("keep_first", [True, False])
def test_copies_byte_for_byte_and_in_other_forms_count_alike(job, keep_first):
    forms = [PASSAGE, PASSAGE.upper(), PASSAGE, PASSAGE.replace(" ", ", "), PASSAGE.upper(), PASSAGE]
    documents = [f"{said(n % 3, n)} {form} {said(n % 2, -n)}".strip() for n, form in enumerate(forms, 6)]
    corpus = dedup(job, documents, 4, substring_length=12, keep_first_copy=keep_first)
    assert_as_defined(corpus, documents, {"substring_length": (reference.term_units, 12)}, keep_first)
    assert corpus.facts["passages"]["most_repeated"] == [
        {"rule": "substring_length", "copies": 6, "text": PASSAGE[:300]}
    ]


def test_repeats_that_differ_only_in_the_middle_stay_apart(job):
    documents = [f"openingword {middle} closingword" for middle in ("aa", "bb", "aa", "cc", "bb") * 2]
    corpus = dedup(job, documents, substring_length=3)
    assert_as_defined(corpus, documents, {"substring_length": (reference.term_units, 3)})


@pytest.mark.parametrize("keys", ["c4", "ccnet"])
def test_lines_match_even_where_lower_case_has_another_size(job, keys):
    pairs = ["İi", "\u212ak", "Ⱥⱥ", "ẞß", "Σς", "𐐀𐐨", "٣7", "@`", "[{", "/:", "\0\1"]
    documents = [
        "\n".join(f"{'x' * before}{pair[side] * 9}É’"[: before + size] for pair in pairs for before in (0, 15, 63))
        for size in (1, 10, 11)
        for side in (0, 1)
    ]
    units = partial(reference.line_units, digits_as_zero=keys == "ccnet")
    assert_as_defined(dedup(job, documents, lines=True, line_keys=keys), documents, {"lines": (units, 1)})


def test_long_unique_paragraphs_are_unchanged(job):
    document = "\n\n".join(said(300, paragraph) for paragraph in range(8))
    corpus = dedup(job, [document], **EVERY_RULE)
    assert texts_of(corpus) == [document]
    assert (corpus.shards[0].layers, cuts_of(corpus)) == ((), [])


def test_exactly_the_passage_goes_after_accented_letters(job):
    corpus = dedup(job, [PASSAGE, f"{'é' * 50} {PASSAGE}. Fin"], substring_length=50)
    assert texts_of(corpus) == [PASSAGE, f"{'é' * 50} . Fin"]
    assert cuts_of(corpus) == [(1, 51, 51 + len(PASSAGE), 0, 0, "substring_length")]


def test_no_cut_leaves_its_document(job):
    documents = [f"{PASSAGE} one", f"two {PASSAGE}", f"{PASSAGE} three"]
    assert texts_of(dedup(job, documents, substring_length=50)) == [documents[0], "two ", " three"]


@pytest.mark.parametrize(("keep_first", "copies"), [(True, 1), (False, 0)])
def test_one_copy_of_a_passage_is_left_unless_all_should_go(job, keep_first, copies):
    documents = [f"{said(9, n)} {PASSAGE} {said(9, -n)}" for n in (1, 2, 3)]
    corpus = dedup(job, documents, substring_length=50, keep_first_copy=keep_first)
    assert "".join(texts_of(corpus)).count(PASSAGE) == copies
    assert corpus.facts["passages"] == {
        "bytes": (3 - copies) * len(PASSAGE),
        "documents_cut": 3 - copies,
        "documents_dropped": 0,
        "cuts": [
            {
                "rule": "substring_length",
                "source": "web",
                "cuts": 3 - copies,
                "bytes": (3 - copies) * len(PASSAGE),
            }
        ],
        "most_repeated": [{"rule": "substring_length", "copies": 3, "text": PASSAGE[:300]}],
    }


@pytest.mark.parametrize("batches", [{}, {"web": []}, {"web": [""]}, {"web": [said(85, "1 KB")]}])
def test_tiny_and_empty_corpora_run(job, batches):
    corpus = dedup(job, batches, **EVERY_RULE)
    assert [text for shard in corpus.shards for text in shard.texts().to_pylist()] == batches.get("web", [])
    assert corpus.facts["passages"]["bytes"] == 0


def test_a_document_of_lines_seen_earlier_is_dropped_with_a_reason(job):
    corpus = dedup(job, ["Home\nAbout us\nNews", "about us\n\n HOME", "News\nFresh news here"], lines=True)
    decisions = [(row["fate"], row["reasons"], row["twin"], row["words"]) for row in ledger_of(corpus)]
    assert decisions == [(None, [], None, 4), ("duplicate", ["lines"], None, 0), (None, [], None, 3)]
    assert {tally.fate: tally.size.documents for tally in corpus.tallies} == {None: 2, "duplicate": 1}


@pytest.mark.parametrize(("key", "left"), [("min_words", 4), ("min_sentences", 2), ("min_characters", 20)])
def test_minimum_lengths_hold_again_after_cuts(job, key, left):
    documents = ["Menu", "Menu\nOne two. Three föur.", "One two. Three föur.\n" + "It goes on. " * 5]
    assert ledger_of(dedup(job, documents, rules={key: left}, lines=True))[1]["fate"] is None
    corpus = dedup(job, documents, rules={key: left + 1}, lines=True)
    assert [row["reasons"] for row in ledger_of(corpus)] == [[], ["lines", key], []]
    assert [cut[3] for cut in cuts_of(corpus)] == [0, None]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a\nSeen.\nb", "a\nb"),
        ("Seen.\r\n\r\na\r\nSeen.", "a"),
        ("a\nSeen.\nSeen.\n\nb\n", "a\n\nb\n"),
        ("a\n\nSeen.\n\nSeen.\nb", "a\n\nb"),
        ("a\n    Seen.\n  b", "a\n  b"),
        ("Yes. Seen.\nSeen.\nSeen. No.", "Yes. No."),
        ("Yes. Seen.\nNo.", "Yes.\nNo."),
    ],
)
def test_one_gap_is_left_where_lines_and_sentences_were(job, text, left):
    assert texts_of(dedup(job, ["Seen.", text], lines=True, sentence_span=1))[1] == left


@pytest.mark.parametrize(
    ("changes", "keepers"),
    [
        ({}, ["a/1"]),
        ({"scope": "source"}, ["a/1", "b/1"]),
        ({"scope": "snapshot"}, ["a/1", "a/2"]),
        ({"prefer": ["b"]}, ["b/1"]),
        ({"newest_first": True}, ["a/2"]),
    ],
)
def test_order_and_scope_decide_who_keeps_a_passage(job, changes, keepers):
    batches = {name: [f"{name} {said(1, name)}\n{PASSAGE}"] for name in ("a/1", "b/1", "a/2")}
    for rule in ({"lines": True}, {"substring_length": 50}):
        texts = texts_of(dedup(job, batches, **rule, **changes))
        assert [text[:3] for text in texts if PASSAGE in text] == keepers


def test_a_source_that_is_left_alone_takes_no_part(job):
    corpus = dedup(job, {"code": ["x\nx"], "web": ["x\ny", "x\nz"]}, lines=True)
    assert texts_of(corpus) == ["x\nx", "x\ny", "z"]


def test_lee_cuts_only_what_repeats_among_survivors(job):
    page = said(400, "page")
    documents = [f"{page} {PASSAGE}", f"{page} {PASSAGE} end", f"{said(99, 'own')} {PASSAGE}"]
    corpus = deduplicate_corpus(job, passed_of(job, {"web": documents}), load_recipe("lee"))
    assert texts_of(corpus) == [documents[0], None, f"{said(99, 'own')} "]
    assert corpus.facts["passages"]["most_repeated"][0]["copies"] == 2


def test_experiments_that_cut_alike_share_their_text(job):
    documents = [PASSAGE, f"Own words {PASSAGE}"]
    first, second = (dedup(job, documents, rules={"min_words": n}, substring_length=n) for n in (2, 50))
    assert first.shards[0].layers == second.shards[0].layers != ()
    assert [texts_of(corpus)[1] for corpus in (first, second)] == ["Own words ", None]


def test_output_is_the_same_at_any_workers_memory_and_shard_size(job, folder, monkeypatch):
    draw = random.Random(0)
    lines = [f"{said(draw.randint(2, 9), n)}." for n in range(900)]
    documents = ["\n".join(draw.choices(lines[: 3 * n + 1], k=5)) for n in range(300)]

    def outcome(job, shard_rows):
        corpus = dedup(job, documents, shard_rows, **EVERY_RULE)
        return texts_of(corpus), cuts_of(corpus), corpus.facts

    expected = outcome(job, 1000)
    monkeypatch.setattr(workers, "WORTH_A_POOL", 0)
    with start_job(folder, workers=2) as small:
        monkeypatch.setattr(workers.Job, "splits", lambda *_: 3)
        monkeypatch.setattr("corpus_assets.dedup.passages.parts._LARGEST_PART", 9000)
        assert outcome(small, 110) == expected


def test_61_036_copies_of_a_passage_fit_in_little_memory(job):
    passage = " ".join(f"w{n}" for n in range(61))
    corpus = passed_of(job, {"web": [f"own{n} {passage}" for n in range(61_036)]}, 20_000)
    dedup(job, [PASSAGE, PASSAGE], substring_length=50)  # so that compiling is not measured
    job.memory = 64 * 2**20
    tracemalloc.start()
    corpus = deduplicate_corpus(job, corpus, KEEP_ALL.overlaid({"dedup": {"substring_length": 50}}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < job.budget
    assert corpus.facts["passages"]["most_repeated"] == [
        {"rule": "substring_length", "copies": 61_036, "text": passage}
    ]
    assert corpus.facts["passages"]["bytes"] == 61_035 * len(passage)


def test_cuts_are_stored_in_files_of_bounded_size_whatever_the_parts(job, monkeypatch):
    documents = [f"own {n}\n" + "a\n" * 30 for n in range(10)]
    monkeypatch.setattr("corpus_assets.dedup.passages.record._CUTS_IN_A_FILE", 100)
    files = dedup(job, documents, lines=True).files["cuts"]
    assert [len(query(f"FROM {scan(file)}")) for file in files] == [100, 100, 99]
    monkeypatch.setattr("corpus_assets.dedup.passages.parts._LARGEST_PART", 150)
    assert dedup(job, documents, lines=True).files["cuts"] == files


def test_dense_windows_that_all_differ_fit_in_little_memory(job):
    draw = random.Random(0)
    documents = ["\n".join(draw.choices("abcdefghijklmnop", k=5000)) for _ in range(300)]
    corpus = passed_of(job, {"web": documents})
    dedup(job, ["a", "a"], sentence_span=1)  # so that compiling is not measured
    job.memory = 64 * 2**20
    tracemalloc.start()
    corpus = deduplicate_corpus(job, corpus, KEEP_ALL.overlaid({"dedup": {"sentence_span": 20}}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < job.budget
    assert texts_of(corpus) == documents


def test_one_term_a_million_times_leaves_one(job):
    assert texts_of(dedup(job, ["a " * 10**6], substring_length=50)) == ["a  "]


def test_a_pattern_that_defeats_rolling_hashes_is_no_repeat(job):
    documents = [" ".join(pair[n.bit_count() % 2] for n in range(4096)) for pair in ("ab", "ba")]
    assert texts_of(dedup(job, documents, substring_length=4096)) == documents
