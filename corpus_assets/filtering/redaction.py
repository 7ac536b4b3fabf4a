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
_LOCAL = f"[{_LETTERS}\u0530-\u0dff0-9_.+-]"  # also the scripts from Armenian to Sinhala
_SPELT_DOT = r"(?:[ ]?[\[(](?i:dot|\.)[\])][ ]?|[ ](?i:dot)[ ])"
_EMAIL = rf"""
    (?<!{_LOCAL}) (?P<local>
      {_LOCAL}++ (?: (?: ' | %(?!40) | \\(?=_) | {_SPELT_DOT} ) {_LOCAL}++ ){{0,3}}+
    | \{{ [^{{}},\r\n]{{1,64}}+ , [^{{}}\r\n]{{1,200}}+ \}}  # a paper's authors, as in {{ann, bo}}@site.edu
    )
    (?: \\?@ | ＠ | %40 | &\#64; | [ ]?(?i:\[at\] | \(at\) | \{{at\}} | [\[(]@[\])] | /@/)[ ]?
      | [ ](?:-at- | '@' | "@")[ ]
      | [ ](?P<preposition>at|AT|@)[ ] )
    (?P<domain>
      (?:[{_LETTERS}0-9-]{{1,63}}+ (?:\. | {_SPELT_DOT})){{1,8}} (?P<top>xn--[a-z0-9-]{{2,59}} | [{_LETTERS}]{{2,63}})
    )
"""
# In the notation of `patterns`: "dot" stands between spaces or brackets.
_EMAIL_HINTS = ("@", "＠", "%40", "&#64;", "[at]", "(at)", "{at}", "-at-", " AT ", "[ -[]dot[ -]]", "mail:")
# Endings of file names. The expression leaves the digit of mp3 and mp4 behind.
_FILE_TYPES = {"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "css", "js", "mp", "tgz", "service"}
# A bare "at" is mostly prose. It takes a usual ending, which two letters are unless they are a word.
_USUAL_TOP = re.compile("(?i)com|org|net|edu|gov|mil|info|(?!a[mnst]|b[ey]|[dgnst]o|[hmw]e|i[fnst]|my|o[fnr]|u[ps])..")
_PROSE = re.compile(
    r"(?i)(?:me|us|it|them|you|out|here|online|available|more|server|\w*site) |\S+ \S+ (?:the|an?|www)\W"
)
_HANDLE = re.compile(r"[a-z][._][a-z]|[a-z][0-9]")
_PURPOSE = re.compile(r"(?i)\((?:work|home|office|personal|private|preferred)\)")
_MAIL_LABEL = re.compile(r"(?i:mail): *\Z")

_IP = r"""
    (?=[0-9]) (?:
      (?<![0-9A-Za-z]) (?<![0-9A-Za-z]\.) [0-9]{1,3} (?:(?:\.|\[\.\])[0-9]{1,3}){3}
      # tcpdump puts the port after a dot
      (?: (?![0-9A-Za-z] | \.[0-9]) | (?=\.[0-9]{2,5}(?::|[ ]>)[ ] | \.[3-6][0-9]{4}(?![.0-9A-Za-z])) )
    | (?<![0-9A-Za-z]) (?<![0-9A-Fa-f]{4}:) (?<!::) [23][0-9A-Fa-f]{3} (?::{1,2}[0-9A-Fa-f]{1,4}){1,7} (?:::)?
      (?![0-9A-Za-z])
    )
"""
# Four numbers may also be a version or a section. What stands before or after them can tell which.
_SURELY_VERSION = re.compile(r"(?:\b(?i:v|ver|versions?|firmware)\b\.?[ :=\"'(]{0,4}|§ ?|\bE\.?C\.? )\Z")
_ABOUT_A_HOST = re.compile(
    r"(?i)(?:(?<![a-z])(?:ip(?:s|v4)?|addr(?:ess(?:es)?)?|hosts?|dns|(?:name)?server|proxy|gateway|ping|ssh|src|dst"
    r"|connect\w*|login)(?![a-z])\W*(?:(?:is|was|at|to|from|of)\W+)?|://|\w@)\Z"
)
_NUMBERED = re.compile(
    r"(?i)(?:\b(?:release|build|rev|revision|update|sections?|sec|chapter|clause|paragraph|table|figure|fig)"
    r"\b\.?[ :=\"'(]{0,4}|[a-z][/_-]|\w ?[=<>~]= ?)\Z"
)
_ABOUT_SOFTWARE = re.compile(
    r"\b(?!(?:From|To|At|On|Use|User|Try|Visit|Contact|Client|Peer|Remote|Block\w*) )[A-Z]\w+ \Z"  # a product's name
    r"|\b(?i:(?:up|down)grad|updat|install|releas|version|kernel|fixed in|see )"
)
_TITLE = re.compile(r"\.? (?!GET |POST |HEAD )[A-Z]")
_HEADING = re.compile(r"\. +[^\W\d]")
_RESOLVERS = {"1.1.1.1", "1.0.0.1", "8.8.8.8", "8.8.4.4", "9.9.9.9"}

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


def _before(match: re.Match[str]) -> str:
    """The last few words before a match, on its line."""
    return re.split("[\n-\r]", match.string[max(0, match.start() - 40) : match.start()])[-1]


def _is_email(match: re.Match[str]) -> bool:
    local, preposition, domain, top = match.group("local", "preposition", "domain", "top")
    if top.lower() in _FILE_TYPES or not local.strip("+-._"):  # as in logo@2x.png, or a diff's +@app.route
        return False
    if "/@/" in match[0] and (_before(match).endswith("/") or not _USUAL_TOP.fullmatch(top)):  # within a URL
        return False
    following = match.string[match.end() : match.end() + 1]
    if not preposition:
        # q@k.transpose(0, 1) is a product.
        return following != "(" or bool(_USUAL_TOP.fullmatch(top) or _PURPOSE.match(match.string, match.end()))
    # A following @ starts the real address, and a slash makes this a link.
    if following in ("@", "/") or not _USUAL_TOP.fullmatch(top) or _PROSE.match(match[0]):
        return False
    return bool(
        re.search(r"(?i)[ \[(]dot\b", domain)  # not [.], as in "hosted at bad[.]com"
        or _MAIL_LABEL.search(_before(match))
        or (preposition == "AT" and not local.isupper())
        or (preposition == "@" and (_HANDLE.search(local) or domain.endswith("mail.com")))
    )


def _is_public_ip(match: re.Match[str]) -> bool:
    written = match[0].replace("[.]", ".")
    # Padding zeros are also those of 1.200.000.050, so they pass only where a host is spoken of.
    if "." in written and re.search(r"\b0\d", written) and _ABOUT_A_HOST.search(_before(match)):
        written = ".".join(str(int(part)) for part in written.split("."))
    try:
        address = ipaddress.ip_address(written)
    except ValueError:
        return False
    if not address.is_global or address.is_multicast:
        return False
    return address.version == 6 or not _is_numbering(match, address.packed)


def _is_numbering(match: re.Match[str], parts: bytes) -> bool:
    """The smaller the numbers, the weaker the sign may be, since few addresses have only small ones."""
    before = _before(match)
    if _SURELY_VERSION.search(before):
        return True
    if (max(parts[:2]) >= 32 and parts[1] != 0) or _ABOUT_A_HOST.search(before):
        return False
    # An address that ends in .0 would name a network, not a host.
    if parts[3] == 0 or ((parts[1] == 0 or parts[2] < 64) and _NUMBERED.search(before)):
        return True
    if max(parts) < 32 and _TITLE.match(match.string, match.end()) and not before.rstrip()[-1:].islower():
        return True
    if max(parts) < 32 and not before.strip() and _HEADING.match(match.string, match.end()):
        return True
    return max(parts[:2]) < 20 and parts[2] < 40 and match[0] not in _RESOLVERS and bool(_ABOUT_SOFTWARE.search(before))


def _is_phone(match: re.Match[str]) -> bool:
    # +1.2345678 and +12.345678 are signed decimals.
    return sum(map(str.isdigit, match[0])) >= 9 and not re.fullmatch(r"\+\d+\.\d{1,9}", match[0])


class Kind(NamedTuple):
    hints: list[bytes]  # every match holds one of these
    expression: re.Pattern[str]
    confirm: Callable[[re.Match[str]], bool]
    placeholder: str

    def replace(self, line: str) -> tuple[str, int]:
        pieces, copied, at = [], 0, 0
        while match := self.expression.search(line, at):
            if match[0] != self.placeholder and self.confirm(match):
                pieces.append(line[copied : match.start()])
                copied = at = match.end()
            else:
                at = match.start() + 1  # "me at jo.lee" is no address, but may hold the start of one
        return self.placeholder.join([*pieces, line[copied:]]), len(pieces)


def _digits(*shapes: str) -> list[bytes]:
    """Patterns in which 9 is any digit, f any hex digit, and _ a space, a bracket or a separator."""
    ranges = str.maketrans({"9": "[0-9]", "f": "[0-f]", "_": "[ -/]"})
    return [shape.translate(ranges).encode() for shape in shapes]


# The placeholders are reserved for documentation and fiction, so they reach nobody.
KINDS = {
    "email": Kind(
        [hint.encode() for hint in _EMAIL_HINTS], re.compile(_EMAIL, re.VERBOSE), _is_email, "email@example.com"
    ),
    "ip": Kind(
        _digits(".9.9", ".99.9", ".999.9", "9[.]9", "2fff:f", "3fff:f"),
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
