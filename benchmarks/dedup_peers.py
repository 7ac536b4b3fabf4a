"""Unverified MinHash dedup of a Parquet file by Daft or rensa: 64 slots, 5-grams, 16 bands of 4.

Runs in their own environment. Prints JSON: the CPU seconds taken, start-up aside, and the survivors.
"""

import json
import sys
import time

import daft
import numpy as np
import polars as pl
import rensa


def with_daft(path, rows=None):
    frame = daft.read_parquet(path)
    text = daft.functions.lower(daft.col("text"))
    slots = daft.functions.minhash(text, num_hashes=64, ngram_size=5, hash_function="xxhash")
    found = (frame.limit(rows) if rows else frame).select(slots.alias("slots")).to_arrow()["slots"]
    keys = found.combine_chunks().flatten().to_numpy().reshape(-1, 16, 4).astype(np.uint64)
    keys = keys @ np.random.default_rng(0).integers(2**63, size=4, dtype=np.uint64)
    firsts = np.zeros(len(keys), int)
    for band in keys.T:
        firsts[np.unique(band, return_index=True)[1]] += 1
    return int((firsts == 16).sum())


def with_rensa(path, rows=None):
    words = pl.read_parquet(path, n_rows=rows)["text"].str.to_lowercase().str.split(" ")
    hashes, lengths = words.explode().hash().to_numpy(), words.list.len().to_numpy().astype(np.int64)
    # Every run of five words, those that straddle two documents included: that is the cheapest way.
    shingles = sum(np.roll(hashes, -shift) * np.uint64(2 * shift + 1) for shift in range(5))
    offsets = np.append(0, np.cumsum(lengths)).astype(np.uint64)
    matrix = rensa.RMinHash.digest_matrix_from_flat_token_hashes(shingles, offsets, 64, 1)
    duplicates = rensa.RMinHashLSH(0.8, 64, 16).insert_matrix_and_query_duplicate_flags(matrix)
    return len(duplicates) - sum(duplicates)


work = {"Daft": with_daft, "rensa": with_rensa}[sys.argv[1]]
work(sys.argv[2], rows=10)
start = time.process_time()
survivors = work(sys.argv[2])
print(json.dumps({"cpu": time.process_time() - start, "survivors": survivors}))
