"""What the benchmarks share: the text, the clock, the peers' environments and the table."""

import json
import os
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from corpus_assets.ingest.reading import read_documents

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ.get("CORPUS_ASSETS_PEERS", HERE / ".peers"))
REPEATS = int(os.environ.get("CORPUS_ASSETS_BENCH_REPEATS", 3))
REQUIREMENTS = {
    "datatrove": ["datatrove[processing,io]==0.10.1", "spacy", "orjson"],
    "dolma": ["--use-deprecated=legacy-resolver", "dolma==1.2.1"],  # the usual resolver backtracks without end
    "minhash": ["daft>=0.7", "rensa>=0.5", "polars", "numpy"],
    "divsufsort": ["pydivsufsort"],
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
# A command inherits its parent's peak memory, so a small process stands between.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""
# The references in the tests are baselines too.
sys.path.insert(0, str(HERE.parent))


class Usage(NamedTuple):
    cpu: float  # seconds, with child processes
    wall: float
    peak: int  # bytes, of the largest process
    output: str


def read_texts(path: str | Path) -> list[str]:
    """The documents of any file or folder that corpus-assets reads."""
    return [text for table in read_documents(str(path)) for text in table["text"].to_pylist() if text]


def megabytes(texts: Sequence[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def write_jsonl(texts: Sequence[str], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            print(json.dumps({"id": str(number), "text": text}, ensure_ascii=False), file=file)
    return path


def cpu_seconds(work: Callable[[], object], *, warm_up: bool = True) -> float:
    """The median CPU time of some work in this process."""

    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    if warm_up:
        work()
    return statistics.median(once() for _ in range(REPEATS))


def run(*command: object, **environment: str) -> Usage:
    """Run a command to its end, with its libraries held to one thread and their telemetry off."""
    settings = os.environ | ONE_THREAD | {"DO_NOT_TRACK": "1"} | environment
    launched = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
    result = subprocess.run(launched, capture_output=True, text=True, env=settings)
    if result.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    cpu, wall, peak = map(float, result.stderr.split()[-3:])
    return Usage(cpu, wall, int(peak) * (1 if sys.platform == "darwin" else 1024), result.stdout)


def peer_python(name: str) -> Path:
    """The interpreter of a peer's own environment, which is installed on first use."""
    python, done = PEERS / name / "bin" / "python", PEERS / name / "installed"
    if not done.exists():
        venv.create(PEERS / name, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS[name]], check=True)
        done.touch()
    return python


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    texts = (f"{cell:,.{0 if cell >= 100 else 2}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def product(*arguments: object, **environment: str) -> Usage:
    """Run a corpus-assets command."""
    return run(sys.executable, "-m", "corpus_assets", *arguments, **environment)


def median_of(measure: Callable[[], Usage]) -> Usage:
    return sorted((measure() for _ in range(REPEATS)), key=lambda usage: usage.cpu)[REPEATS // 2]


def disk_used(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
