"""No removal without proof: candidates are checked by their exact Jaccard similarity."""

from typing import NamedTuple

import numpy as np

from corpus_assets.dedup.candidates import disagreements, most_disagreements, root_of, unite
from corpus_assets.dedup.indexes import Index, by_bucket, by_rare_shingle
from corpus_assets.dedup.minhash import ShingleSets
from corpus_assets.dedup.similarity import exact_similarity, parities_of, scratch_for, similarity_at_most
from corpus_assets.text.jit import kernel, step

# What one document may spend on one index. Looking at an entry costs 1.
EFFORT, _EXACT_CHECK = 12_800, 64


class Candidates(NamedTuple):
    """Documents sorted by family, and in corpus order within each."""

    families: np.ndarray
    band_keys: np.ndarray
    sketches: np.ndarray
    sets: ShingleSets

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.families[rows], self.band_keys[rows], self.sketches[rows], self.sets.take(rows))


class Matches(NamedTuple):
    twins: np.ndarray  # -1 for a survivor
    similarities: np.ndarray
    survivors: np.ndarray  # the one that is kept of each document's cluster
    cut_short: np.ndarray  # whether its search ran out of effort


class _Search(NamedTuple):
    threshold: float
    most_disagreements: int
    transitive: bool
    effort: int
    last_compared: np.ndarray  # with which document each one was
    parities: np.ndarray
    scratch: tuple[np.ndarray, ...]


def verify(candidates: Candidates, threshold: float, transitive: bool) -> Matches:
    """Find each document's twin: the earliest survivor that it matches, or any neighbour if `transitive`."""
    buckets = by_bucket(candidates.band_keys, candidates.families)
    matches = _search(candidates, buckets, None, threshold, transitive)
    # Pages of one template share buckets without being duplicates. Such a family is searched again.
    for family in np.unique(candidates.families[matches.cut_short]):
        rows = np.arange(*np.searchsorted(candidates.families, [family, family + 1]))
        members = candidates.take(rows)
        buckets = by_bucket(members.band_keys, members.families)
        again = _search(members, by_rare_shingle(members.sets, threshold), buckets, threshold, transitive)
        matches.twins[rows] = np.where(again.twins < 0, -1, rows[again.twins])
        matches.survivors[rows] = rows[again.survivors]
        matches.similarities[rows], matches.cut_short[rows] = again.similarities, again.cut_short
    return matches


def _search(candidates: Candidates, index: Index, spare: Index | None, threshold: float, transitive: bool) -> Matches:
    count, sets = len(candidates.families), candidates.sets
    matches = Matches(np.full(count, -1), np.zeros(count), np.arange(count), np.zeros(count, bool))
    room = np.full(count, -1), parities_of(sets), scratch_for(sets)
    search = _Search(float(threshold), most_disagreements(threshold), transitive, EFFORT, *room)
    _match_all(candidates, index, spare or index, 2 if spare else 1, search, matches)
    return matches


@kernel
def _match_all(
    candidates: Candidates, first: Index, spare: Index, indexes: int, search: _Search, matches: Matches
) -> None:
    abandoned = -1
    for document in range(len(candidates.families)):
        if candidates.families[document] == abandoned:
            continue
        for attempt in range(indexes):
            matches.cut_short[document] = not _match(document, candidates, spare if attempt else first, search, matches)
            if not matches.cut_short[document]:
                break
        if matches.cut_short[document] and indexes == 1:
            abandoned = candidates.families[document]
        if search.transitive or matches.twins[document] < 0:
            for attempt in range(indexes):
                _join(document, spare if attempt else first)
    for document in range(len(candidates.families)):
        matches.survivors[document] = root_of(matches.survivors, document)


@step
def _join(document: int, index: Index) -> None:
    for number in index.joins[index.join_starts[document] : index.join_starts[document + 1]]:
        index.members[index.ends[number]] = document
        index.ends[number] += 1


@step
def _match(document: int, candidates: Candidates, index: Index, search: _Search, matches: Matches) -> bool:
    """Compare a document with those in its lists, and say whether it got through them all."""
    effort = 0
    for number in index.searches[index.search_starts[document] : index.search_starts[document + 1]]:
        entry, end = index.starts[number], index.ends[number]
        while entry < end:
            other = index.members[entry]
            if search.transitive and root_of(matches.survivors, other) == root_of(matches.survivors, document):
                entry = _skip_cluster(index, entry, end, matches.survivors)
                continue
            if not search.transitive and 0 <= matches.twins[document] <= other:
                break
            if effort > search.effort:
                return False
            effort, entry = effort + 1, entry + 1
            if search.last_compared[other] == document or not _may_match(candidates, document, other, search):
                continue
            search.last_compared[other] = document
            effort += _EXACT_CHECK
            if similarity_at_most(candidates.sets, search.parities, document, other) < search.threshold:
                continue
            similarity = exact_similarity(candidates.sets, document, other, search.scratch)
            if similarity >= search.threshold:
                _link(document, other, similarity, search.transitive, matches)
    return True


@step
def _skip_cluster(index: Index, entry: int, end: int, clusters: np.ndarray) -> int:
    """The next entry of another cluster. Remembering it keeps a giant cluster from costing its square."""
    cluster, beyond = root_of(clusters, index.members[entry]), index.run_ends[entry]
    while beyond < end and root_of(clusters, index.members[beyond]) == cluster:
        beyond = index.run_ends[beyond]
    index.run_ends[entry] = beyond
    return beyond


@step
def _may_match(candidates: Candidates, one: int, other: int, search: _Search) -> bool:
    if disagreements(candidates.sketches, one, other) > search.most_disagreements:
        return False
    sets = candidates.sets
    size, other_size = sets.ends[one] - sets.starts[one], sets.ends[other] - sets.starts[other]
    if min(size, other_size) / max(size, other_size) < search.threshold:
        return False
    shares_a_band = False
    for band in range(candidates.band_keys.shape[1]):
        shares_a_band |= candidates.band_keys[one, band] == candidates.band_keys[other, band]
    return shares_a_band


@step
def _link(document: int, twin: int, similarity: float, transitive: bool, matches: Matches) -> None:
    if not transitive:
        matches.twins[document] = matches.survivors[document] = twin
        matches.similarities[document] = similarity
        return
    if root_of(matches.survivors, document) < root_of(matches.survivors, twin):
        document, twin = twin, document
    unite(matches.survivors, document, twin)
    # The later cluster's chain of twins is turned round, so that every chain still ends at the survivor.
    while document >= 0:
        next_document, next_similarity = matches.twins[document], matches.similarities[document]
        matches.twins[document], matches.similarities[document] = twin, similarity
        document, twin, similarity = next_document, document, next_similarity
