"""The quality classifier against scikit-learn, and the n-gram model against KenLM.

    python benchmarks/models.py CURATED CRAWL [LABELLED.jsonl.gz]

LABELLED has a `text` and a `label` of 0 or 1 on each line. The kenlm extra must be installed.
"""

import gzip
import json
import sys
import tempfile
import tracemalloc
from pathlib import Path

import kenlm
import numpy as np
from harness import cpu_seconds, megabytes, print_header, print_row, read_texts
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import roc_auc_score

from corpus_assets.models.arpa import write_arpa
from corpus_assets.models.classifier import train_classifier
from corpus_assets.models.kneser_ney import estimate
from corpus_assets.models.ngrams import NgramModel
from corpus_assets.text.buffers import Texts
from corpus_assets_tests.reference.terms import terms


def print_speeds(job: str, documents: list[str], ours: float, theirs: float) -> None:
    print_row(job, megabytes(documents) / ours, megabytes(documents) / theirs, theirs / ours)


def classifier_accuracy(curated: list[str], crawl: list[str], labelled: str | None) -> None:
    model = train_classifier(Texts.of(curated), Texts.of(crawl))
    print_header("Trained on", "Tested on", "AUC")
    print_row("curated against crawl", "a held-out fifth", f"{model.held_out_auc:.4f}")
    if labelled:
        with gzip.open(labelled) as file:
            rows = list(map(json.loads, file))
        auc = roc_auc_score([row["label"] for row in rows], model.score(Texts.of(r["text"] for r in rows)))
        print_row("curated against crawl", "all the labelled documents", auc)
        kinds = (Texts.of(row["text"] for row in rows if row["label"] == label) for label in (1, 0))
        print_row("the labelled documents", "a held-out fifth", train_classifier(*kinds).held_out_auc)


def classifier_speed(curated: list[str], crawl: list[str]) -> None:
    model, vectorizer = train_classifier(Texts.of(curated), Texts.of(crawl)), HashingVectorizer()
    peer = SGDClassifier(loss="log_loss").fit(vectorizer.transform([curated[0], crawl[0]]), [1, 0])
    texts = Texts.of(crawl)
    print_header("Classifying", "Ours, MB/CPU-s", "scikit-learn, MB/CPU-s", "Times as fast")
    theirs = cpu_seconds(lambda: peer.predict(vectorizer.transform(crawl)), warm_up=False)
    print_speeds("crawl", crawl, cpu_seconds(lambda: model.score(texts)), theirs)


def language_model(curated: list[str], crawl: list[str], scratch: Path) -> None:
    held_out = curated[::5]
    training = Texts.of(text for number, text in enumerate(curated) if number % 5)
    model = NgramModel.load(estimate(training).save(scratch / "model"))
    arpa = scratch / "model.arpa"
    print_header("Tokens trained on", "N-grams", "Estimating, CPU-s", "Writing ARPA, CPU-s", "Bytes a token")
    seconds = cpu_seconds(lambda: estimate(training)), cpu_seconds(lambda: write_arpa(model, arpa))
    tokens = model.score(training).tokens.sum()
    print_row(f"{tokens:,}", f"{sum(model.counts):,}", *seconds, peak_memory_of_estimating(training) / tokens)

    peer = kenlm.Model(str(arpa))
    print_header("Scoring", "Ours, MB/CPU-s", "KenLM, MB/CPU-s", "Times as fast")
    differences = [
        scoring(name, documents, model, peer)
        for name, documents in {"crawl": crawl, "held-out curated text": held_out}.items()
    ]
    print(f"\nLargest difference from KenLM in a document's log10 probability: {max(differences):.5f}")


def peak_memory_of_estimating(texts: Texts) -> int:
    tracemalloc.start()
    estimate(texts)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def scoring(name: str, documents: list[str], model: NgramModel, peer: kenlm.Model) -> float:
    # KenLM is handed its sentences ready made. Our time includes finding the terms.
    lines = ((" ".join(terms(line)).encode() for line in text.split("\n")) for text in documents)
    sentences, texts = [list(filter(None, document)) for document in lines], Texts.of(documents)
    theirs = cpu_seconds(lambda: [sum(map(peer.score, document)) for document in sentences])
    print_speeds(name, documents, cpu_seconds(lambda: model.score(texts)), theirs)
    # KenLM's own sum of a sentence is in single precision, which a long one outgrows.
    exact = [sum(word[0] for line in document for word in peer.full_scores(line)) for document in sentences]
    return np.abs(model.score(texts).log10 - exact).max()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        raise SystemExit(__doc__)
    curated, crawl = map(read_texts, sys.argv[1:3])
    classifier_accuracy(curated, crawl, next(iter(sys.argv[3:]), None))
    classifier_speed(curated, crawl)
    with tempfile.TemporaryDirectory() as scratch:
        language_model(curated, crawl, Path(scratch))
