"""Interpolated modified Kneser-Ney as the paper writes it, in plain Python."""

import math
from collections import Counter, defaultdict
from fractions import Fraction

from corpus_assets_tests.reference.terms import terms

ORDER = 5


def discounts(counts):
    seen = Counter(counts)
    if all(seen[k] for k in (1, 2, 3, 4)):
        y = Fraction(seen[1], seen[1] + 2 * seen[2])
        estimated = [k - (k + 1) * y * seen[k + 1] / seen[k] for k in (1, 2, 3)]
        if min(estimated) > 0:
            return [0, *map(float, estimated)]
    return [0, 0.5, 1, 1.5]


class KneserNey:
    def __init__(self, documents, vocabulary_text=None):
        self.fixed = vocabulary_text is not None
        self.terms = {term for text in (vocabulary_text if self.fixed else documents) for term in terms(text)}
        occurrences = Counter(
            sentence[at : at + n]
            for text in documents
            for sentence in self.sentences(text)
            for n in range(1, ORDER + 1)
            for at in range(len(sentence) - n + 1)
        )
        words_before = Counter(ngram[1:] for ngram in occurrences)
        counts = {
            ngram: count if len(ngram) == ORDER or ngram[0] == "<s>" else words_before[ngram]
            for ngram, count in occurrences.items()
            if ngram != ("<s>",)
        }
        self.discounts = [discounts(c for g, c in counts.items() if len(g) == n + 1) for n in range(ORDER)]
        self.followers = defaultdict(Counter)
        for ngram, count in counts.items():
            self.followers[ngram[:-1]][ngram[-1]] = count

    def sentences(self, text):
        for line in text.split("\n"):
            if found := terms(line):
                yield ("<s>", *(term if term in self.terms else "<unk>" for term in found), "</s>")

    def probability(self, word, context):
        lower = self.probability(word, context[1:]) if context else 1 / (len(self.terms) + 2)
        if not (followers := self.followers.get(context)):
            return lower
        discount = self.discounts[len(context)]
        freed = sum(discount[min(count, 3)] for count in followers.values())
        return (followers[word] - discount[min(followers[word], 3)] + freed * lower) / followers.total()

    def score(self, text):
        logs = [
            math.log10(self.probability(sentence[at], sentence[max(0, at - ORDER + 1) : at]))
            for sentence in self.sentences(text)
            for at in range(1, len(sentence))
            if not (self.fixed and sentence[at] == "<unk>")
        ]
        return sum(logs), len(logs)
