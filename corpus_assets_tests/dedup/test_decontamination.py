import json
import random
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.dedup.decontamination import items as reading
from corpus_assets.dedup.decontamination.stage import decontaminate_corpus
from corpus_assets.dedup.stage import deduplicate_corpus
from corpus_assets.errors import CorpusError
from corpus_assets.ingest.reading import read_records
from corpus_assets.recipes.recipe import Recipe, load_recipe
from corpus_assets_tests.commands import run_without_dagster, sql, write_jsonl
from corpus_assets_tests.corpora import ledger_of, passed_of, words
from corpus_assets_tests.reference.contamination import overlaps


def said(count, seed):
    return " ".join(words(count, seed))


QUESTION = said(30, "question")
SCANS = "Matching evaluation items"


def eval_set(job, items, name="quiz.jsonl"):
    path = job.folder.root.parent / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{json.dumps(item)}\n" for item in items))
    return path


def decontaminate(job, corpus, *sets, **changes):
    corpus = passed_of(job, {"web": corpus}) if isinstance(corpus, list) else corpus
    changes["eval_sets"] = [str(eval_set(job, some) if isinstance(some, list) else some) for some in sets]
    return decontaminate_corpus(job, corpus, Recipe().overlaid({"decontaminate": changes}))


def removed(corpus):
    return [row["fate"] == "contaminated" for row in ledger_of(corpus)]


def test_with_no_set_the_corpus_passes_through(job):
    corpus = decontaminate(job, [QUESTION])
    assert removed(corpus) == [False]
    assert corpus.funnel["decontaminated"] == corpus.funnel["filtered"]


def test_a_question_is_found_wrapped_and_inside_a_paragraph(job):
    wrapped = re.sub(r"((\S+ ){5}\S+) ", "\\1\n", QUESTION)
    documents = [wrapped, f"{said(235, 1)} {QUESTION.upper().replace(' ', ', ')} {said(235, 2)}", said(99, 3)]
    corpus = decontaminate(job, documents, [{"id": 7, "q": said(30, 4)}, {"id": 8, "q": QUESTION}])
    found = "contaminated", ["eval_sets"], 1.0, "quiz.jsonl, item 8, field q"
    decisions = [(row["fate"], row["reasons"], row["similarity"], row["detail"]) for row in ledger_of(corpus)]
    assert decisions == [found, found, (None, [], None, None)]
    assert corpus.facts["eval_sets"] == [
        {"name": "quiz.jsonl", "items": 2, "found": 1, "unprotected": 0, "unprotected_ids": []}
    ]


TEXT = st.lists(st.sampled_from(["a ", "A, ", "a ", "1 ", "1\n", "漢"]), min_size=1, max_size=16).map("".join)


@settings(max_examples=30)
@given(
    st.lists(TEXT, max_size=5),
    st.lists(st.lists(TEXT, min_size=1, max_size=2), min_size=1, max_size=25),
    st.sampled_from([2, 3, 9, 13]),
)
def test_overlaps_equal_brute_force(job, documents, items, size):
    documents = [*documents, items[0][0], items[-1][-1] + "a"]
    corpus = decontaminate(job, documents, [{"texts": item} for item in items], ngram_size=size, min_overlap=0)
    assert [row["similarity"] or 0 for row in ledger_of(corpus)] == overlaps(documents, items, size)


def test_half_of_the_ngrams_is_enough_and_fewer_is_not(job):
    documents = [" ".join(QUESTION.split()[:count]) for count in (21, 20, 13, 12)]
    assert removed(decontaminate(job, documents, [{"q": QUESTION}])) == [True, False, False, False]
    assert removed(decontaminate(job, documents, [{"q": QUESTION}], min_overlap=0)) == [
        True,
        True,
        True,
        False,
    ]


def test_short_fields_match_whole_and_shorter_ones_are_reported(job):
    items = [{"q": said(8, 1)}, {"q": said(7, 2), "a": "yes"}, {"q": " ".join(map(str, range(20)))}]
    corpus = decontaminate(job, [*(f"so {item['q']} on" for item in items), said(7, 1)], items)
    assert removed(corpus) == [True, False, False, False]
    assert corpus.facts["eval_sets"][0]["unprotected_ids"] == ["quiz.jsonl:2", "quiz.jsonl:3"]
    assert "2 of 3 items" in corpus.warnings[0]


@pytest.mark.parametrize(("count", "is_template"), [(10, False), (11, True)])
def test_text_in_over_ten_items_is_a_template(job, count, is_template):
    items = [{"q": f"{said(60, 'prompt')} {said(9, n)}"} for n in range(count)]
    assert removed(decontaminate(job, [said(60, "prompt"), items[3]["q"]], items)) == [not is_template, True]


def test_fields_choose_among_nested_text_and_leave_out_urls(job):
    item = {"url": said(20, 0), "q": said(20, 1), "answers": {"text": ["no", said(20, 2)]}}
    documents = [said(20, n) for n in range(3)]
    assert removed(decontaminate(job, documents, [item])) == [False, True, True]
    assert removed(decontaminate(job, documents, [item], fields=["answers"])) == [False, False, True]


