"""The dataset card that goes with every export."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from corpus_assets.recipes.recipe import Recipe
from corpus_assets.report import funnel
from corpus_assets.report.elements import Element, Listing, Note, Table
from corpus_assets.report.markdown import to_markdown
from corpus_assets.store.results import Results


def dataset_card(results: Results, recipe: Recipe, manifest: Mapping[str, Any]) -> str:
    corpus, format = results.decided, manifest["format"]
    about = (
        f"The view {manifest['view']} of the experiment {manifest['experiment']}, made by corpus-assets: "
        f"{manifest['rows']:,} rows in order. manifest.json lists each file with its checksum."
    )
    header: dict[str, Any] = {"pretty_name": manifest["experiment"]}
    if format == "tokens":
        about += (
            f" Each part is in Megatron's indexed format: {manifest['dtype']} token ids, "
            f"with {manifest['end_of_text']} after every document."
        )
    else:
        header["configs"] = [{"config_name": "default", "data_files": f"part-*.{format}"}]
    elements: list[Element] = [
        Note(about),
        *_cautions(recipe, manifest),
        funnel.funnel_table(corpus.funnel),
        funnel.sources_table(corpus.funnel),
    ]
    elements += [funnel.rules_table(corpus), funnel.duplicates_table(corpus)]
    if "mix" in results.stages:
        elements.append(funnel.mix_table(corpus))
    elements.append(Listing.of("Recipe", recipe.to_yaml()))
    return f"---\n{yaml.safe_dump(header)}---\n\n# Dataset card\n\n{to_markdown(elements)}\n"


def _cautions(recipe: Recipe, manifest: Mapping[str, Any]) -> Iterator[Element]:
    if manifest["stale"]:
        yield Note(f"These results were stale when they were exported: {manifest['stale']}.", warning=True)
    rows = [[source, ", ".join(kinds) or "nothing"] for source, kinds in manifest["redacted"].items()]
    note = "The input's other fields are as they were read." * recipe.export.with_metadata
    yield Table("Personal data", ["source", "redacted in these files"], rows, note)
