"""Texts for property tests of the scanners and signals."""

from hypothesis import strategies

_PIECES = [
    *" \n.,:/-_@&'’!?\"#•…[]{)。1aAéÉ日ก\u0301\u00a0\u2003\r\U0001f600\U00020000",
    *("  ", "\n\n", "\r\n", "...", "://", "the ", "The ", "of ", "NOW ", "Mr. ", "e.g. ", "so it goes. "),
    *("one two three four five six ", "x" * 61, "X" * 63, "7" * 60, "[12]", "[edit]", "[citation needed]"),
    *("JavaScript", "Lorem Ipsum", "use cookies", "Terms of Use"),
]
# Any Unicode, mixed with the pieces that rules turn on and with runs that cross a kernel's blocks.
_runs = strategies.lists(strategies.sampled_from(_PIECES), min_size=1, max_size=12).map("".join)
_repeats = strategies.builds(str.__mul__, _runs, strategies.integers(2, 4))
texts = strategies.lists(_runs | _repeats | strategies.text(), max_size=12).map("".join)
batches = strategies.lists(texts, min_size=1, max_size=4)
