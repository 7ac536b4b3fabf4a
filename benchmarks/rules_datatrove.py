"""datatrove's four FineWeb filters on a JSON Lines file. Runs in datatrove's own environment.

Prints JSON: the CPU seconds taken, start-up aside, and each document's first reason, or null if it is kept.
"""

import json
import sys
import time
from pathlib import Path

from datatrove.data import Document
from datatrove.pipeline import filters
from datatrove.pipeline.readers import JsonlReader
from datatrove.utils import word_tokenizers

path, tokenizer = Path(sys.argv[1]), sys.argv[2]
if tokenizer == "split":
    word_tokenizers.SpaCyTokenizer.word_tokenize = lambda self, text: text.split()
    word_tokenizers.SpaCyTokenizer.span_tokenize = lambda self, text: word_tokenizers.simple_span_tokenize(
        text, [sentence for sentence in text.split(". ") if sentence]
    )
CHAIN = [
    filters.GopherRepetitionFilter(),
    filters.GopherQualityFilter(),
    filters.C4QualityFilter(filter_no_terminal_punct=False),
    filters.FineWebQualityFilter(),
]


def first_reason(document):
    verdicts = (step.filter(document) for step in CHAIN)
    return next((verdict[1] for verdict in verdicts if verdict is not True), None)


first_reason(Document("This loads the tokenizer.", "0"))
start = time.process_time()
reasons = [first_reason(document) for document in JsonlReader(str(path.parent), glob_pattern=path.name).run()]
print(json.dumps({"cpu": time.process_time() - start, "reasons": reasons}))
