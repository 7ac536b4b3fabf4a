"""The peak memory of substring dedup on a large corpus, with one worker and the default memory.

    python benchmarks/passages_memory.py TEXT [GIGABYTES]

The text is repeated with its letters permuted differently each time, so that copies do not match each other.
"""

import math
import random
import string
import sys
import tempfile
from pathlib import Path

import harness

from corpus_assets.dedup.stage import deduplicate_corpus
from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.ingest.batch import ingest
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.store.corpus import Corpus, raw_corpus
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job

RECIPE = load_recipe("keep-all").overlaid({"dedup": {"substring_length": 50}})


def permuted(texts, seed):
    letters = "".join(random.Random(seed).sample(string.ascii_lowercase, 26))
    table = bytes.maketrans(string.ascii_letters.encode(), (letters + letters.upper()).encode())
    return [text.encode().translate(table).decode() for text in texts]


def prepare(root, path, gigabytes):
    texts, inputs = harness.read_texts(path), Path(root, "inputs")
    inputs.mkdir()
    copies = math.ceil(1000 * float(gigabytes) / harness.megabytes(texts))
    for copy in range(copies):
        harness.write_jsonl(permuted(texts, copy), inputs / f"{copy}.jsonl")
    with start_job(DataFolder.at(root), 1) as job:
        corpus = filter_corpus(job, raw_corpus([ingest(job, "text", "default", [str(inputs)]).batch]), RECIPE)
        corpus.save(Path(root, "corpus.json"), job.folder.root)
    print(copies * harness.megabytes(texts))


def cut(root):
    with start_job(DataFolder.at(root), 1) as job:
        corpus = deduplicate_corpus(job, Corpus.load(Path(root, "corpus.json"), job.folder.root), RECIPE)
    print(corpus.facts["passages"]["bytes"] / 1e6)


def main(path, gigabytes=2):
    # Each step has a process of its own, so that the peak is dedup's alone.
    with tempfile.TemporaryDirectory() as root:
        size = float(harness.run(sys.executable, __file__, "--prepare", root, path, gigabytes).output)
        usage = harness.run(sys.executable, __file__, "--cut", root)
    harness.print_header("MB of text", "MB cut", "MB/CPU-s", "Peak memory, MB")
    harness.print_row(size, float(usage.output), size / usage.cpu, usage.peak / 1e6)


if __name__ == "__main__":
    if step := {"--prepare": prepare, "--cut": cut}.get(sys.argv[1]):
        step(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
