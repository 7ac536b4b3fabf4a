"""What terms, shingles and similarity mean, in plain Python."""

import unicodedata

UNSPACED = ("CJK UNIFIED", "CJK COMPATIBILITY IDEO", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA")


def term_spans(text):
    spans, open_term = [], False
    for at, character in enumerate(text):
        category = unicodedata.category(character)[0]
        if category not in "LNM":
            open_term = False
            continue
        alone = category == "L" and (character == "々" or unicodedata.name(character, "").startswith(UNSPACED))
        spans.append((spans.pop()[0] if open_term and not alone else at, at + 1))
        open_term = not alone
    return spans


def terms(text):
    return ["".join(c.lower()[0] for c in text[start:end]).replace("ς", "σ") for start, end in term_spans(text)]


def shingles(text, size=5):
    found = terms(text)
    return {tuple(found[at : at + size]) for at in range(len(found) - size + 1)}


def jaccard(a, b):
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if shared else 0.0
