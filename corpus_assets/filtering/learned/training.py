"""Training a model and storing it. Each function is a task for one worker."""

from collections.abc import Callable, Sequence
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.filtering.learned.model import Model
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.corpus import Shard
from corpus_assets.store.files import Manifest
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import Job

VERSION = 2  # raise it when the same text would give another sample or model
# Peak bytes for each word of the sample. The default `training_words` fits the default budget.
_CLASSIFIER_BYTES, _NGRAM_BYTES = 50, 150
_TEXT_BYTES = 6


class Training(Manifest):
    documents: int
    words: int
    positives: int | None = None  # how many of the documents
    held_out_auc: float | None = None


def named(folder: DataFolder, kind: Any, settings: FilterSettings, *inputs: object) -> Model:
    """The model that these inputs give, whether or not it has been trained yet."""
    sample = settings.training_words, settings.training_seed
    file = folder.derived("models", kind, VERSION, sample, inputs, suffix=".arrow")
    return Model(kind, file.stem, file)


def train_missing(
    job: Job, train: Callable[..., None], settings: FilterSettings, inputs: dict[Model, tuple[Any, ...]]
) -> None:
    tasks = [
        (model, settings, job.budget, *of_model)
        for model, of_model in inputs.items()
        if not all(file.exists() for file in model.stored_files)
    ]
    list(job.map("Training", train, tasks, size=len(tasks) * settings.training_words * _TEXT_BYTES))


def train_quality(
    model: Model, settings: FilterSettings, budget: int, curated: Sequence[Shard], crawl: Sequence[Shard]
) -> None:
    from corpus_assets.filtering.learned.samples import LONGEST_EXAMPLE, sample_examples, sample_shards
    from corpus_assets.models.classifier import train_classifier

    if settings.quality_examples:
        good, other = sample_examples(settings)
    else:
        good, other = (sample_shards(shards, settings, LONGEST_EXAMPLE) for shards in (curated, crawl))
    _check_memory(words := good.words + other.words, _CLASSIFIER_BYTES, budget)
    classifier = train_classifier(good.texts, other.texts)
    classifier.save(model.file)
    Training(
        documents=good.documents + other.documents,
        words=words,
        positives=good.documents,
        held_out_auc=classifier.held_out_auc,
    ).save(model.record, model.record.parent)


def train_ngrams(
    model: Model, settings: FilterSettings, budget: int, reference: Sequence[Shard], language: str
) -> None:
    from corpus_assets.filtering.learned.samples import sample_shards
    from corpus_assets.models.arpa import write_arpa
    from corpus_assets.models.kneser_ney import estimate

    sample = sample_shards(reference, settings, settings.training_words, language)
    _check_memory(sample.words, _NGRAM_BYTES, budget)
    ngrams = estimate(sample.texts)
    ngrams.save(model.file)
    write_arpa(ngrams, model.arpa)
    Training(documents=sample.documents, words=sample.words).save(model.record, model.record.parent)


def _check_memory(words: int, bytes_a_word: int, budget: int) -> None:
    """A smaller sample would fit, but then verdicts would depend on the machine."""
    if (needed := words * bytes_a_word) > budget:
        raise CorpusError(
            f"Training on {words:,} words needs {needed / budget:.2f} times the memory that a worker has. "
            "Raise --memory or lower filter.training_words by that factor."
        )
