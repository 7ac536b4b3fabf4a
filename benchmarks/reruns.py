"""What a changed threshold, a new snapshot and each command cost on 1 GB, with one worker.

    python benchmarks/reruns.py TEXT [TEXT ...]

Several texts are joined into one corpus. Start-up is what the same command takes on 30 documents.
"""

import json
import math
import shutil
import sys
import tempfile
from pathlib import Path

import harness
from inputs import write_crawl, write_wet

MEGABYTES, SNAPSHOTS = 1000, 10
STRICTER = ("--experiment", "stricter", "--set", "filter.min_words=50")
FATES = "SELECT md5(string_agg(concat_ws(' ', doc_key, fate, twin_key), ',' ORDER BY doc_key)) AS fates FROM ledger"


def drop_into(data, paths, snapshots):
    for snapshot in snapshots:
        (inbox := data / "raw" / "web" / str(snapshot)).mkdir(parents=True)
        for path in paths[snapshot::SNAPSHOTS]:
            (inbox / path.name).hardlink_to(path)


def sequence(paths, root):
    """The CPU seconds of a fresh run, a stricter rerun and a tenth snapshot, and the disk that the rerun adds."""
    fresh, grown = root / "fresh", root / "grown"
    for data, snapshots in ((fresh, SNAPSHOTS), (grown, SNAPSHOTS - 1)):
        shutil.rmtree(data, ignore_errors=True)
        drop_into(data, paths, range(snapshots))

    def run(data, *arguments):
        return harness.product("run", "--workers", 1, "--data", data, *arguments).cpu

    first, before = run(fresh), harness.disk_used(fresh) - harness.disk_used(fresh / "raw")
    rerun, after = run(fresh, *STRICTER), harness.disk_used(fresh) - harness.disk_used(fresh / "raw")
    run(grown)
    drop_into(grown, paths, [SNAPSHOTS - 1])
    tenth = run(grown)
    if len({harness.product("sql", FATES, "--json", "--data", data).output for data in (fresh, grown)}) != 1:
        raise SystemExit("Adding the tenth snapshot gave another result than a fresh run.")
    return first, rerun, tenth, before, after


def commands(data, scratch):
    found = harness.product("sql", "SELECT max(id) AS id FROM ledger WHERE fate != 'kept'", "--json", "--data", data)
    document = json.loads(found.output)[0]["id"]
    for command in (
        ["list"],
        ["funnel"],
        ["explain", document],
        ["rejects", "min_words"],
        ["sql", "SELECT fate, count(*) FROM ledger GROUP BY fate"],
        ["diff", "baseline", "stricter"],
        ["report", scratch / "report.html"],
        ["export", scratch / "export", "--workers", 1],
        ["run"],
    ):
        yield command[0], harness.median_of(lambda: harness.product(*command, "--data", data)).wall  # noqa: B023


def main(sources):
    texts = [text for source in sources for text in harness.read_texts(source)]
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        tiny = [write_wet(texts[n :: len(texts) // 3][:3], small / f"{n}.warc.wet.gz") for n in range(SNAPSHOTS)]
        per_snapshot = math.ceil(MEGABYTES / SNAPSHOTS / harness.megabytes(texts) - 0.25)
        paths, _ = write_crawl(texts, (per_snapshot * SNAPSHOTS - 0.5) * harness.megabytes(texts), large)
        start_ups, totals = (
            [sorted(column)[harness.REPEATS // 2] for column in zip(*runs, strict=True)]
            for runs in (
                [sequence(files, root) for _ in range(harness.REPEATS)]
                for files, root in ((tiny, small), (paths, large))
            )
        )
        harness.print_header(
            f"{len(paths) * harness.megabytes(texts):,.0f} MB of text",
            "CPU-s",
            "Start-up",
            "Of a fresh run, start-up aside",
        )
        for number, name in enumerate(["A fresh run", "min_words changed", "A tenth snapshot added to nine"]):
            share = (totals[number] - start_ups[number]) / (totals[0] - start_ups[0])
            harness.print_row(name, totals[number], start_ups[number], f"{share:.1%}")
        print(f"\nThe data folder has {totals[3] / 1e6:,.0f} MB, and the rerun adds {totals[4] / totals[3] - 1:.2%}.")
        harness.print_header("Command", "Seconds on 30 documents", "On all")
        for (name, little), (_, much) in zip(
            commands(small / "fresh", small), commands(large / "fresh", large), strict=True
        ):
            harness.print_row(name, little, much)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
