"""Sampled language identification beside the fastText library on whole documents.

python benchmarks/language.py TEXT [TEXT ...]
python benchmarks/language.py --labelled HPLT.jsonl.gz    # accuracy on rows with lang and lang_correct
"""

import gzip
import json
import sys
import time

import fasttext
import numpy as np
from harness import megabytes, print_header, print_row, read_texts

from corpus_assets.filtering.api import RuleFilter
from corpus_assets.filtering.language_model import model_path

# HPLT names a language by three letters, and the model mostly by two.
_PAIRS = """
ara:ar ast:ast ben:bn cat:ca ces:cs deu:de ell:el eng:en fin:fi gla:gd hin:hi mar:mr nld:nl nno:nn nob:no
pes:fa pol:pl rus:ru slk:sk spa:es tur:tr zho:zh
"""
CODES = dict(pair.split(":") for pair in _PAIRS.split())
RULES = RuleFilter({"languages": ["en"]})


def accuracy(path: str) -> None:
    with gzip.open(path) as file:
        rows = [row for row in map(json.loads, file) if row["lang_correct"]]
    truth = np.array([CODES[row["lang"][:3]] for row in rows])
    right = RULES.signals(row["text"] for row in rows)["language"] == truth
    print_header("Language", "Documents", "Right")
    print_row("all", len(rows), f"{right.mean():.1%}")
    for code in np.unique(truth):
        print_row(code, np.sum(truth == code), f"{right[truth == code].mean():.1%}")


def agreement(paths: list[str]) -> None:
    library = fasttext.load_model(str(model_path()))
    RULES.signals(["This loads the model."])
    print_header("Text", "Same label", "Same side of English at 0.65", "MB/CPU-s", "Library's MB/CPU-s")
    for path in paths:
        texts = read_texts(path)
        # One pass only: a second would find the words of the first remembered.
        start = time.process_time()
        ours = RULES.signals(texts)
        middle = time.process_time()
        answers = [library.predict(text.replace("\n", " ")) for text in texts]
        speeds = (megabytes(texts) / seconds for seconds in (middle - start, time.process_time() - middle))
        labels = np.array([label.removeprefix("__label__") for (label,), _ in answers])
        english = (labels == "en") & np.array([score >= 0.65 for _, (score,) in answers])
        same_side = english == ((ours["language"] == "en") & (ours["language_score"] >= 0.65))
        print_row(path, f"{np.mean(labels == ours['language']):.2%}", f"{same_side.mean():.2%}", *speeds)


if __name__ == "__main__":
    arguments = sys.argv[1:] or sys.exit(__doc__)
    accuracy(arguments[1]) if arguments[0] == "--labelled" else agreement(arguments)
