import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from corpus_assets import CorpusError
from corpus_assets.experiments.published import Experiment
from corpus_assets.report import checks, sections
from corpus_assets.report.elements import Listing, Note, Table
from corpus_assets.report.explain import differing_text
from corpus_assets.report.markdown import to_markdown
from corpus_assets_tests.commands import cli, pages, run_without_dagster, sql, write_jsonl

HOSTILE = (
    "<script>alert(1)</script> ![x](http://evil.example/x.png) \x1b[31m [bold]a|b[/] ` \u202e ann@corp.org 8.8.8.8"
)


def first(demo, condition, experiment="baseline"):
    return sql(demo, f"FROM ledger WHERE {condition} ORDER BY doc_key LIMIT 1", experiment)[0]


def test_explain_shows_each_value_against_its_threshold(demo):
    document = first(demo, "reasons = ['min_words']")
    output = cli(demo, "explain", document["url"]).stdout
    assert re.search(rf"min_words +{document['words']} +at least 30 +FAILS", output)
    assert re.search(r"max_caps_ratio +0 +at most 0.2 +passes", output)


def test_explain_shows_the_twin_and_the_text_that_differs(demo):
    document = first(demo, "reasons = ['threshold']")
    output = cli(demo, "explain", document["id"]).stdout
    assert f"similarity {document['similarity']:.4g}: {document['twin_id']}" in output
    assert re.search(r"\{\+(# )?Shared .*\+\}", output)


def test_explain_shows_the_place_in_the_mix(demo):
    (document,) = sql(demo, "SELECT doc_key FROM mixed WHERE position = 7")
    assert "position 7 of" in cli(demo, "explain", document["doc_key"]).stdout
    with pytest.raises(CorpusError, match="No record"):
        cli(demo, "explain", "nothing' OR true --")


def test_explain_shows_cuts_and_contamination(folder, tmp_path):
    a, b, c = [page["text"] for page in pages(30) if page["kind"] == "clean"][:3]
    footer = "This footer stands at the end of two of the pages."
    web = write_jsonl(
        tmp_path / "web.jsonl",
        [{"id": n, "text": t} for n, t in enumerate([f"{a}\n{footer}", f"{b}\n{footer}", c])],
    )
    quiz = write_jsonl(tmp_path / "quiz.jsonl", [{"id": "q7", "question": c[:300]}])
    run_without_dagster(folder, {"web/1": web}, {"dedup": {"lines": True}, "decontaminate": {"eval_sets": [str(quiz)]}})
    assert re.search(rf"lines .* 0 at {len(a) + 1} +{footer}", cli(folder, "explain", "1").stdout)
    assert "quiz.jsonl, item q7" in cli(folder, "explain", "2").stdout
    assert sql(folder, "SELECT id, kept_id FROM cuts") == [{"id": "1", "kept_id": "0"}]
    assert all(title in cli(folder, "funnel").stdout for title in ("Repeated passages cut", "quiz.jsonl"))


def test_a_late_difference_in_long_texts_is_found():
    common = " ".join(map(str, range(50_000)))
    assert [run for run in differing_text(f"{common} old end", f"{common} new end") if run[0] != "same"] == [
        ("removed", "old"),
        ("added", "new"),
    ]


def test_rejects_pages_through_all_that_a_rule_removed(demo):
    expected = {row["id"] for row in sql(demo, "SELECT id FROM ledger WHERE 'min_words' IN reasons")}
    outputs = [cli(demo, "rejects", "min_words", "--page", page).stdout for page in (1, 2, 3, 4)]
    assert sorted(re.findall(r"\b\w+-\d+\b", "".join(outputs))) == sorted(expected)
    assert "The last page is 3" in outputs[-1]
    with pytest.raises(CorpusError, match="Did you mean min_words"):
        cli(demo, "rejects", "min_word")


def test_diff_counts_what_moved_and_points_out_shifted_shares(demo):
    diff = json.loads(cli(demo, "diff", "baseline", "strict", "--json").stdout)
    before, after = ({r["doc_key"]: r for r in sql(demo, "FROM ledger", name)} for name in ("baseline", "strict"))
    moved = [row for key, row in before.items() if (row["fate"], after[key]["fate"]) == ("kept", "filtered")]
    assert diff["settings"] == {"filter.min_words": [30, 100]}
    expected = {
        "from": "kept",
        "to": "filtered",
        "rule": "min_words",
        "documents": len(moved),
        "words": sum(r["words"] for r in moved),
    }
    assert expected.items() <= diff["moves"][0].items() and len(diff["moves"][0]["samples"]) == 3
    assert sum(move["documents"] for move in diff["moves"]) == sum(
        before[k]["fate"] != after[k]["fate"] for k in before
    )
    assert re.search(r"shifted the mix's shares:.*discussion", cli(demo, "diff", "baseline", "strict").stdout)
    assert "No document changed" in cli(demo, "diff", "strict", "strict").stdout


