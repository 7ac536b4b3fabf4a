"""What tokens, words, lines and sentences mean, in plain Python."""

import re
import unicodedata
from functools import cache

from corpus_assets.text.sentences import ABBREVIATIONS, CLOSERS, END_MARKS
from corpus_assets_tests.reference.terms import UNSPACED

# Text is first rewritten with one letter for each class of character, so that expressions can read it:
# a is any other letter or digit, Ａ one past ASCII, Ｈ Han or kana, Ｍ a mark, Ｊ a joiner past ASCII.
_RUN = r"[a0-9Ａ][a0-9ＡＭ]*"
_ADDRESS = r"://(?:[-a0-9._~:/?#@!$&+,;=%]*[a0-9/])?"
_WORD = rf"{_RUN}(?:[.@_&'Ｊ]{_RUN}|[,:/](?=[0-9]){_RUN}|{_ADDRESS}(?:(?<=/){_RUN}|(?<!/)[a0-9ＡＭ]*)?)*|Ｈ"
_TOKEN = re.compile(rf"({_WORD})|\.+|-+|/+|[^ ]")
_SENTENCE_END = re.compile(f"[{END_MARKS}][{END_MARKS}{re.escape(CLOSERS)}]*")


@cache
def _class_of(character):
    category = unicodedata.category(character)[0]
    if character.isspace():
        return " "
    if character.isascii():
        return "a" if character.isalpha() else character
    if category == "L" and (character == "々" or unicodedata.name(character, "").startswith(UNSPACED)):
        return "Ｈ"
    return {"L": "Ａ", "N": "Ａ", "M": "Ｍ"}.get(category, "Ｊ" if character in "’\xad\u200c\u200d" else "*")


def tokens_and_words(text):
    found = list(_TOKEN.finditer("".join(map(_class_of, text))))
    return [text[m.start() : m.end()] for m in found], [text[m.start() : m.end()] for m in found if m[1]]


def lines(text):
    return [line.strip() for line in re.split("[\n\v\f\r]", text) if line.strip()]


def paragraphs(text):
    blocks = re.split(r"\n\s*\n", re.sub("\r\n|[\v\f\r]", "\n", text))
    return ["\n".join(lines(block)) for block in blocks if block.strip()]


def sentences(text):
    found = []
    for line in lines(text):
        while line:
            end = next((m.end() for m in _SENTENCE_END.finditer(line) if _ends_sentence(line, m)), len(line))
            found.append(line[:end])
            line = line[end:].lstrip()
    return found


def _ends_sentence(line, marks):
    if marks.end() == len(line) or not marks[0][0].isascii():
        return True
    before = line[: marks.start()]
    word = re.search("[0-9A-Za-z\x80-\U0010ffff]*$", before)[0]
    shortened = word in ABBREVIATIONS.split() or re.fullmatch("[A-Z]", word) or re.search(r"\.[a-z]$", before)
    goes_on = marks[0].startswith("..") or (marks[0][0] == "." and shortened)
    return line[marks.end()].isspace() and not goes_on
