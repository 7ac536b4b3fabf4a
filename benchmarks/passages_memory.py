"""The peak memory of substring dedup on a large corpus, with one worker and the default memory.

    python benchmarks/passages_memory.py TEXT [GIGABYTES]

The text is repeated as `inputs.copies` does it, so that copies do not match each other.
"""

import sys
import tempfile
from pathlib import Path

import harness
from inputs import write_crawl

from corpus_assets.dedup.stage import deduplicate_corpus
from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.ingest.batch import ingest
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.store.corpus import Corpus, raw_corpus
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job

RECIPE = load_recipe("keep-all").overlaid({"dedup": {"substring_length": 50}})


def prepare(root, path, gigabytes):
    inputs = Path(root, "inputs")
    size = write_crawl(harness.read_texts(path), 1000 * float(gigabytes), inputs)[1]
    with start_job(DataFolder.at(root), 1) as job:
        corpus = filter_corpus(job, raw_corpus([ingest(job, "text", "default", [str(inputs)]).batch]), RECIPE)
        corpus.save(Path(root, "corpus.json"), job.folder.root)
    print(size)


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
