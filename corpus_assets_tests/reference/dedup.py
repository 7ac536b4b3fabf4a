"""Document dedup by comparing every pair."""

from corpus_assets_tests.reference.terms import jaccard, shingles


def twins(texts, threshold, size=5):
    """For each text, the earliest survivor that it equals or matches, or None."""
    sets, survivors, found = [shingles(text, size) for text in texts], [], []
    for index, text in enumerate(texts):
        matching = (s for s in survivors if texts[s] == text or jaccard(sets[s], sets[index]) >= threshold)
        found.append(next(matching, None))
        if found[-1] is None:
            survivors.append(index)
    return found


def components(texts, threshold, size=5):
    """The connected sets of two or more matching texts."""
    sets, groups = [shingles(text, size) for text in texts], []
    for index, text in enumerate(texts):
        near = [g for g in groups if any(texts[o] == text or jaccard(sets[o], sets[index]) >= threshold for o in g)]
        groups = [g for g in groups if g not in near] + [sorted([index, *(o for g in near for o in g)])]
    return sorted(group for group in groups if len(group) > 1)