def test_diff_follows_documents_across_batches(folder, tmp_path):
    run_without_dagster(folder, {"web/1": write_jsonl(tmp_path / "a.jsonl", pages(9))}, experiment="old")
    run_without_dagster(folder, {"web/2": write_jsonl(tmp_path / "b.jsonl", pages(7, 50))})
    for names, side in ((("old", "baseline"), "from"), (("baseline", "old"), "to")):
        moves = json.loads(cli(folder, "diff", *names, "--json").stdout)["moves"]
        assert {move[side] for move in moves} == {"absent"} and sum(move["documents"] for move in moves) == 7


def test_the_report_has_every_part(demo, tmp_path):
    cli(demo, "report", tmp_path / "report.html", "-e", "baseline", "-e", "strict")
    page = (tmp_path / "report.html").read_text()
    parts = ["Changes of fate", "Survival funnel", "caps_ratio", "Rules that overlap", "just past", "Largest clusters"]
    parts += ["Top domains kept", "Mix, in words", "min_words: 100"]
    assert [part for part in parts if part not in page] == []
    assert page.count("stroke-dasharray") >= 8


def test_crawled_text_stays_text_and_is_redacted_everywhere(folder, tmp_path):
    long = " ".join([HOSTILE, *[page["text"] for page in pages(9) if page["kind"] == "clean"][:2]])
    records = [
        {"id": f"{HOSTILE}{n}", "url": f"http://{HOSTILE}", "text": t}
        for n, t in enumerate([HOSTILE, long, f"{long} more"])
    ]
    web = write_jsonl(tmp_path / "web.jsonl", records)
    experiment, _ = run_without_dagster(folder, {"web/1": web}, {"filter": {"redact": []}})
    run_without_dagster(folder, changes={"filter": {"min_words": 5000}}, experiment="other")
    cli(folder, "report", tmp_path / "report.html", "-e", "other", "-e", "baseline")
    page = (tmp_path / "report.html").read_text()
    markdown = to_markdown([*sections.of_filter(experiment), *sections.of_dedup(experiment)])
    shared = [
        page,
        markdown,
        cli(folder, "rejects", "min_words").stdout,
        cli(folder, "diff", "other", "baseline").stdout,
    ]
    own = [cli(folder, "explain", f"{HOSTILE}2").stdout, cli(folder, "sql", "FROM raw").stdout]
    for text in shared + own:
        assert "alert(1)" in text and "\x1b" not in text and "\u202e" not in text
    assert not any("ann@corp.org" in text or "8.8.8.8" in text for text in shared)
    assert "[bold]a|b[/]" in own[0]
    assert not {"script", "img", "iframe", "link"} & set(tags_of(page))


def tags_of(html):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(html)
    return tags


@given(
    st.lists(st.sampled_from([*"`|\\*_[]()<>!#\n a.:@-1", "http://a.bc", "www.a.bc", "<b>", "```", "&lt;"])).map(
        "".join
    )
)
def test_no_text_becomes_markup_in_markdown(text):
    markdown = to_markdown([Table("t", ["a", "b"], [[text, "x"]]), Note(f"a {text}"), Listing.of("", text)])
    tags = tags_of(MarkdownIt("commonmark").enable("table").render(markdown))
    assert set(tags) <= {"p", "strong", "table", "thead", "tbody", "tr", "th", "td", "code", "pre"}
    assert (tags.count("td"), tags.count("strong"), tags.count("pre")) == (2, 1, 1)
    assert not re.search(r"http://|www\.", re.sub(r"(?s)(`+)[ \n].*?[ \n]\1(?!`)", "", markdown))


def test_checks_find_what_is_wrong(demo):
    stages = Experiment.open(demo, "baseline").results.stages
    assert [
        found for stage, corpus in stages.items() for check in checks.CHECKS[stage] for found in check(corpus)
    ] == []
    assert list(checks.totals_add_up(stages["mix"].but(tallies=stages["mix"].tallies[1:])))
    strict = Experiment.open(demo, "strict").results.stages["filter"]
    assert any(
        re.fullmatch(r"min_words removes \d+% of discussion\.", text)
        for text in checks.no_rule_removes_too_much(strict)
    )


def test_a_run_warns_of_heavy_dedup_and_of_a_total_that_makes_the_temperature_moot(folder, tmp_path):
    paths = {
        "web/1": write_jsonl(tmp_path / "a.jsonl", pages(9) * 3),
        "news/1": write_jsonl(tmp_path / "b.jsonl", pages(9, 50)),
    }
    run_without_dagster(folder, paths, {"mix": {"total": 10**9, "temperature": 2}})
    warnings = cli(folder, "funnel").stderr
    assert re.search(r"Dedup removes \d+% of web", warnings) and "temperature and weights have no effect" in warnings


def test_a_long_reject_shows_how_it_starts_and_ends(folder, tmp_path):
    text = f"It opens here. {'The tide goes out and comes in again. ' * 2000}Ask ann@corp.org to read more..."
    run_without_dagster(folder, {"web/default": write_jsonl(tmp_path / "web.jsonl", [text])})
    shown = cli(folder, "rejects", "ban_ellipsis_ending").stdout
    assert "It opens here." in shown and "email@example.com to read more..." in shown
