"""What passage cuts mean, by brute force."""

import re
import unicodedata
from collections import defaultdict

from corpus_assets_tests.reference.terms import term_spans, terms


def line_units(text, digits_as_zero=False):
    for line in re.finditer(r"\S([^\n-\r]*\S)?", text):
        key = "".join(c.lower()[0] for c in line[0]).replace("ς", "σ")
        if digits_as_zero:
            key = "".join("0" if unicodedata.category(c)[0] == "N" else c for c in key)
        yield key, *line.span()


def sentence_units(text):
    """Enough for text whose only end marks are single ones, and which has no abbreviations."""
    for key, start, _ in line_units(text):
        for sentence in re.finditer(r"\S.*?([.!?](?=\s)|。|$)", key):
            yield sentence[0], start + sentence.start(), start + sentence.end()


def term_units(text):
    return [(term, *span) for term, span in zip(terms(text), term_spans(text), strict=True)]


def cuts(documents, split, width, keep_first=True):
    """(document, start, end, first copy) of each cut. The copy is that of its opening window."""
    units = [list(split(text)) for text in documents]
    places = defaultdict(list)
    for document, own in enumerate(units):
        keys = [key for key, _, _ in own]
        for at in range(len(own) - width + 1):
            places[tuple(keys[at : at + width])].append((document, at))
    repeated = sorted((place, same[0]) for same in places.values() if same[1:] for place in same[keep_first:])
    found, last = [], (-1, 0)
    for (document, at), (holder, first) in repeated:
        start, end = units[document][at][1], units[document][at + width - 1][2]
        # Windows that overlap make one cut. So do windows of terms that only touch.
        if document == last[0] and at - last[1] < width + (split is term_units):
            found[-1][2] = end
        else:
            copy = holder, units[holder][first][1], units[holder][first + width - 1][2]
            found.append([document, start, end, copy])
        last = document, at
    return found


def without(text, ranges):
    gone = {at for start, end in ranges for at in range(start, end)}
    return "".join(character for at, character in enumerate(text) if at not in gone)
