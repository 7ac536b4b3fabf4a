"""Line dedup, substring dedup and decontamination beside pydivsufsort and dolma, on one core.

    python benchmarks/passages.py TEXT [EVAL_SET ...]

A `find` row ends when the repeats are known. Every other row is our whole stage, from compressed shards to
compressed results. dolma reads and writes zstd, as we do; pydivsufsort starts with the text in memory and
only builds its arrays. The peers' start-up is not counted.
"""

import json
import math
import shutil
import statistics
import sys
import tempfile
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path

import harness
import pyarrow as pa
from inputs import copies

from corpus_assets.dedup.decontamination.items import read_items
from corpus_assets.dedup.decontamination.stage import decontaminate_corpus
from corpus_assets.dedup.passages.parts import divide, unpack
from corpus_assets.dedup.passages.search import find_repeats
from corpus_assets.dedup.stage import deduplicate_corpus
from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.ingest.batch import ingest
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.store.corpus import raw_corpus
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job

KEEP_ALL = load_recipe("keep-all")
SUBSTRINGS, GROWN_MEGABYTES = {"dedup": {"substring_length": 50}}, 25
SUFFIX_ARRAY = """
import sys, time, numpy, pydivsufsort
text = numpy.fromfile(sys.argv[1], numpy.uint8)
start = time.process_time()
pydivsufsort.kasai(text, pydivsufsort.divsufsort(text))
print(time.process_time() - start)
"""
DOLMA = """
import json, sys, time, dolma
start = time.process_time()
getattr(dolma, sys.argv[1])(json.loads(sys.argv[2]))
print(time.process_time() - start)
"""


def ours(job, corpus, stage, changes):
    recipe, before = KEEP_ALL.overlaid(changes), corpus.stored_files()

    def from_nothing():
        for file in stage(job, corpus, recipe).stored_files() - before:
            file.unlink()

    return harness.cpu_seconds(from_nothing)


def finding(job, corpus, changes):
    recipe = KEEP_ALL.overlaid(changes)

    def find():
        with job.folder.scratch() as scratch:
            parts = divide(corpus, recipe, job.budget, scratch)
            for _, of_shard in groupby(parts, lambda part: part.shard.id):
                unpack(list(of_shard))
            find_repeats(job, parts, recipe.dedup)

    return harness.cpu_seconds(find)


def suffix_array(texts, folder):
    (folder / "text").write_text("\0".join(texts), encoding="utf-8")
    command = harness.peer_python("divsufsort"), "-c", SUFFIX_ARRAY, folder / "text"
    return statistics.median(float(harness.run(*command).output) for _ in range(harness.REPEATS))


def dolma(tool, config, folder, outputs):
    """The seconds that one of dolma's tools takes, with its outputs removed before each run."""
    # With this folder in place, importing dolma downloads nothing.
    (folder / "tokenizers" / "punkt").mkdir(parents=True, exist_ok=True)
    config |= {"work_dir": {"input": str(folder / "in"), "output": str(folder / "out")}, "processes": 1}

    def once():
        for output in outputs:
            shutil.rmtree(output, ignore_errors=True)
            output.mkdir()
        command = harness.peer_python("dolma"), "-c", DOLMA, tool, json.dumps(config)
        return float(harness.run(*command, NLTK_DATA=str(folder), RUST_LOG="error").output.split()[-1])

    return statistics.median(once() for _ in range(harness.REPEATS))


def dolma_marks(documents, folder, entries, by_ngram=None, read_only=False):
    paragraphs = {"attribute_name": "seen", "by_ngram": by_ngram}
    config = {
        "documents": [str(documents)],
        "dedupe": {"name": "seen", "paragraphs": paragraphs, "skip_empty": True},
        "bloom_filter": {
            "file": str(folder / "bloom" / "filter"),
            "read_only": read_only,
            "size_in_bytes": 0,
            "estimated_doc_count": entries,
            "desired_false_positive_rate": 1e-6,
        },
    }
    outputs = [documents.parent.with_name("attributes")] + ([] if read_only else [folder / "bloom"])
    return dolma("deduper", config, folder, outputs)


