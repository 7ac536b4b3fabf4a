"""The rules' speed beside datatrove, dolma and the tests' plain Python, in MB of text per CPU-second.

python benchmarks/rules.py TEXT [TEXT ...]

datatrove stops at a document's first failed rule. We measure every rule on every document.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import orjson
from agreement import FOUR_FILTERS, datatrove
from harness import (
    HERE,
    REPEATS,
    cpu_seconds,
    megabytes,
    peer_python,
    print_header,
    print_row,
    read_texts,
    run,
    write_jsonl,
)
from inputs import even_sample

from corpus_assets.filtering.api import RuleFilter
from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.ingest.batch import ingest
from corpus_assets.store.corpus import raw_corpus
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job
from corpus_assets_tests.reference.signals import basic

# The slow sides get an even sample of about this many megabytes.
SAMPLE = 2


def in_memory(path: Path) -> None:
    with path.open("rb") as file:
        texts = [orjson.loads(line)["text"] for line in file]
    RuleFilter(FOUR_FILTERS.filter.for_source("web")).reasons_of_all(texts)


def stored(path: Path) -> None:
    with tempfile.TemporaryDirectory() as root, start_job(DataFolder.at(root), workers=1) as job:
        filter_corpus(job, raw_corpus([ingest(job, "web", "default", [str(path)]).batch]), FOUR_FILTERS)


def dolma(path: Path) -> float:
    # With this folder in place, importing dolma downloads nothing.
    (path.parent / "tokenizers" / "punkt").mkdir(parents=True, exist_ok=True)
    command = peer_python("dolma"), HERE / "rules_dolma.py", path
    return statistics.median(float(run(*command, NLTK_DATA=str(path.parent)).output) for _ in range(REPEATS))


def compare(texts: list[str], folder: Path) -> None:
    sample = even_sample(texts, SAMPLE)
    size, sample_size, rules = megabytes(texts), megabytes(sample), RuleFilter()
    path, sample_path = write_jsonl(texts, folder / "all.jsonl"), write_jsonl(sample, folder / "sample.jsonl")

    def row(work: str, ours: float, peer: str, theirs: float) -> None:
        print_row(work, ours, peer, theirs, ours / theirs)

    print_header("Work", "MB/CPU-s", "Peer", "MB/CPU-s", "Times as fast")
    plain = sample_size / cpu_seconds(lambda: list(map(basic, sample)), warm_up=False)
    row("Basic rules", size / cpu_seconds(lambda: rules.reasons_of_all(texts)), "plain Python", plain)
    one_by_one = sample_size / cpu_seconds(lambda: list(map(rules.reasons, sample)))
    row("Basic rules, a call for each text", one_by_one, "plain Python", plain)

    spacy, split = (
        sample_size / statistics.median(datatrove(sample_path, tokenizer)["cpu"] for _ in range(REPEATS))
        for tokenizer in ("spacy", "split")
    )
    ours = size / cpu_seconds(lambda: in_memory(path))
    row("Gopher, C4 and FineWeb: JSON Lines to verdicts", ours, "datatrove", spacy)
    row("The same", ours, "datatrove with str.split", split)
    row("The same", ours, "dolma's Gopher and C4 taggers", sample_size / dolma(sample_path))
    row(
        "The same, storing text, signals and edits",
        size / cpu_seconds(lambda: stored(path)),
        "datatrove",
        spacy,
    )


if __name__ == "__main__":
    for argument in sys.argv[1:] or sys.exit(__doc__):
        print(f"\n{argument}")
        with tempfile.TemporaryDirectory() as scratch:
            compare(read_texts(argument), Path(scratch))
