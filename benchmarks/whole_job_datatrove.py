"""FineWeb's steps in datatrove, from WET to deduplicated, redacted text. Runs in datatrove's own environment."""

import sys
from pathlib import Path

import fasttext
from datatrove.pipeline import dedup, filters
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader, WarcReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.lid import FT176LID
from loguru import logger

crawl, work, model = sys.argv[1:]
logger.remove()
# The model that we use, from our copy, in place of a download.
FT176LID.model = fasttext.load_model(model)
CONFIG = minhash.MinhashConfig(n_grams=5, num_buckets=14, hashes_per_bucket=8)


def run(*steps, tasks=1):
    for task in range(tasks):
        documents = None
        for step in steps:
            documents = step(documents, task, tasks)
        for _ in documents or ():
            pass


run(
    WarcReader(crawl),
    filters.LanguageFilter(languages=["en"]),
    filters.GopherRepetitionFilter(),
    filters.GopherQualityFilter(),
    filters.C4QualityFilter(filter_no_terminal_punct=False),
    filters.FineWebQualityFilter(),
    JsonlWriter(f"{work}/filtered"),
    dedup.MinhashDedupSignature(f"{work}/signatures", CONFIG),
)
if not any(Path(work).glob("filtered/*")):
    sys.exit()  # nothing passed, as with text in other languages, and its readers refuse an empty folder
run(dedup.MinhashDedupBuckets(f"{work}/signatures", f"{work}/buckets", config=CONFIG), tasks=CONFIG.num_buckets)
run(dedup.MinhashDedupCluster(f"{work}/buckets", f"{work}/removed", config=CONFIG))
run(
    JsonlReader(f"{work}/filtered"),
    dedup.MinhashDedupFilter(f"{work}/removed"),
    PIIFormatter(),
    JsonlWriter(f"{work}/output"),
)
