"""Signatures beside datasketch, and near-dedup beside Daft and rensa, in MB of text per CPU-second.

    python benchmarks/dedup.py TEXT [TEXT ...]

We start from stored shards, also digest every text, check each removal exactly, and store the signatures and the
ledger. The peers start from Parquet, remove whatever shares a band, and store nothing. Start-up is not counted.
"""

import itertools
import json
import math
import re
import sys
import tempfile
from pathlib import Path

import harness
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from datasketch import MinHash
from inputs import copies, even_sample

from corpus_assets import MinHashDeduplicator
from corpus_assets.dedup.minhash import permutations, sign
from corpus_assets.dedup.stage import deduplicate_corpus
from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.ingest.batch import ingest
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.store.corpus import raw_corpus
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job
from corpus_assets.text.buffers import Texts

MEGABYTES = 100


def with_datasketch(texts):
    for text in texts:
        words = re.findall(r"\w+", text.lower())
        sketch = MinHash(64, hashfunc=xxhash.xxh32_intdigest, permutations=permutations(64), scheme="affine32")
        sketch.update_batch([" ".join(words[at : at + 5]).encode() for at in range(len(words) - 4)])


def stored_to_survivors(path, root):
    recipe = load_recipe("dedup-only")
    with start_job(DataFolder.at(root), 1) as job:
        corpus = filter_corpus(job, raw_corpus([ingest(job, "text", "default", [str(path)]).batch]), recipe)

        def from_nothing():
            for file in deduplicate_corpus(job, corpus, recipe).stored_files() - corpus.stored_files():
                file.unlink()

        return harness.cpu_seconds(from_nothing)


def compare(texts, folder):
    texts = list(itertools.chain(*copies(texts, math.ceil(MEGABYTES / harness.megabytes(texts)))))
    size, sample = harness.megabytes(texts), even_sample(texts, 10)
    pq.write_table(pa.table({"text": texts}), path := folder / "text.parquet", compression="zstd")

    def peer(name):
        command = harness.peer_python("minhash"), harness.HERE / "dedup_peers.py", name, path
        return sorted(json.loads(harness.run(*command).output)["cpu"] for _ in range(harness.REPEATS))[
            harness.REPEATS // 2
        ]

    def row(work, ours, name, theirs):
        harness.print_row(work, ours, name, theirs, ours / theirs)

    harness.print_header("Work", "MB/CPU-s", "Peer", "MB/CPU-s", "Times as fast")
    signing = size / harness.cpu_seconds(lambda: sign(Texts.of(texts), 5, permutations(64)))
    plain = harness.megabytes(sample) / harness.cpu_seconds(lambda: with_datasketch(sample), warm_up=False)
    row("Signatures from strings", signing, "datasketch with xxhash", plain)
    stored, peers = (
        size / stored_to_survivors(path, folder / "data"),
        {name: size / peer(name) for name in ("Daft", "rensa")},
    )
    for name, speed in peers.items():
        row("Stored text to verified survivors", stored, f"{name}, unverified", speed)
    in_memory = size / harness.cpu_seconds(lambda: MinHashDeduplicator().deduplicate(texts))
    row("The same from strings, by the Python API", in_memory, "the faster of those", max(peers.values()))


if __name__ == "__main__":
    for argument in sys.argv[1:] or sys.exit(__doc__):
        print(f"\n{argument}")
        with tempfile.TemporaryDirectory() as scratch:
            compare(harness.read_texts(argument), Path(scratch))
