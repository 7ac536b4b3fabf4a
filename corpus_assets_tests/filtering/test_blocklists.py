import re

import pytest
from hypothesis import given, strategies

from corpus_assets.errors import CorpusError
from corpus_assets.filtering.api import RuleFilter


@pytest.fixture(scope="module")
def blocking(tmp_path_factory):
    def make(key, content):
        path = tmp_path_factory.mktemp("list") / "list.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return RuleFilter({key: [str(path)]})

    return make


def test_words_match_whole_and_unspaced_scripts_match_anywhere(blocking):
    rules = blocking("blocked_words", "\ufeffass\r\n# note\n\nBlue Waffle\ns&m\n赌场\nพนัน\n🖕\nÉté\n")
    blocked = ["An ASS.", "ass's", "blue\n waffle", "S&M", "去赌场玩", "เว็บพนันออนไลน์", "a🖕b", "ÉTÉ"]
    clean = ["classic assets", "blue, waffle", "blue", "John's M.D.", "赌气", "a note", "étés"]
    assert rules.reasons_of_all(blocked + clean) == [["blocked_words"]] * len(blocked) + [[]] * len(clean)


phrases = strategies.lists(strategies.sampled_from(["a", "ab", "é"]), min_size=1, max_size=4).map(" ".join)


@given(strategies.lists(phrases, max_size=4), strategies.lists(phrases, min_size=1).map(" ".join))
def test_overlapping_phrases_are_counted_as_a_search_would(blocking, entries, text):
    count = blocking("blocked_words", "\n".join(entries)).signals([text])["blocked_word_count"]
    assert count == [sum(len(re.findall(rf"(?=\b{entry}\b)", text)) for entry in set(entries))]


def assert_blocks(rules, blocked, clean):
    reasons = rules.reasons_of_all(["text"] * len(blocked + clean), blocked + clean)
    assert [url for url, found in zip(blocked + clean, reasons, strict=True) if found] == blocked


def test_a_domain_blocks_its_subdomains_and_no_document_without_a_url(blocking):
    assert_blocks(
        blocking("blocked_domains", "Bad.example\n*.wild.example\n0.0.0.0 ads.example\nbücher.example\n"),
        [
            *(
                "http://bad.example",
                "HTTPS://u:p@a.b.BAD.example.:8080/x",
                "bad.example/x",
                "//x.wild.example",
            ),
            *("http://ads.example?x", "http://xn--bcher-kva.example/", "http://Bücher.example"),
        ],
        ["http://notbad.example", "http://bad.example.org", "http://ok.example/@bad.example", "", None],
    )


def test_a_url_prefix_ignores_scheme_www_and_port(blocking):
    assert_blocks(
        blocking("blocked_urls", "https://site.example/casino/\nwhole.example\n"),
        ["http://www.site.example:80/casino/1", "https://whole.example", "http://whole.example/a"],
        ["http://site.example/casinos", "http://whole.example.org/", None],
    )


def test_a_long_list_blocks_exactly_its_entries(blocking):
    rules = blocking("blocked_domains", "".join(f"d{number}.example\n" for number in range(0, 200_000, 2)))
    assert_blocks(rules, *([f"http://d{n}.example" for n in range(first, 2000, 2)] for first in (0, 1)))


def test_an_unreadable_list_is_named(blocking):
    with pytest.raises(CorpusError, match=r"list\.txt is not UTF-8"):
        blocking("blocked_words", b"\x1f\x8b\xff")
    with pytest.raises(CorpusError, match=r"missing\.txt"):
        RuleFilter({"blocked_urls": ["missing.txt"]})
