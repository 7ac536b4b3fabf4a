"""The command line: parse, call, print. Commands import what they need when run, so that help is quick."""

import atexit
import gc
import logging
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from corpus_assets.cli import audit, housekeeping, launch, read
from corpus_assets.errors import CorpusError

app = typer.Typer(
    help="Turn raw crawls and other text into a filtered, deduplicated, source-weighted training mix.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"corpus-assets {version('corpus-assets')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _explaining_faults(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def explained(**arguments: Any) -> None:
        from corpus_assets.store.faults import faults_explained
        from corpus_assets.store.folder import DataFolder

        with faults_explained(DataFolder.at(arguments["data"])):
            command(**arguments)

    return explained


for command in (
    *(launch.run, launch.demo, launch.ui, launch.sweep),
    *(read.list_, read.recipe, read.funnel, read.sql, read.export),
    *(audit.explain, audit.rejects, audit.diff, audit.report),
    *(housekeeping.drop, housekeeping.gc),
):
    app.command(command.__name__.rstrip("_"))(_explaining_faults(command))


def main() -> None:
    log = logging.getLogger("corpus_assets")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # Imports make a million objects and next to no garbage. Searching them costs a second, half of it on exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="corpus-assets")
    except (CorpusError, OSError) as error:
        from corpus_assets.report.terminal import warn

        warn(str(error), "Error", "red")
        sys.exit(1)
