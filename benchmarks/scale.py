"""How time and memory grow from 0.5 GB to 5 GB, and from half a million short documents to five million.

    python benchmarks/scale.py TEXT [TEXT ...]

Several texts are joined into one corpus. Short documents are its pieces of 50 words. Each run is made once.
"""

import sys
import tempfile
from pathlib import Path

import harness
from inputs import copies, write_crawl

SHORT_WORDS = 50


def measure(name, paths, workers):
    with tempfile.TemporaryDirectory() as data:
        usage = harness.product("run", *paths, "--workers", workers, "--data", data)
        harness.print_row(name, workers, usage.wall, usage.cpu, usage.peak / 1e6, harness.disk_used(Path(data)) / 1e6)


def main(sources):
    texts = [text for source in sources for text in harness.read_texts(source)]
    harness.print_header("Input", "Workers", "Seconds", "CPU-s", "Largest process, MB", "Data folder, MB")
    with tempfile.TemporaryDirectory() as scratch:
        each = harness.megabytes(texts)
        paths, _ = write_crawl(texts, (10 * round(500 / each) - 0.5) * each, Path(scratch))
        for files, workers in ((paths[: len(paths) // 10], 1), (paths, 1), (paths, 2)):
            measure(f"{len(files) * each:,.0f} MB of pages", files, workers)
    with tempfile.TemporaryDirectory() as scratch:
        words = " ".join(texts).split()
        pieces = [" ".join(words[at : at + SHORT_WORDS]) for at in range(0, len(words), SHORT_WORDS)][:100_000]
        made = copies(pieces, 10 * round(500_000 / len(pieces)))
        paths = [harness.write_jsonl(copy, Path(scratch, f"{n:04}.jsonl")) for n, copy in enumerate(made)]
        for files, workers in ((paths[: len(paths) // 10], 1), (paths, 1), (paths, 2)):
            measure(f"{len(files) * len(pieces):,} short documents", files, workers)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
