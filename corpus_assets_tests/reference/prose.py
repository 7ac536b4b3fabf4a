"""Seeded text with a Zipf vocabulary and recurring phrases, for models to learn from."""

import random


def prose(documents, seed, stem="w", words=300):
    choose = random.Random(seed)
    vocabulary, shares = [f"{stem}{rank}" for rank in range(words)], [1 / (rank + 1) for rank in range(words)]
    fixed = random.Random(stem)
    phrases = [" ".join(fixed.choices(vocabulary, shares, k=fixed.randint(1, 4))) for _ in range(words)]

    def line():
        return " ".join(choose.choices(phrases, shares, k=choose.randint(1, 8)))

    return ["\n".join(line() for _ in range(choose.randint(1, 4))) for _ in range(documents)]
