"""What the filter's signals and line edits mean, in plain Python."""

import re
import unicodedata
from collections import Counter

from corpus_assets.filtering.stopwords import ENGLISH
from corpus_assets.text.sentences import END_MARKS
from corpus_assets_tests.reference.words import lines, paragraphs, sentences, tokens_and_words

STOPWORDS = set(ENGLISH.split())
POLICY = ("terms of use", "privacy policy", "cookie policy", "uses cookies", "use of cookies", "use cookies")
ELLIPSES = ("...", "…")


def share(count, total):
    return count / max(total, 1)


def length(text):
    return len(text) - text.count("\r\n")


def later_copies(items):
    return list((Counter(items) - Counter(set(items))).elements())


def is_capitals(word):
    letters = [character for character in word if character.isalpha()]
    return len(letters) >= 2 and all(letter.isupper() for letter in letters)


def basic(text, words=None):
    """The signals of the nine basic rules, for English."""
    words = tokens_and_words(text)[1] if words is None else words
    all_lines, all_paragraphs = lines(text), paragraphs(text)
    symbols = sum(unicodedata.category(c)[0] not in "LNM" and not c.isspace() for c in text)
    return {
        "words": len(words),
        "symbol_ratio": share(symbols, length(text)),
        "caps_ratio": share(sum(map(is_capitals, words)), len(words)),
        "duplicate_line_ratio": share(len(later_copies(all_lines)), len(all_lines)),
        "duplicate_paragraph_ratio": share(len(later_copies(all_paragraphs)), len(all_paragraphs)),
        "stopword_ratio": share(sum(w.isascii() and w.lower() in STOPWORDS for w in words), len(words)),
        "ellipsis_ending": text.rstrip().endswith(ELLIPSES),
        "mean_word_length": share(sum(map(len, words)), len(words)),
        "lines_with_ellipsis_ratio": share(sum(line.endswith(ELLIPSES) for line in all_lines), len(all_lines)),
    }


def quality(text):
    (tokens, words), all_lines = tokens_and_words(text), lines(text)
    signals = basic(text, words) | {
        "hash_ratio": share(tokens.count("#"), len(tokens)),
        "ellipsis_ratio": share(sum(map(text.count, ELLIPSES)), len(tokens)),
        "alphabetic_ratio": share(sum(any(map(str.isalpha, token)) for token in tokens), len(tokens)),
        "gopher_stopwords": len({"the", "be", "to", "of", "and", "that", "have", "with"} & set(tokens)),
        "duplicate_line_char_ratio": share(sum(map(len, later_copies(all_lines))), length(text)),
        "duplicate_paragraph_char_ratio": share(sum(map(len, later_copies(paragraphs(text)))), length(text)),
        "bullet_line_ratio": share(sum(line[0] in "•-" for line in all_lines), len(all_lines)),
        "short_punctuated_lines": sum(line[-1] in END_MARKS and len(line.split()) < 3 for line in all_lines),
        "bare_javascript_lines": sum(line.isascii() and line.lower() == "javascript" for line in all_lines),
    }
    if 2 * len(re.findall("[\u0e00-\u107f\u1780-\u17ff]", text)) > sum(map(len, words)):
        signals["mean_word_length"] = float("nan")
    return signals


def ngrams(items, n):
    return [tuple(items[at : at + n]) for at in range(len(items) - n + 1)]


def repetition(text):
    tokens, signals = tokens_and_words(text)[0], {}
    for n in range(2, 5):
        top = sum(len(" ".join(gram)) * count for gram, count in Counter(ngrams(tokens, n)).most_common(1))
        signals[f"top_{n}gram_ratio"] = share(top, length(text))
    for n in range(5, 11):
        grams, seen, at, characters = ngrams(tokens, n), set(), 0, 0
        while at < len(grams):
            repeated = grams[at] in seen
            seen.add(grams[at])
            characters += repeated * len("".join(grams[at]))
            at += n if repeated else 1
        signals[f"duplicate_{n}gram_ratio"] = share(characters, length(text))
    return signals


def repeated_phrases(text, n):
    return len(later_copies(ngrams(tokens_and_words(text)[1], n)))


def c4_lines(text, longest, unfinished, fewest):
    """The edited text, and a count of lines by what happened to them."""
    kept, counts = [], Counter()
    for whole in lines(text):
        if any(len(word) > longest for word in whole.split()):
            counts["long_word"] += 1
            continue
        line = re.sub(r"\[[0-9]*]|\[edit]|\[citation needed]", "", whole)
        counts["citation"] += line != whole
        lower = line.encode().lower().decode()
        if unfinished and (not line.endswith(tuple('.?!"')) or line.endswith("...")):
            counts["unfinished"] += 1
        elif len(line.split()) < fewest:
            counts["few_words"] += 1
        else:
            counts["lorem_ipsum"] += "lorem ipsum" in lower
            if "javascript" in lower:
                counts["javascript"] += 1
                continue
            counts["curly_bracket"] += "{" in line
            if any(phrase in lower for phrase in POLICY):
                counts["policy"] += 1
            else:
                kept.append(line)
    return "\n".join(kept), counts


def edited(text):
    all_lines, breaks = lines(text), len(re.findall("\r\n|[\n\v\f\r]", text))
    return {
        "characters": length(text),
        "sentences": len(sentences(text)),
        "punctuated_line_ratio": share(sum(line[-1] in END_MARKS for line in all_lines), len(all_lines)),
        "short_line_ratio": share(sum(len(line) <= 30 for line in all_lines), len(all_lines)),
        "edited_duplicate_char_ratio": share(sum(map(len, later_copies(all_lines))), length(text) - breaks),
        "newline_ratio": share(breaks, len(tokens_and_words(text)[0])),
    }
