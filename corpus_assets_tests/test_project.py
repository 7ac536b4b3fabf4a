import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from corpus_assets_tests.commands import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path):
    """The commands first, then the Python blocks as one program."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, command in (("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"])):
        program = "\n".join(code for kind, code in blocks(page) if kind == language)
        result = subprocess.run([*command, program], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def imports_of(package):
    trees = (ast.parse(path.read_text()) for path in (PROJECT / "corpus_assets" / package).rglob("*.py"))
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.ImportFrom | ast.Import):
            yield from [node.module] if isinstance(node, ast.ImportFrom) else (alias.name for alias in node.names)


def test_imports_point_the_way_that_the_architecture_page_says():
    table = (PROJECT / "docs" / "architecture.md").read_text()
    rows = [re.findall(r"\w+", cell) for cell in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)]
    assert {package for row in rows for package in row} == {
        p.parent.name for p in PROJECT.glob("corpus_assets/*/__init__.py")
    }
    for number, row in enumerate(rows):
        below = {"errors", *(package for lower in rows[number + 1 :] for package in lower)}
        for package in row:
            imported = set(imports_of(package))
            assert {name.split(".")[1] for name in imported if name.startswith("corpus_assets.")} <= below | {package}
            assert package == "defs" or "dagster" not in imported
