"""The whole recipe: where one comes from, how changes are laid over it, and how two differ."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.recipes.dedup import DecontaminateRecipe, DedupRecipe
from corpus_assets.recipes.filter import FilterRecipe
from corpus_assets.recipes.mix import MixRecipe
from corpus_assets.recipes.outputs import EvaluateRecipe, ExportRecipe
from corpus_assets.recipes.section import Section

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
Changes = Mapping[str, Any]


class Recipe(Section):
    filter: FilterRecipe = Field(default_factory=FilterRecipe)
    dedup: DedupRecipe = Field(default_factory=DedupRecipe)
    decontaminate: DecontaminateRecipe = Field(default_factory=DecontaminateRecipe)
    mix: MixRecipe = Field(default_factory=MixRecipe)
    export: ExportRecipe = Field(default_factory=ExportRecipe)
    evaluate: EvaluateRecipe = Field(default_factory=EvaluateRecipe)

    def overlaid(self, changes: Changes) -> "Recipe":
        """Lay changes over this recipe key by key. Lists replace, and what is absent stays."""
        if nulls := [name for name in Recipe.model_fields if changes.get(name, {}) is None]:
            raise CorpusError(f"{nulls[0]} is a section, and cannot be null. Turn its keys off, as keep-all does.")
        values = merged(self.model_dump(), {name: part for name, part in changes.items() if part != {}})
        # In a mapping by source or language, null takes an entry away.
        for section in (section for section in values.values() if isinstance(section, dict)):
            for key in (key for key in section if isinstance(section[key], dict)):
                section[key] = {name: value for name, value in section[key].items() if value is not None}
        return Recipe.checked(values)

    def settings(self) -> dict[str, Any]:
        """Every value, by its dotted key."""
        return _dotted(self.model_dump())

    def differences(self, other: "Recipe") -> dict[str, tuple[Any, Any]]:
        """This recipe's value and the other's, wherever they differ."""
        mine, theirs = self.settings(), other.settings()
        pairs = {key: (mine.get(key), theirs.get(key)) for key in mine | theirs}
        # An override of null turns a rule off, which is not the same as having no override.
        return {
            key: (a, b)
            for key, (a, b) in pairs.items()
            if (a != b and {} not in (a, b)) or (key.count(".") > 2 and (key in mine) != (key in theirs))
        }

    def safeguards_lost(self, later: "Recipe") -> Iterator[str]:
        """What a later recipe no longer redacts or looks for."""
        mine, theirs = self.settings(), later.settings()
        for key in ("filter.redact", "decontaminate.eval_sets"):
            if lost := [item for item in mine[key] or () if item not in (theirs[key] or ())]:
                yield f"{key}: {', '.join(lost)}"

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def load_recipe(name: str | Path) -> Recipe:
    """A preset, or a YAML file. Either is laid over the preset that it `extends`, or else over the defaults."""
    path = PRESETS.get(str(name), Path(name))
    if not path.is_file():
        raise CorpusError(f"{name} is neither a preset nor a file. {did_you_mean(str(name), PRESETS)}")
    changes = _parse(path.read_bytes(), str(path)) or {}
    if not isinstance(changes, dict):
        raise CorpusError(f"{path} must hold sections such as `filter:` and `dedup:`.")
    base = changes.pop("extends", None)
    if base is not None and str(base) not in PRESETS:
        raise CorpusError(f"{path} extends {base}, which is not a preset. {did_you_mean(str(base), PRESETS)}")
    return (load_recipe(base) if base else Recipe()).overlaid(changes)


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Changes from texts such as `filter.min_words=50`."""
    changes: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals or not text.strip():
            raise CorpusError(f"{setting} needs a value, as in filter.min_words=50 or dedup.threshold=null.")
        changes = merged(changes, nested(key.strip(), _parse(text, setting)))
    return changes


def parse_grid(axes: Iterable[str]) -> dict[str, list[Any]]:
    """The values for each key, from texts such as `mix.temperature=1,2` or `filter.languages=[en],[de,fr]`."""
    pairs = [axis.partition("=")[::2] for axis in axes]
    grid = {key.strip(): _parse(f"[{values}]", key) for key, values in pairs}
    if empty := [key for key, values in grid.items() if not values]:
        raise CorpusError(f"{empty[0]} needs values, as in filter.min_words=30,50,100.")
    return grid


def nested(key: str, value: Any) -> dict[str, Any]:
    """The change that sets one dotted key."""
    if key.split(".")[0] not in Recipe.model_fields:
        known = Recipe().settings()
        same_end = [name for name in known if name.endswith(f".{key}")]
        raise CorpusError(f"{key} is not a setting. {did_you_mean(next(iter(same_end), key), known)}")
    for name in reversed(key.split(".")):
        value = {name: value}
    return value


def spelled(value: Any) -> str:
    """A value as `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")


def merged(base: Changes, changes: Changes) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both_mappings = value and isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_mappings else value
    return result


def _dotted(values: Changes, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {prefix + key: value}
    return flat


class _Loader(yaml.SafeLoader):
    """As YAML 1.2 has it: `no` is Norwegian and not false, `1e9` is a number, and `2024-01-31` is a name."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith((":bool", ":timestamp"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse the slips that YAML would take silently."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key, value in ((k.value, v.value) for k, v in node.value if isinstance(k, yaml.ScalarNode)):
            if key in seen and key != "<<":
                raise ValueError(f"{key} is given twice.")
            if ":" in key and value == "":
                raise ValueError(f"Put a space after the colon in {key}.")
            seen.add(key)
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        """A section with nothing in it changes nothing, unlike one that says null."""
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        empty = [key.value for key, value in pairs if value.value == "" and str(key.value) in Recipe.model_fields]
        document = super().construct_document(node)
        return document | {name: {} for name in empty} if empty else document


_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("(?i)(true|false)$"), "tTfF")
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[\d.]+[eE][-+]?\d+$"), "0123456789")


def _parse(text: str | bytes, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise CorpusError(f"{where} is not valid YAML: {' '.join(str(error).split())}") from error
