"""Replacing e-mail addresses, public IP addresses and phone numbers with fixed placeholders.

The expressions take linear time: each repeat is bounded, or possessive and entered only at the start of a
run. The stage shows them only the lines in which a kernel found one of their hints.
"""

import ipaddress
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Not \w: Chinese or Thai prose may touch an address without a space.
_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ"
_LOCAL = f"[{_LETTERS}0-9_.%+-]"
_EMAIL = rf"""
    (?<!{_LOCAL}) {_LOCAL}++ (?:'{_LOCAL}++){{0,2}}+ @
    (?:[{_LETTERS}0-9-]{{1,63}}+\.){{1,8}} (?P<top>xn--[a-z0-9-]{{2,59}} | [{_LETTERS}]{{2,63}})
"""
_FILE_TYPES = {"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "css", "js"}

_IP = r"""
    (?=[0-9]) (?:
      (?<![0-9A-Za-z]) (?<![0-9A-Za-z]\.) [0-9]{1,3} (?:\.[0-9]{1,3}){3} (?![0-9A-Za-z] | \.[0-9])
    | (?<![0-9A-Za-z]) (?<![0-9A-Fa-f]{4}:) (?<!::) [23][0-9A-Fa-f]{3} (?::{1,2}[0-9A-Fa-f]{1,4}){1,7} (?:::)?
      (?![0-9A-Za-z])
    )
"""
# What stands before four numbers can show that they are no address: surely, or if the numbers are small.
_VERSION = re.compile(r"(?i)(?:\b(?:v|ver|versions?|firmware)\b\.?[ :=\"'(]{0,4}|§ ?|\w[=<>~]=)\Z")
_NUMBERING = re.compile(
    r"(?i)(?:\b(?:release|build|rev|revision|update|section|sec|chapter|clause|paragraph|table|figure|fig)"
    r"\b\.?[ :=\"'(]{0,4}|[a-z][/@_-])\Z"
)
_HEADING = re.compile(r"\.? [A-Z][a-z]")

_PHONE = r"""
    (?=[0-9+(]) (?<![0-9A-Za-z+/=_-]) (?<![0-9][.,]) (?:
    # international
      \+[1-9][0-9]{0,2} (?:[ .-]?\([0-9]{1,4}\))? (?:[ .-]?[0-9]){6,12}
    # North American
    | (?:1[ .-])? (?:\([2-9][0-9]{2}\)[ -]?[0-9]{3}[ .-] | [2-9][0-9]{2}(?P<gap>[.-])[0-9]{3}(?P=gap))
      [0-9]{4}
    # national, after a trunk 0
    | (?:\(0[1-9][0-9]{0,3}\)[ ]? | 0[1-9][0-9]{1,3}[ /-]) [0-9]{3,4} [ -]? [0-9]{3,4}
    | 0[1-9] (?:[ .][0-9]{2}){4}
    ) (?![0-9A-Za-z] | [.,-][0-9])
"""


def _is_email(match: re.Match[str]) -> bool:
    return match["top"].lower() not in _FILE_TYPES  # as in logo@2x.png


def _is_public_ip(match: re.Match[str]) -> bool:
    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:
        return False
    is_version = address.version == 4 and _is_numbering(match, address.packed)
    return address.is_global and not address.is_multicast and not is_version


def _is_numbering(match: re.Match[str], parts: bytes) -> bool:
    before = match.string[max(0, match.start() - 16) : match.start()]
    opens_line = not before.rstrip(" ")[-1:].strip()
    is_small = max(parts[:2]) < 32 or parts[1] == 0
    is_heading = opens_line and max(parts) < 32 and _HEADING.match(match.string, match.end())
    # An address that ends in .0 would name a network, not a host.
    return bool(_VERSION.search(before) or is_heading or (is_small and (parts[3] == 0 or _NUMBERING.search(before))))


def _is_phone(match: re.Match[str]) -> bool:
    # +1.2345678 and +12.345678 are signed decimals.
    return sum(map(str.isdigit, match[0])) >= 9 and not re.fullmatch(r"\+\d+\.\d{1,9}", match[0])


class Kind(NamedTuple):
    hints: list[bytes]  # every match holds one of these
    expression: re.Pattern[str]
    confirm: Callable[[re.Match[str]], bool]
    placeholder: str

    def replace(self, line: str) -> tuple[str, int]:
        pieces, copied = [], 0
        for match in self.expression.finditer(line):
            if match[0] != self.placeholder and self.confirm(match):
                pieces.append(line[copied : match.start()])
                copied = match.end()
        return self.placeholder.join([*pieces, line[copied:]]), len(pieces)


def _digits(*shapes: str) -> list[bytes]:
    """Patterns in which 9 is any digit, f any hex digit, and _ a space, a bracket or a separator."""
    ranges = str.maketrans({"9": "[0-9]", "f": "[0-f]", "_": "[ -/]"})
    return [shape.translate(ranges).encode() for shape in shapes]


# The placeholders are reserved for documentation and fiction, so they reach nobody.
KINDS = {
    "email": Kind([b"@"], re.compile(_EMAIL, re.VERBOSE), _is_email, "email@example.com"),
    "ip": Kind(
        _digits(".9.9", ".99.9", ".999.9", "2fff:f", "3fff:f"),
        re.compile(_IP, re.VERBOSE),
        _is_public_ip,
        "192.0.2.1",
    ),
    "phone": Kind(
        _digits("+9", "999_999", "999999", "99_99_99"),
        re.compile(_PHONE, re.VERBOSE),
        _is_phone,
        "+1-202-555-0100",
    ),
}


def redact(texts: list[str], kinds: Iterable[str] | None) -> list[str]:
    """Redact a few texts, such as samples. This needs no kernel, so it starts at once."""
    for name in sorted(set(kinds or ())):
        texts = [KINDS[name].replace(text)[0] for text in texts]
    return texts
