"""The options that commands share, and the ways they open an experiment and print."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from corpus_assets.experiments.published import Experiment

BASELINE = "baseline"
Data = Annotated[
    Path | None,
    Option("--data", metavar="DIR", help="The data folder. Default: CORPUS_ASSETS_DATA, or ./data."),
]
Name = Annotated[str, Option("--experiment", "-e", metavar="NAME", help="The experiment.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]
Preset = Annotated[
    str | None,
    Option("--recipe", metavar="PRESET|FILE", help="Replace the experiment's recipe with this one."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in filter.min_words=50."),
]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Processes. Default: one for each core.")]
Memory = Annotated[str | None, Option(metavar="SIZE", help="Memory for each worker, such as 4GB. Default: 1GiB.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")]


def opened(data: Path | None, name: str) -> "Experiment":
    """An experiment's results, with a warning if they are stale."""
    from corpus_assets.experiments.published import Experiment, staleness
    from corpus_assets.store.folder import DataFolder

    experiment = Experiment.open(DataFolder.at(data), name)
    if stale := staleness(experiment.folder, name):
        from corpus_assets.report.terminal import warn

        warn(f"{name} is stale: {stale.why}. `corpus-assets run --experiment {name}` brings it up to date.")
    return experiment


def print_json(value: Any) -> None:
    import json

    # ASCII only, so that no control character in a document reaches the terminal.
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None, allow_nan=False))
