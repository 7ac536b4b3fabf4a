"""What a rule is. Its config field, SQL, funnel row and reference entry all come from one declaration."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

Comparison = Literal["<", ">", "not in"]


class Rule(NamedTuple):
    """A document fails when `signal comparison threshold` holds. A null signal fails nothing."""

    key: str
    signal: str
    comparison: Comparison
    threshold: Any
    description: str
    paper: str

    def sql(self) -> str:
        """True for a document that fails, with the threshold bound under the rule's key."""
        return f"{self.signal} {self.comparison} ${self.key}"

    def fails(self, values: np.ndarray) -> np.ndarray:
        """The same test in memory, where NaN or None stands for null."""
        if self.comparison == "not in":
            return np.array([value is not None and value not in self.threshold for value in values], bool)
        return values < self.threshold if self.comparison == "<" else values > self.threshold


EMPTY = Rule("empty", "blank", ">", 0, "The text is blank, or the edits leave nothing of it.", "")


@dataclass(frozen=True)
class Check:
    """What makes a setting a rule. A ban fails on any finding; other settings are their own threshold."""

    signal: str
    comparison: Comparison
    paper: str
    ban: bool = False


def rule(check: Check, description: str, default: Any = None, **bounds: Any) -> Any:
    field = Field(default, description=description, **bounds)
    field.metadata.append(check)
    return field


def at_least(signal: str, paper: str, description: str, default: Any = None, **bounds: Any) -> Any:
    return rule(Check(signal, "<", paper), description, default, ge=0, **bounds)


def at_most(signal: str, paper: str, description: str, default: Any = None, **bounds: Any) -> Any:
    return rule(Check(signal, ">", paper), description, default, ge=0, **bounds)


def ban(signal: str, paper: str, description: str, default: Any = None, **bounds: Any) -> Any:
    return rule(Check(signal, ">", paper, ban=True), description, default, **bounds)
