"""How often the fineweb preset and datatrove agree to keep or drop a document, language aside.

python benchmarks/agreement.py TEXT [TEXT ...]
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import HERE, peer_python, print_header, print_row, read_texts, run, write_jsonl

from corpus_assets.filtering.api import RuleFilter
from corpus_assets.recipes.recipe import load_recipe

# What datatrove's four filters do, and no more.
FOUR_FILTERS = load_recipe("fineweb").overlaid(
    {"filter": {"languages": None, "min_language_score": None, "redact": []}}
)


def datatrove(path: Path, tokenizer: str = "spacy") -> dict:
    return json.loads(run(peer_python("datatrove"), HERE / "rules_datatrove.py", path, tokenizer).output)


def disagreements(texts: list[str], theirs: list[str | None]) -> Counter[tuple[str, str]]:
    """Who alone dropped a document, and by which rule first."""
    ours = RuleFilter(FOUR_FILTERS.filter.for_source("web")).reasons_of_all(texts)
    return Counter(
        ("corpus-assets", our[0]) if our else ("datatrove", their)
        for our, their in zip(ours, theirs, strict=True)
        if bool(our) != bool(their)
    )


def main(paths: list[str]) -> None:
    for path in paths:
        texts = read_texts(path)
        with tempfile.TemporaryDirectory() as folder:
            differing = disagreements(texts, datatrove(write_jsonl(texts, Path(folder, "text.jsonl")))["reasons"])
        print(f"\n{path}: {1 - differing.total() / len(texts):.2%} of {len(texts):,} verdicts agree")
        print_header("Dropped only by", "Rule", "Documents")
        for (tool, rule), count in differing.most_common():
            print_row(tool, rule, count)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
