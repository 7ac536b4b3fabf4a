"""dolma's Gopher and C4 taggers on a JSON Lines file. Runs in dolma's own environment, and prints the CPU seconds."""

import json
import sys
import time
from pathlib import Path

from dolma.core.data_types import Document
from dolma.taggers.c4 import FasterC4Tagger
from dolma.taggers.gopher import GopherTagger

TAGGERS = GopherTagger(), FasterC4Tagger()
start = time.process_time()
with Path(sys.argv[1]).open("rb") as file:
    for record in map(json.loads, file):
        for tagger in TAGGERS:
            tagger.predict(Document(source="web", id=record["id"], text=record["text"]))
print(time.process_time() - start)
