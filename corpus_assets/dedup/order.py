"""Whose copy wins, and which documents are compared at all."""

from collections.abc import Sequence

from corpus_assets.recipes.dedup import DedupRecipe
from corpus_assets.store.corpus import Shard
from corpus_assets.store.files import fingerprint


def in_dedup_order(shards: Sequence[Shard], recipe: DedupRecipe) -> list[Shard]:
    """Shards in corpus order, rearranged by `prefer` and then `newest_first`. A batch stays together."""
    snapshots = list(dict.fromkeys(shard.snapshot for shard in shards))

    def precedence(shard: Shard) -> tuple[int, int]:
        age = snapshots.index(shard.snapshot)
        return [*recipe.prefer, shard.source].index(shard.source), -age if recipe.newest_first else age

    return sorted(shards, key=precedence)


def scope_of(shard: Shard, recipe: DedupRecipe) -> int:
    """A number that shards share exactly when their documents are compared."""
    name = {"global": "", "source": shard.source, "snapshot": shard.snapshot}[recipe.scope]
    return int(fingerprint(name)[:12], 16)
