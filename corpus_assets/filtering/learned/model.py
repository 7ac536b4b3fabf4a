"""A model by name. It is loaded only to score, so a run that has all its scores loads no kernel."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.files import content_digest, fingerprint


@dataclass(frozen=True)
class Model:
    kind: Literal["classifier", "5-gram", "fastText", "KenLM"]
    key: str  # changes with all that its scores depend on
    file: Path
    label: str = ""  # fastText's good class
    tokenizer: Path | None = None  # KenLM's SentencePiece model

    @property
    def is_own(self) -> bool:
        return self.kind in ("fastText", "KenLM")

    @property
    def arpa(self) -> Path:
        return self.file.with_suffix(".arpa")

    @property
    def record(self) -> Path:
        """What it was trained on. Written last."""
        return self.file.with_suffix(".json")

    @property
    def stored_files(self) -> list[Path]:
        return [] if self.is_own else [self.file, self.record] + [self.arpa] * (self.kind == "5-gram")


class Scorers(NamedTuple):
    """Loaded models, each with a `score(texts)`."""

    classifier: Any = None
    by_language: Mapping[str, Any] = {}

    @classmethod
    def of(cls, classifier: Model | None, by_language: Mapping[str, Model]) -> "Scorers":
        return cls(classifier and _load(classifier), {name: _load(m) for name, m in by_language.items()})


def own_classifier(settings: FilterSettings) -> Model | None:
    if not (path := settings.quality_model):
        return None
    label = settings.quality_label or ""
    return Model("fastText", fingerprint(content_digest(path), label), Path(path), label)


def own_language_models(settings: FilterSettings) -> dict[str, Model]:
    paths, tokenizers = settings.perplexity_models or {}, settings.perplexity_tokenizers or {}
    models = {}
    for language, path in paths.items():
        tokenizer = Path(tokenizers[language]) if language in tokenizers else None
        key = fingerprint(content_digest(path), tokenizer and content_digest(tokenizer))
        models[language] = Model("KenLM", key, Path(path), tokenizer=tokenizer)
    return models


@lru_cache(maxsize=256)  # a worker loads each once, not once a shard
def _load(model: Model) -> Any:
    from corpus_assets.models import classifier, ngrams, own_fasttext, own_kenlm

    match model.kind:
        case "classifier":
            return classifier.QualityClassifier.load(model.file)
        case "5-gram":
            return ngrams.NgramModel.load(model.file)
        case "fastText":
            return own_fasttext.FastTextClassifier(model.file, model.label)
        case "KenLM":
            return own_kenlm.KenLanguageModel(model.file, model.tokenizer)
