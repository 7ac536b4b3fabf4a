"""What contamination means, by brute force."""

from collections import Counter

from corpus_assets_tests.reference.terms import shingles, terms


def overlaps(documents, items, ngram_size):
    """For each document, the largest share that it holds of any field. An item is a list of texts."""

    def grams(text):
        size = min(len(terms(text)), ngram_size)
        found = shingles(text, size) if size >= min(8, ngram_size) else set()
        return {gram for gram in found if not "".join(gram).isdigit()}

    in_items = Counter(gram for item in items for gram in set().union(*map(grams, item)))
    fields = [{gram for gram in grams(text) if in_items[gram] <= 10} for item in items for text in item]
    held = [set().union(*(shingles(text, size + 1) for size in range(ngram_size))) for text in documents]
    return [max((len(field & own) / len(field) for field in fields if field), default=0) for own in held]
