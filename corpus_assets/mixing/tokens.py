"""Counting and encoding with a Hugging Face tokenizer."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.recipes.section import UserPath
from corpus_assets.store.corpus import Corpus, Shard
from corpus_assets.store.database import write
from corpus_assets.store.files import atomically, content_digest
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import Job
from corpus_assets.text.buffers import Texts

VERSION = 1
_END_MARKS = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "[SEP]")
_BYTES_AT_ONCE = 2**21


def stored_tokenizer(folder: DataFolder, name: str) -> Path:
    """A copy in the data folder, so that a named tokenizer is downloaded once and every worker can read it."""
    is_file = isinstance(name, UserPath)
    path = folder.derived("tokenizers", content_digest(name) if is_file else name, suffix=".json")
    if not path.exists():
        try:
            original = Path(name if is_file else _download(name))
            _load(original)
        except Exception as error:  # the hub's and the tokenizer's errors share no narrower base
            raise CorpusError(f"Cannot load mix.tokenizer {name}: {str(error).splitlines()[0]}") from error
        with atomically(path) as temporary:
            temporary.write_bytes(original.read_bytes())
    return path


def token_counts(job: Job, corpus: Corpus, name: str) -> dict[int, Path]:
    """For each shard's id, a file with the `tokens` of each of its rows."""
    tokenizer = stored_tokenizer(job.folder, name)
    digest = content_digest(tokenizer)
    files = [(s, job.folder.derived("token-counts", s.text_key, digest, VERSION)) for s in corpus.shards]
    work = [(shard, tokenizer, file) for shard, file in files if not file.exists()]
    list(job.map("Counting tokens", _store_counts, work, size=10 * sum(task[0].bytes for task in work)))
    return {shard.id: file for shard, file in files}


def encode(tokenizer: Path, texts: pa.Array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Token ids end to end, and each document's count, for a few documents at a time."""
    offsets = Texts.of(texts).offsets
    cuts = np.unique(np.searchsorted(offsets[:-1], np.arange(offsets[0], offsets[-1] + 1, _BYTES_AT_ONCE)))
    for start, end in pairwise([*cuts.tolist(), len(texts)]):
        documents = [text or "" for text in texts[start:end].to_pylist()]
        # A document that mentions an end-of-text mark must not end there.
        encodings = _load(tokenizer).encode_batch(
            documents, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        ids = [np.from_dlpack(encoding.ids_dlpack) for encoding in encodings]
        if ids:
            yield np.concatenate(ids), np.fromiter(map(len, ids), np.int64)


def end_of_text(tokenizer: Path, token: str | None) -> int:
    for mark in [token] if token else _END_MARKS:
        if (number := _load(tokenizer).token_to_id(mark)) is not None:
            return number
    raise CorpusError(f"The tokenizer has no {token or 'usual end-of-text'} token. Name one in export.end_of_text.")


def id_type(tokenizer: Path) -> type:
    return np.uint16 if max(_load(tokenizer).get_vocab().values()) < 2**16 else np.int32


def _store_counts(shard: Shard, tokenizer: Path, file: Path) -> None:
    counts = np.concatenate([counts for _, counts in encode(tokenizer, shard.texts())])
    write(file, pa.table({"tokens": counts}))


def _download(name: str) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    return hf_hub_download(name, "tokenizer.json")


@cache
def _load(path: Path) -> Any:
    import tokenizers

    tokenizers.set_max_threads(1)  # the workers are the parallelism
    return tokenizers.Tokenizer.from_file(str(path)).compile()