def test_each_set_is_reported_and_may_have_its_own_fields(job, tmp_path):
    (tmp_path / "b.csv").write_text(f"id,prompt\nx,{said(20, 1)}\ny,{said(20, 2)}\n")
    corpus = decontaminate(job, [said(20, 2)], [{"q": QUESTION}], tmp_path / "b.csv", fields=["q", "prompt"])
    assert ledger_of(corpus)[0]["detail"] == "b.csv, item y, field prompt"
    assert [(about["items"], about["found"]) for about in corpus.facts["eval_sets"]] == [(1, 0), (2, 1)]


@pytest.mark.parametrize(
    ("items", "fields", "message"),
    [
        ([{"q": QUESTION}], ["question"], r"no text in question \(its text fields are: q\)"),
        ([{"q": QUESTION}], ["q", "answer"], "names answer, and no evaluation set has text there"),
        ([{"q": " ", "label": 3}], None, "has no text"),
        ([], None, "quiz.jsonl"),
    ],
)
def test_a_missing_field_or_a_set_without_text_is_an_error(job, items, fields, message):
    with pytest.raises(CorpusError, match=message):
        decontaminate(job, [QUESTION], items, fields=fields)


@pytest.mark.parametrize("item", [{"q": f"{QUESTION} \ud800"}, {"id": "\udc00", "q": QUESTION}, {"\ud800": QUESTION}])
def test_half_a_character_in_an_item_is_an_error_that_names_its_record(job, item):
    with pytest.raises(CorpusError, match=r"Record 2 of the evaluation set quiz\.jsonl holds half"):
        decontaminate(job, [QUESTION], [{"q": "fine"}, item])


def test_sets_past_the_limit_are_refused(job, monkeypatch):
    monkeypatch.setattr(reading, "MOST_CHARACTERS", 100)
    with pytest.raises(CorpusError, match="more than 100 characters"):
        decontaminate(job, [QUESTION], [{"q": QUESTION}])


def test_an_empty_corpus_runs(job):
    assert decontaminate(job, [], [{"q": QUESTION}]).facts["eval_sets"][0]["found"] == 0


def test_only_new_text_or_a_changed_set_is_scanned(job):
    old, items = {"web/1": [QUESTION, QUESTION]}, [{"q": QUESTION}]
    decontaminate(job, passed_of(job, old), items)
    deduplicated = deduplicate_corpus(job, passed_of(job, old), Recipe())
    corpus = decontaminate(job, deduplicated, eval_set(job, items, "moved.jsonl"), min_overlap=0.9)
    assert [row["fate"] for row in ledger_of(corpus)] == ["contaminated", "duplicate"]
    assert job.tasks_run[SCANS] == 1
    corpus = decontaminate(job, passed_of(job, old | {"web/2": ["new"]}), items)
    assert job.tasks_run[SCANS] == len(corpus.files["matches"]) == 2
    assert removed(decontaminate(job, passed_of(job, old), [{"q": said(30, 1)}])) == [False, False]


def test_more_matches_than_one_buffer_holds_are_all_kept(job):
    items = [{"q": [f"{said(13, 'shared')} own{item}x{n}" for n in range(100)]} for item in range(10)]
    assert removed(decontaminate(job, [said(13, "shared")] * 150, items)) == [True] * 150


def test_real_items_are_found_in_real_pages_and_clean_pages_stay(job, real_data):
    sets = {
        "question": real_data / "evals/gsm8k-test.jsonl.gz",
        "prompt": real_data / "evals/humaneval.jsonl.gz",
    }
    pages = [record.fields["text"] for record in read_records(str(real_data / "pages"))]
    assert not any(removed(decontaminate(job, pages, *sets.values())))

    def repunctuated(text):
        return re.sub(r"[^\w\s]", lambda _: draw.choice(["; ", " - ", "’"]), text.swapcase())

    draw, planted = random.Random(0), []
    for field, path in sets.items():
        for record in read_records(str(path)):
            item = record.fields[field]
            for form in (item, textwrap.fill(item, 30, break_long_words=False), repunctuated(item)):
                page = draw.choice(pages)
                planted.append(f"{page[:1000]} {form} {page[1000:2000]}")
    found = removed(decontaminate(job, planted, *sets.values()))
    assert sum(found) >= 0.99 * len(planted)


def test_an_item_that_line_edits_broke_up_is_found_unless_they_took_all_of_it(folder, tmp_path):
    broken = "\n".join([said(14, 1), "Examples", said(11, 2), "Note", said(11, 3)])
    gone = "\n".join(words(30, 4))
    quiz = write_jsonl(tmp_path / "quiz.jsonl", [broken, gone])
    pages = write_jsonl(tmp_path / "web.jsonl", [f"{said(40, 5)}\n{broken}", f"{said(40, 6)}\n{gone}"])
    changes = load_recipe("keep-all").overlaid({"filter": {"min_line_words": 3}}).model_dump()
    changes["decontaminate"]["eval_sets"] = [str(quiz)]
    run_without_dagster(folder, {"web/default": pages}, changes)
    assert sql(folder, "SELECT fate, similarity FROM ledger ORDER BY record") == [
        {"fate": "contaminated", "similarity": 1.0},
        {"fate": "kept", "similarity": None},
    ]