def dolma_cuts(documents, folder):
    stream = {
        "name": "cut",
        "documents": [str(documents)],
        "attributes": ["seen"],
        "span_replacement": [{"span": "$.attributes.seen", "min_score": 0.5, "replacement": ""}],
        "output": {"path": str(folder / "cut"), "max_size_in_bytes": 2**40},
        "compression": {"input": "zst", "output": "zst"},
    }
    return dolma("mixer", {"streams": [stream], "shuffle": False}, folder, [folder / "cut"])


def as_documents(texts, folder):
    (folder / "documents").mkdir(parents=True)
    path = folder / "documents" / "part.jsonl.zst"
    path.write_bytes(pa.compress(harness.write_jsonl(texts, folder / "plain").read_bytes(), "zstd", asbytes=True))
    return path


@contextmanager
def stored(texts):
    with tempfile.TemporaryDirectory() as root, start_job(DataFolder.at(Path(root, "data")), 1) as job:
        documents = as_documents(texts, Path(root, "corpus"))
        raw = raw_corpus([ingest(job, "text", "default", [str(documents)]).batch])
        yield job, filter_corpus(job, raw, KEEP_ALL), documents, Path(root)


def grown_substrings(texts):
    """On a few megabytes, the stage's three files and dozen queries take as long as its search."""
    texts = list(chain(*copies(texts, math.ceil(GROWN_MEGABYTES / harness.megabytes(texts)))))
    with stored(texts) as (job, corpus, _, folder):
        own, theirs = ours(job, corpus, deduplicate_corpus, SUBSTRINGS), suffix_array(texts, folder)
    size = harness.megabytes(texts)
    harness.print_row(f"The same, grown to {size:.0f} MB", size / own, "The same", size / theirs, theirs / own)


def main(path, *eval_sets):
    # Passage dedup follows document dedup, so exact copies are left out.
    texts = list(dict.fromkeys(harness.read_texts(path)))
    size, evals = harness.megabytes(texts), {"decontaminate": {"eval_sets": list(eval_sets)}}
    with stored(texts) as (job, corpus, documents, folder):

        def report(name, own, peer, theirs):
            harness.print_row(name, size / own, peer, size / theirs, theirs / own)

        print(f"{len(texts):,} distinct documents, {size:.1f} MB")
        harness.print_header("Job", "MB/CPU-s", "Peer", "Its MB/CPU-s", "Ratio")
        peer = "pydivsufsort, suffix array and LCP", suffix_array(texts, folder)
        report("Substrings: find", finding(job, corpus, SUBSTRINGS), *peer)
        report("Substrings: find and cut", ours(job, corpus, deduplicate_corpus, SUBSTRINGS), *peer)

        if size < GROWN_MEGABYTES:
            grown_substrings(texts)

        changes = {"dedup": {"lines": True}}
        marking = dolma_marks(documents, folder, entries=sum(text.count("\n") + 1 for text in texts))
        report("Lines: find", finding(job, corpus, changes), "dolma dedupe, paragraphs", marking)
        own, theirs = ours(job, corpus, deduplicate_corpus, changes), marking + dolma_cuts(documents, folder)
        report("Lines: find and cut", own, "dolma dedupe and mix", theirs)

        if not eval_sets:
            return
        items = [" ".join(text.split()) for text in read_items(KEEP_ALL.overlaid(evals).decontaminate).texts]
        entries = sum(map(len, items)) // 4
        grams = {"ngram_length": 13, "stride": 0, "overlap_threshold": 0.5}
        theirs = dolma_marks(as_documents(items, folder / "evals"), folder, entries, grams)
        theirs += dolma_marks(documents, folder, entries, grams, read_only=True)
        report("Decontamination", ours(job, corpus, decontaminate_corpus, evals), "dolma, 13-grams", theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
