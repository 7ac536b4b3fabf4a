"""Running the product as its users do."""

import json
import os
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from corpus_assets.cli import app
from corpus_assets.demo.documents import documents
from corpus_assets.experiments.launch import Launch, read_batch
from corpus_assets.store.views import open_views
from corpus_assets.store.workers import start_job

PROJECT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "corpus_assets"]
MAIN = ("filter", "dedup", "decontaminate", "mix")


def cli(folder, *arguments, **options):
    """A command in this process. A user's mistake comes out as the CorpusError that it is."""
    result = CliRunner().invoke(app, [*map(str, arguments), "--data", str(folder.root)], **options)
    if result.exception and not isinstance(result.exception, SystemExit):
        raise result.exception
    return result


def sql(folder, query, experiment="baseline"):
    return json.loads(cli(folder, "sql", query, "--json", "--experiment", experiment).stdout)


def shell(*arguments, **options):
    """A command in a process of its own."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(r if isinstance(r, dict) else {"text": r}) + "\n" for r in records))
    return path


def pages(count, start=0):
    """Readable documents with junk and duplicates among them."""
    return list(documents("web"))[start : start + count]


def run_without_dagster(folder, paths=None, changes=None, experiment="baseline", stages=MAIN, **compute):
    """What a run's steps do, for tests that need many runs. Returns the experiment and the tasks that ran."""
    with start_job(folder, **{"workers": 1} | compute) as job:
        for batch, path in (paths or {}).items():
            read_batch(job, batch, [str(path)], {})
        launch = Launch(folder, experiment, os.urandom(8).hex(), changes or {}, stages, "filter" in stages)
        for stage in stages:
            result, _ = launch.advance(job, stage)
        return result, job.tasks_run


def outcome(experiment):
    """All that a user can see of a result, to compare with another."""
    with open_views(experiment.results) as views:
        queries = ("ledger ORDER BY doc_key", "mixed ORDER BY position", "cuts ORDER BY ALL")
        return [views.execute(f"FROM {query}").fetchall() for query in queries]
