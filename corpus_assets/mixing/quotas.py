"""Each source's share of the mix, and how much of it that comes to."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.recipes.mix import MixRecipe

# At a low temperature a small source's share would round to nothing, and it could never take up a surplus.
_LEAST_SHARE = 1e-200


class Supply(NamedTuple):
    """What a source has to give, in the mix's unit."""

    documents: int = 0
    units: int = 0
    largest: int = 0


@dataclass(frozen=True)
class Quotas:
    """All sources are drawn from at once, each at the speed of its share, until it reaches its cap."""

    supplies: Mapping[str, Supply]
    shares: Mapping[str, float]  # of the sources that take part
    recipe: MixRecipe

    @classmethod
    def of(cls, supplies: Mapping[str, Supply], recipe: MixRecipe) -> "Quotas":
        weights = _weights({name: s for name, s in supplies.items() if name not in recipe.exclude}, recipe)
        whole = math.fsum(weights.values())
        return cls(supplies, {name: weight / whole for name, weight in weights.items()}, recipe)

    def cap(self, source: str) -> float:
        return self.recipe.max_epochs * self.supplies[source].units

    @property
    def capacity(self) -> float:
        return math.fsum(map(self.cap, self.shares))

    @property
    def first_to_run_out(self) -> str | None:
        return min(filter(self.cap, self.shares), key=self._time_at_cap, default=None)

    def end(self, margin: float = 0) -> float:
        """The time at which the mix is complete, or would be if its total were larger by a margin."""
        if self.recipe.total is None:
            return self._time_at_cap(self.first_to_run_out) if self.first_to_run_out else 0.0
        remaining = self.recipe.total + margin
        drawing = sorted(self.shares, key=self._time_at_cap)
        for number, source in enumerate(drawing):
            time = remaining / math.fsum(self.shares[name] for name in drawing[number:])
            if time < self._time_at_cap(source):
                return time
            remaining -= self.cap(source)
        return math.inf

    def drawn_by(self, source: str, time: float) -> float:
        return min(self.shares[source] * time, self.cap(source)) if source in self.shares else 0.0

    def warnings(self, taken: Mapping[str, int]) -> Iterator[str]:
        """What a user should know of a mix that took so many units of each source."""
        settings, units = self.recipe, sum(taken.values())
        if settings.exclude and self.supplies.keys() <= set(settings.exclude):
            yield "mix.exclude names every source, so the mix is empty."
        for name in settings.exclude:
            if name not in self.supplies:
                yield f"mix.exclude names {name}, which is not a source."
        if settings.total is not None and settings.total > self.capacity:
            yield (
                f"The mix takes all there is, and is {settings.total - units:,} {settings.unit} short of "
                f"mix.total ({settings.total:,}). Add data, or raise mix.max_epochs."
            )
        left_out = {s: round(self.cap(s) - taken.get(s, 0)) for s in self._cut_short()}
        if settings.total is None and any(amount > 0 for amount in left_out.values()):
            rest = ", ".join(f"{amount:,} of {source}" for source, amount in left_out.items() if amount > 0)
            yield (
                f"The mix ends where {self.first_to_run_out} runs out, leaving out these {settings.unit}: {rest}. "
                "Set mix.total to go on with the other sources."
            )

    def _cut_short(self) -> list[str]:
        return [source for source in self.shares if round(self.cap(source) - self.drawn_by(source, self.end()))]

    def _time_at_cap(self, source: str) -> float:
        return self.cap(source) / self.shares[source]


def _weights(supplies: Mapping[str, Supply], recipe: MixRecipe) -> dict[str, float]:
    sizes = {name: supply.units for name, supply in supplies.items() if supply.documents}
    if recipe.weights is not None:
        if unnamed := sorted(sizes.keys() - recipe.weights.keys()):
            raise CorpusError(f"mix.weights must name every source. Give {', '.join(unnamed)} a weight, or 0.")
        weights = {name: w for name, w in recipe.weights.items() if w and name not in recipe.exclude}
        for name in weights:
            if name not in supplies:
                raise CorpusError(f"mix.weights names {name}, which is not a source. {did_you_mean(name, supplies)}")
            if not sizes.get(name):
                raise CorpusError(f"mix.weights gives a share to {name}, which is empty. Set its weight to 0.")
        return weights
    largest = max([1, *sizes.values()])
    power = 0 if recipe.method == "unimax" else 1 / recipe.temperature
    return {name: max((size / largest) ** power, _LEAST_SHARE) for name, size in sizes.items()}
