"""Block lists of words, domains and URL prefixes. Each is one hash table, so length costs nothing."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import uint64

from corpus_assets.errors import CorpusError
from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import mix64
from corpus_assets.text.hashsets import contains, hash_set
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.words import Tokens, flag_bytes, parts, tokenize

_AUTHORITY = r"^(?:[a-z][a-z0-9+.-]*://|//)?(?:[^/?#@]*@)?"


def word_table(paths: Iterable[str]) -> np.ndarray:
    """The hash of every entry, and the complement of the hash of every start of one."""
    keys = []
    for entries in parts(Texts.of(_entries(paths))):
        tokens = _matching_tokens(entries.to_arrow())
        _chain(tokens.hashes, tokens.offsets, chained := np.empty_like(tokens.hashes))
        keys += [chained[tokens.offsets[1:][np.diff(tokens.offsets) > 0] - 1], ~chained]
    return hash_set(np.concatenate(keys))


def count_blocked_words(texts: Texts, table: np.ndarray) -> np.ndarray:
    tokens, counts = _matching_tokens(texts.to_arrow()), np.zeros(len(texts.offsets) - 1, np.int64)
    _count_phrases(tokens.hashes, tokens.offsets, table, counts)
    return counts


def _matching_tokens(strings: pa.Array) -> Tokens:
    texts = Texts.of(pc.replace_substring(pc.utf8_lower(strings), "ς", "σ"))
    return tokenize(texts, flag_bytes(texts, for_matching=True))


def domain_table(paths: Iterable[str]) -> np.ndarray:
    # A line of a hosts file has an address before its domain.
    domains = pc.replace_substring_regex(_entries(paths), r"^[0-9.:]+\s+|\s+#.*", "")
    return _prefix_table(_reversed_hosts(pc.utf8_ltrim(domains, "*.")))


def blocked_domains(urls: pa.Array, table: np.ndarray) -> np.ndarray:
    """A domain is blocked when a listed one is the start of it, written backwards."""
    return _has_prefix(urls, _reversed_hosts(urls), table)


def url_table(paths: Iterable[str]) -> np.ndarray:
    return _prefix_table(_plain_urls(_entries(paths)))


def blocked_urls(urls: pa.Array, table: np.ndarray) -> np.ndarray:
    return _has_prefix(urls, _plain_urls(urls), table)


def _entries(paths: Iterable[str]) -> pa.Array:
    """The trimmed lines of the files, but for blank ones and comments."""
    contents = []
    for path in paths:
        try:
            contents.append(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise CorpusError(f"Cannot read the block list {path}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise CorpusError(f"The block list {path} is not UTF-8 text. Unpack or convert it.") from error
    lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array(contents, pa.large_string()), "\n").flatten())
    return lines.filter(pc.match_substring_regex(lines, "^[^#]"))


def _normalized(urls: pa.Array, kept: str) -> pa.Array:
    """The part of each URL after its scheme and user that `kept` captures, in lower case."""
    lowered = pc.utf8_lower(pc.utf8_trim_whitespace(urls.fill_null("")))
    return pc.extract_regex(lowered, _AUTHORITY + kept).field(0)


def _reversed_hosts(urls: pa.Array) -> pa.Array:
    """`https://www.Example.com:80/a` gives `moc.elpmaxe.www.`."""
    hosts = pc.utf8_rtrim(_normalized(urls, r"(?P<host>\[[^\]]*\]|[^/:?#\\]*)"), ".")
    wide = pc.invert(pc.string_is_ascii(hosts))
    punycode = pa.array([_punycode(host) for host in hosts.filter(wide).to_pylist()], hosts.type)
    return pc.utf8_reverse(pc.utf8_replace_slice(pc.replace_with_mask(hosts, wide, punycode), 0, 0, "."))


def _punycode(host: str) -> str:
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host


def _plain_urls(urls: pa.Array) -> pa.Array:
    """`https://www.Example.com:80/a` gives `example.com/a`. A bare host gains a slash, to match whole."""
    return pc.replace_substring_regex(
        _normalized(urls, r"(?:www\.)?(?P<rest>.*)"), r"^([^/:?#]*)(?::[0-9]*)?/?", r"\1/", max_replacements=1
    )


def _prefix_table(entries: pa.Array) -> np.ndarray:
    texts = Texts.of(entries.filter(pc.greater(pc.binary_length(entries), 1)))
    _hash_entries(*texts, keys := np.zeros(len(texts.offsets) - 1, uint64))
    return hash_set(keys)


def _has_prefix(urls: pa.Array, strings: pa.Array, table: np.ndarray) -> np.ndarray:
    _find_prefixes(*Texts.of(strings), table, found := np.zeros(len(urls)))
    return np.where(pc.binary_length(urls).fill_null(0).to_numpy() > 0, found, np.nan)


@step
def _extend(chain: uint64, item: uint64) -> uint64:
    return mix64(chain + item + uint64(1))


@kernel
def _hash_entries(data: np.ndarray, offsets: np.ndarray, keys: np.ndarray) -> None:
    for entry in range(len(keys)):
        for at in range(offsets[entry], offsets[entry + 1]):
            keys[entry] = _extend(keys[entry], uint64(data[at]))


@kernel
def _find_prefixes(data: np.ndarray, offsets: np.ndarray, table: np.ndarray, found: np.ndarray) -> None:
    for document in range(len(found)):
        chain = uint64(0)
        for at in range(offsets[document], offsets[document + 1]):
            chain = _extend(chain, uint64(data[at]))
            if contains(table, chain):
                found[document] = 1


@kernel
def _chain(hashes: np.ndarray, offsets: np.ndarray, chained: np.ndarray) -> None:
    for entry in range(len(offsets) - 1):
        chain = uint64(0)
        for token in range(offsets[entry], offsets[entry + 1]):
            chain = chained[token] = _extend(chain, hashes[token])


@kernel
def _count_phrases(hashes: np.ndarray, offsets: np.ndarray, table: np.ndarray, counts: np.ndarray) -> None:
    for document in range(len(counts)):
        for first in range(offsets[document], offsets[document + 1]):
            chain = uint64(0)
            for token in range(first, offsets[document + 1]):
                chain = _extend(chain, hashes[uint64(token)])
                if not contains(table, ~chain):
                    break
                counts[document] += contains(table, chain)
