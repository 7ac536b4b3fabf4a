from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets import CorpusError, temperature_mix
from corpus_assets.mixing.stage import mix_corpus
from corpus_assets.recipes.mix import MixRecipe
from corpus_assets.store.database import query, scan
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job
from corpus_assets_tests.corpora import passed_of
from corpus_assets_tests.reference.mixing import sample


def sources(**sizes):
    return {name: [f"{name} {number}" for number in range(size)] for name, size in sizes.items()}


def mix(job, batches, shard_rows=1000, **changes):
    corpus = mix_corpus(job, passed_of(job, batches, shard_rows), SimpleNamespace(mix=MixRecipe(**changes)))
    raw, positions = scan(shard.raw for shard in corpus.shards), scan(corpus.files["mix"])
    rows = query(f"SELECT doc_key, epoch FROM {positions} JOIN {raw} USING (shard, row) ORDER BY position")
    return [tuple(row.values()) for row in rows.to_pylist()], corpus


def counts(corpus):
    return {source: size.documents for source, size in corpus.funnel["mixed"].items()}


@pytest.mark.parametrize(("temperature", "ratio"), [(0.5, 100), (1, 10), (2, 3.16)])
def test_temperature_moves_the_counts_by_the_stated_ratios(temperature, ratio):
    mixed, taken = temperature_mix(sources(web=10_000, code=1000), total=3030, temperature=temperature)
    assert taken["web"] / taken["code"] == pytest.approx(ratio, rel=0.005)
    assert Counter(text.split()[0] for text in mixed) == taken
    assert len(set(mixed)) == 3030


def test_a_source_gives_no_more_than_it_has_and_its_surplus_passes_on():
    assert temperature_mix(sources(web=1000, code=10, none=0), 500, 100)[1] == {
        "web": 490,
        "code": 10,
        "none": 0,
    }


def test_a_total_beyond_the_sources_takes_everything_and_warns():
    with pytest.warns(UserWarning, match="85 documents short"):
        assert temperature_mix(sources(web=10, code=5), 100)[1] == {"web": 10, "code": 5}


def test_nothing_mixes_to_nothing():
    assert temperature_mix({}) == ([], {})


def test_a_larger_mix_contains_a_smaller_one():
    small, large = (temperature_mix(sources(web=500, code=60), total, 2)[0] for total in (100, 300))
    assert set(small) < set(large)


def test_a_sampled_source_is_spread_through_the_mix_and_the_seed_moves_it():
    mixed, _ = temperature_mix(sources(web=10_000, code=500), 1000, 1000)
    assert np.mean([at for at, text in enumerate(mixed) if text.startswith("web")]) == pytest.approx(500, abs=40)
    assert temperature_mix(sources(web=10_000, code=500), 1000, 1000, seed=1)[0] != mixed


def test_unimax_gives_the_papers_example(job):
    _, corpus = mix(job, sources(a=1000, b=100, c=10), unit="documents", method="unimax", total=600, max_epochs=4)
    assert counts(corpus) == {"a": 280, "b": 280, "c": 40}
    assert corpus.facts["sources"]["b"]["epochs"] == 2.8
    fates = {(tally.source, tally.fate): tally.size.documents for tally in corpus.tallies}
    assert fates == {("a", "kept"): 280, ("a", "unsampled"): 720, ("b", "kept"): 100, ("c", "kept"): 10}


def test_with_no_total_the_mix_is_everything_at_temperature_one(job):
    _, corpus = mix(job, sources(web=70, code=3) | {"marks": ["", "a b c", ""]})
    assert (counts(corpus), corpus.warnings) == ({"code": 3, "marks": 3, "web": 70}, ())


def test_with_no_total_the_mix_names_the_source_that_ends_it(job):
    _, corpus = mix(job, sources(web=400, code=100), unit="documents", temperature=2)
    assert counts(corpus) == {"code": 100, "web": 200}
    assert "code runs out" in corpus.warnings[0] and "200 of web" in corpus.warnings[0]


def test_a_total_beyond_all_caps_warns_with_the_shortfall(job):
    _, corpus = mix(job, sources(web=40, code=10), unit="documents", temperature=2, total=80)
    assert "30 documents short" in corpus.warnings[0] and corpus.facts["shares_are_moot"]


def test_weights_fix_the_shares_and_a_source_can_be_left_out(job):
    changes = {"weights": {"a": 1, "b": 3, "c": 0}, "exclude": ["d"], "total": 40, "unit": "documents"}
    assert counts(mix(job, sources(a=90, b=90, c=90, d=90), **changes)[1]) == {
        "a": 10,
        "b": 30,
        "c": 0,
        "d": 0,
    }


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"web": 1}, "Give blank a weight"),
        ({"web": 1, "blank": 1}, "is empty"),
        ({"web": 1, "blank": 0, "wbe": 1}, "not a source"),
    ],
)
def test_wrong_weights_are_refused(job, weights, message):
    with pytest.raises(CorpusError, match=message):
        mix(job, {"web": ["a"], "blank": [""]}, weights=weights)


@settings(max_examples=25)
@given(
    st.dictionaries(st.sampled_from("abc"), st.lists(st.integers(1, 40), min_size=1, max_size=25), min_size=1),
    st.sampled_from([0.5, 1.3, 3]),
    st.none() | st.integers(1, 1500),
    st.sampled_from([0.5, 1, 2.5]),
    st.sampled_from([7, 1000]),
)
def test_the_mix_equals_the_reference(tmp_path_factory, lengths, temperature, total, max_epochs, shard_rows):
    batches = {source: [" ".join(["w"] * n) for n in sizes] for source, sizes in lengths.items()}
    with start_job(DataFolder.at(tmp_path_factory.mktemp("mix")), 1) as job:
        mixed, _ = mix(job, batches, shard_rows, temperature=temperature, total=total, max_epochs=max_epochs)
    units = {source: {f"{source}-{i}": n for i, n in enumerate(sizes)} for source, sizes in lengths.items()}
    assert mixed == sample(units, temperature, total, max_epochs)


def test_what_is_said_to_be_left_out_is_what_was_not_taken(job):
    _, corpus = mix(job, {"web": ["one two three"] * 4, "books": ["word " * 1000]}, temperature=10)
    assert counts(corpus)["books"] == 0 and "1,000 of books" in corpus.warnings[0]
