import gzip
import json

import pyarrow as pa

from corpus_assets.filtering.api import RuleFilter
from corpus_assets.filtering.documents import in_parts
from corpus_assets.recipes.recipe import load_recipe


def texts_of(path):
    with gzip.open(path) as file:
        return [json.loads(line)["text"] for line in file]


def share_kept(preset, source, texts):
    return RuleFilter(load_recipe(preset).filter.for_source(source)).reasons_of_all(texts).count([]) / len(texts)


def test_published_c4_passes_c4s_line_and_page_rules_unchanged(real_data):
    texts = texts_of(real_data / "corpora/c4-en.jsonl.gz")
    any_language = {"filter": {"languages": None, "min_language_score": None}}
    settings = load_recipe("c4").overlaid(any_language).filter.for_source("web")
    parts = in_parts(pa.array(texts), None, settings, {})
    edited = [text for documents in parts for text in documents.final.texts.to_arrow().to_pylist()]
    verdicts = zip(texts, edited, RuleFilter(settings).reasons_of_all(texts), strict=True)
    assert sum(before == after and not reasons for before, after, reasons in verdicts) >= 0.99 * len(texts)


def test_multilingual_keeps_german_and_french_wikipedia(real_data):
    for language in ("de", "fr"):
        assert (
            share_kept("multilingual", "wiki", texts_of(real_data / f"languages/wikipedia-{language}.jsonl.gz")) > 0.9
        )


def test_profiles_keep_books_and_code(real_data):
    assert share_kept("default", "books", texts_of(real_data / "sources/books.jsonl.gz")) == 1
    assert share_kept("default", "code", texts_of(real_data / "sources/code.jsonl.gz")) > 0.9
