"""Document dedup on lists of strings, with the kernels that the assets use."""

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Literal

import numpy as np

from corpus_assets.dedup import minhash, similarity, verification
from corpus_assets.dedup.candidates import bands_and_sketches, bucket_links, join_families, name_families
from corpus_assets.dedup.exact import digests, first_copies
from corpus_assets.errors import CorpusError
from corpus_assets.recipes.dedup import SLOTS, Banding, DedupRecipe
from corpus_assets.text.buffers import Texts, listed, pack_rows

if TYPE_CHECKING:
    from datasketch import MinHash


class MinHashDeduplicator:
    """Removes exact copies, and near-duplicates whose exact Jaccard similarity reaches a threshold.

    Bands and rows that are left out are chosen to find 99.9% of pairs at the threshold.
    """

    def __init__(
        self,
        num_hashes: int = SLOTS,
        bands: int | None = None,
        rows_per_band: int | None = None,
        shingle_size: int = 5,
        linkage: Literal["kept", "transitive"] = "kept",
    ) -> None:
        settings = {"bands": bands, "rows_per_band": rows_per_band, "shingle_size": shingle_size}
        self.settings = DedupRecipe.checked(settings | {"linkage": linkage, "threshold": None})
        self.num_hashes = num_hashes
        if (needed := (bands or 1) * (rows_per_band or 1)) > num_hashes:
            raise CorpusError(f"The bands need {needed} hashes, and num_hashes is {num_hashes}.")

    def deduplicate(
        self, docs: Iterable[str], threshold: float | None = 0.8
    ) -> tuple[list[str], list[int], list[list[int]]]:
        """The survivors, their indices, and each cluster of two or more as indices, survivor first."""
        documents = listed(docs)
        texts = Texts.of(documents)
        survivors = first_copies(pack_rows(digests(texts)))
        if threshold is not None:
            survivors = self._near_survivors(texts, survivors, threshold)[survivors]
        is_kept = survivors == np.arange(len(documents))
        clusters: dict[int, list[int]] = {}
        for index, survivor in zip(np.flatnonzero(~is_kept).tolist(), survivors[~is_kept].tolist(), strict=True):
            clusters.setdefault(survivor, [survivor]).append(index)
        indices = np.flatnonzero(is_kept).tolist()
        return [documents[index] for index in indices], indices, sorted(clusters.values())

    def signature(self, text: str) -> "MinHash":
        """A datasketch MinHash of the text's shingles, ready for `MinHashLSH`. A shorter text is its own shingle."""
        from datasketch import MinHash

        permutations = minhash.permutations(self.num_hashes)
        slots = minhash.sign(texts := Texts.of(listed([text])), self.settings.shingle_size, permutations)
        sketch = MinHash(hashvalues=slots[0], permutations=permutations, scheme="affine32")
        if not minhash.has_shingles(slots)[0]:
            sketch.update(texts.data.tobytes())
        return sketch

    def jaccard(self, a: str, b: str) -> float:
        """The exact similarity. A text shorter than one shingle is like nothing but itself."""
        sets = minhash.shingle_sets(Texts.of(listed([a, b])), self.settings.shingle_size)
        return 1.0 if a == b else similarity.jaccard(sets)

    def _near_survivors(self, texts: Texts, firsts: np.ndarray, threshold: float) -> np.ndarray:
        settings, everyone = self.settings, np.arange(len(firsts))
        if not (isinstance(threshold, Real) and 0 < threshold <= 1):
            raise CorpusError(f"threshold cannot be {threshold!r}. It must be above 0 and at most 1.")
        banding = Banding.choose(threshold, settings.bands, settings.rows_per_band, self.num_hashes)
        signatures = minhash.sign(texts, settings.shingle_size, minhash.permutations(banding.slots), firsts)
        keys, sketches = bands_and_sketches(signatures, banding, scope=0)
        compared = np.flatnonzero((firsts == everyone) & minhash.has_shingles(signatures))

        families = np.full(len(everyone), -1)
        for band in keys[compared].T:
            join_families(families, bucket_links(band, compared, sketches[compared], threshold))
        name_families(families)

        members = np.flatnonzero(families >= 0)
        members = members[np.argsort(families[members], kind="stable")]
        sets = minhash.shingle_sets(Texts.of(texts.to_arrow().take(members)), settings.shingle_size)
        candidates = verification.Candidates(families[members], keys[members], sketches[members], sets)
        matches = verification.verify(candidates, threshold, settings.linkage == "transitive")
        everyone[members] = members[matches.survivors]
        return everyone
