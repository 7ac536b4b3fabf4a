"""The commands that say why documents met their fates."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpus_assets.cli.options import BASELINE, Data, Json, Name, opened, print_json
from corpus_assets.errors import CorpusError


def explain(
    document: Annotated[str, Argument(metavar="ID_OR_URL", help="An id, a URL or a doc_key.")],
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Show what became of a document, and why."""
    from corpus_assets.report.explain import explain
    from corpus_assets.report.terminal import print_elements

    print_elements(explain(opened(data, experiment), document))


def rejects(
    rule: Annotated[str, Argument(help="A reason in the ledger, such as min_words, or unreadable.")],
    page: Annotated[int, Option(min=1, metavar="N", help="Which page to show.")] = 1,
    limit: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Documents on a page.")] = 20,
    source: Annotated[str | None, Option(metavar="NAME", help="Only this source's.")] = None,
    only: Annotated[bool, Option("--only", help="Only those that fail nothing else.")] = False,
    experiment: Name = BASELINE,
    data: Data = None,
) -> None:
    """Page through the documents that one rule removed."""
    from corpus_assets.report.rejects import rejects_page
    from corpus_assets.report.terminal import print_elements

    print_elements(rejects_page(opened(data, experiment), rule, page, limit, source, only))


def diff(
    before: Annotated[str, Argument(metavar="EXPERIMENT")],
    after: Annotated[str, Argument(metavar="EXPERIMENT")],
    as_json: Json = False,
    data: Data = None,
) -> None:
    """Show how two experiments differ, and which documents changed fate."""
    from corpus_assets.report.diff import Diff
    from corpus_assets.report.terminal import print_elements

    found = Diff(opened(data, before), opened(data, after))
    print_json(found.to_json()) if as_json else print_elements(found.elements())


def report(
    file: Annotated[Path, Argument(metavar="FILE.html", help="The page to write.")],
    experiments: Annotated[
        list[str] | None,
        Option("--experiment", "-e", metavar="NAME", help="Default: baseline. Give two to show their diff too."),
    ] = None,
    data: Data = None,
) -> None:
    """Write one self-contained HTML page about an experiment."""
    from corpus_assets.report.page import write_page

    if len(names := experiments or [BASELINE]) > 2:
        raise CorpusError("A report is of one experiment, or of two.")
    write_page(file, *(opened(data, name) for name in names))
    print(f"Wrote {file}.")
