"""What small jobs cost: help, the first run's compilation, a warm demo, and single calls of the Python API.

python benchmarks/start_up.py
"""

import tempfile

import harness

from corpus_assets import CorpusCleaner, MinHashDeduplicator, RuleFilter, temperature_mix
from corpus_assets.demo.documents import documents


def demo(**environment):
    with tempfile.TemporaryDirectory() as data:
        return harness.product("demo", "--data", data, **environment)


def main():
    harness.print_header("Command", "Seconds")
    harness.print_row("--help", harness.median_of(lambda: harness.product("--help")).wall)
    with tempfile.TemporaryDirectory() as kernels, tempfile.TemporaryDirectory() as data:
        harness.print_row(
            "demo, compiling the kernels", harness.product("demo", "--data", data, NUMBA_CACHE_DIR=kernels).wall
        )
        harness.print_row("demo in a new data folder", harness.median_of(lambda: demo(NUMBA_CACHE_DIR=kernels)).wall)
        harness.print_row("demo again", harness.median_of(lambda: harness.product("demo", "--data", data)).wall)

    texts = [document["text"] for document in documents("web")]
    rules, dedup = RuleFilter(), MinHashDeduplicator()
    calls = {
        "RuleFilter.reasons, for each": lambda docs: [rules.reasons(text) for text in docs],
        "MinHashDeduplicator.deduplicate": dedup.deduplicate,
        "MinHashDeduplicator.signature, for each": lambda docs: [dedup.signature(text) for text in docs],
        "temperature_mix": lambda docs: temperature_mix({"a": docs, "b": docs[:3]}, len(docs), 2),
        "CorpusCleaner.clean": CorpusCleaner().clean,
    }
    harness.print_header("Call", "CPU-ms on 10 documents", f"On {len(texts):,}")
    for name, call in calls.items():
        harness.print_row(name, *(1000 * harness.cpu_seconds(lambda: call(docs)) for docs in (texts[:10], texts)))  # noqa: B023


if __name__ == "__main__":
    main()
