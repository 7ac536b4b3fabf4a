"""A user's own KenLM model, alone or with a SentencePiece model as CCNet publishes them."""

import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

from corpus_assets.errors import CorpusError
from corpus_assets.models.perplexity import Likelihoods
from corpus_assets.text.buffers import Texts

# The marks that CCNet's models saw in ASCII, by what they became.
_ASCII_FOR = {
    '"': "«»“”„《》「」", "'": "´’", "-": "–━►", " - ": "—", ",": "、，", ".": "。", ". ": "．", "...": "…",
    ":": "∶：", ";": "；", "!": "！", "?": "？", "%": "％", "~": "～",
    "(": "（", ")": "）", "<": "\u3008", ">": "\u3009", "[": "【", "]": "】",
}  # fmt: skip


class KenLanguageModel:
    def __init__(self, path: Path, sentencepiece_path: Path | None = None) -> None:
        """`path` is an ARPA or a KenLM binary file."""
        try:
            import kenlm
            import sentencepiece
        except ImportError as error:
            raise CorpusError(
                f"Reading {path} needs the kenlm extra. Install it with: pip install 'corpus-assets[kenlm]'"
            ) from error
        config = kenlm.Config()
        config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
        try:
            self._model = kenlm.Model(str(path), config)
        except (OSError, UnicodeDecodeError) as error:
            raise CorpusError(f"KenLM cannot load {path}. Name a whole ARPA or KenLM binary file.") from error
        self._pieces = None
        if sentencepiece_path:
            try:
                self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(sentencepiece_path))
            except (OSError, RuntimeError, ValueError) as error:
                raise CorpusError(
                    f"SentencePiece cannot load {sentencepiece_path}. Name a whole .model file."
                ) from error

    def score(self, texts: Texts) -> Likelihoods:
        """With SentencePiece a document is one sentence, as in CCNet. Without, each line is, as written."""
        count = len(texts.offsets) - 1
        result = Likelihoods(np.zeros(count), np.zeros(count, np.int64))
        for i, text in enumerate(texts.to_arrow()):
            # KenLM takes one sentence a call, splits it at ASCII white space, and would stop at a null.
            for sentence in self._prepared(text.as_py()).encode().replace(b"\0", b" ").split(b"\n"):
                if words := len(sentence.split()):
                    result.log10[i] += self._model.score(sentence)
                    result.tokens[i] += words + 1
        return result

    def _prepared(self, text: str) -> str:
        if self._pieces is None:
            return text
        return " ".join(self._pieces.encode(ccnet_normalized(text), out_type=str))


def ccnet_normalized(text: str) -> str:
    """Lower case, digits as 0, ASCII marks, and no accents or control characters, not even line breaks."""
    return unicodedata.normalize("NFD", text.strip().lower()).translate(_replacements())


@cache
def _replacements() -> dict[int, str]:
    by_category = {"Mn": "", "Cc": "", "Nd": "0"}
    categories = ((point, unicodedata.category(chr(point))) for point in range(0xF0000))
    table = {point: by_category[category] for point, category in categories if category in by_category}
    return table | {ord(mark): plain for plain, marks in _ASCII_FOR.items() for mark in marks}
