"""The sampling rule, step by step."""

import hashlib
import math


def halves(key, epoch, seed):
    return divmod(int.from_bytes(hashlib.md5(f"{seed}:{epoch}:{key}".encode()).digest(), "little"), 2**64)


def sample(units, temperature, total, max_epochs, seed=0):
    """The mix as (key, epoch), from each source's units by key."""
    sizes = {source: sum(documents.values()) for source, documents in units.items()}
    shares = {source: size ** (1 / temperature) for source, size in sizes.items()}
    end = math.inf if total else min(max_epochs * sizes[source] / shares[source] for source in units)
    items = []
    for source, documents in units.items():
        before = 0
        for epoch in range(math.ceil(max_epochs)):
            for _, key in sorted((halves(key, epoch, seed), key) for key in documents):
                middle, before = before + documents[key] / 2, before + documents[key]
                if middle <= max_epochs * sizes[source] and middle / shares[source] <= end * (1 + 1e-12):
                    items.append((middle / shares[source], source, key, epoch))
    taken, so_far = [], 0
    for _, source, key, epoch in sorted(items):
        if total is None or so_far < total or total >= max_epochs * sum(sizes.values()):
            taken.append((key, epoch))
            so_far += units[source][key]
    return sorted(taken, key=lambda item: halves(*item, seed)[1])
