import pyarrow as pa
import pytest
from hypothesis import given, strategies

from corpus_assets.filtering.documents import in_parts
from corpus_assets.filtering.redaction import KINDS, redact
from corpus_assets.recipes.settings import FilterSettings

EMAIL, IP, PHONE = (kind.placeholder for kind in KINDS.values())
PERSONAL = {
    EMAIL: ["jo@site.org", "Jo.O'Neil+x@mail.uni-x.ac.uk", "josé@correo.es", "иван@почта.рф"],
    IP: ["8.8.8.8", "151.101.1.69", "2606:4700:4700::1111", "2a00:1450:4001:81b:0:0:0:200e"],
    PHONE: ["+44 20 7946 0958", "(415) 555-2671", "415.555.2671", "020 7946 0958", "01 23 45 67 89"],
}
HARMLESS = [
    *(
        "@handle",
        "logo@2x.png",
        "react@18.2.0",
        "a @ b.com",
        "2024-01-31",
        "31.01.2024",
        "12:30:45",
        "2024:10:12",
    ),
    *("10.0.0.1", "192.168.1.1", "127.0.0.1", "172.16.0.9", "fe80::1", "2001:db8::1", "255.255.255.0"),
    *(
        "v1.2.3.4",
        "version 4.8.1.2",
        "numpy==1.2.3.4",
        "1.2.3.4.5",
        "1.0.0.0",
        "300.1.1.1",
        "Chrome/120.0.0.0",
    ),
    *("1,234,567,890", "978-3-16-148410-0", "1990-2000", "+3.14159265", "100 200 3000", "01.02.2024 10.30"),
]


def edited(texts, **settings):
    parts = in_parts(pa.array(texts), None, FilterSettings(**settings), {})
    return [text for documents in parts for text in documents.final.texts.to_arrow().to_pylist()]


@pytest.mark.parametrize(("found", "placeholder"), [(f, p) for p, group in PERSONAL.items() for f in group])
def test_personal_data_is_replaced_and_its_surroundings_stay(found, placeholder):
    frames = ["{}", "Ask {}.", "a\n<{}>, b\nc", "请联系{}了解", "to:{}"]
    texts = [frame.format(found) for frame in frames]
    assert edited(texts, redact=list(KINDS)) == [frame.format(placeholder) for frame in frames]


def test_versions_dates_and_private_addresses_stay():
    texts = [f"See {harmless} here." for harmless in HARMLESS]
    assert edited(texts, redact=list(KINDS)) == texts


def test_small_numbers_are_judged_by_what_stands_beside_them():
    kept = ["3.20.1.2 Web servers", "Server: openresty/1.9.7.1", "see section 4.1.1.1"]
    addresses = ["update {}", "lookup.example/{}", "{} Mozilla"]
    texts = kept + [frame.format("151.101.1.69") for frame in addresses]
    assert edited(texts) == kept + [frame.format(IP) for frame in addresses]


@pytest.mark.parametrize(
    "written",
    [
        *("jo [at] site.org", "jo(at)site(dot)org", "jo[dot]lee[AT]cs[dot]site[dot]edu", "jo{at}site.org"),
        *("jo at site dot org", "jo DOT lee AT site DOT de", "jo AT site.org", "jo -at- site.org", "jo.lee @ site.org"),
        *("jo%40site.org", "jo&#64;site.org", "jo＠site.org", r"jo\_lee\@site.org", "{ann, bo}@site.edu"),
        *("jo.lee '@' site.org", "jo/@/site.org", "jo [at] cs [.] site [.] edu", "jo@site[.]org", "राम@site.org"),
    ],
)
def test_disguised_and_escaped_addresses_are_replaced(written):
    frames = ["{}", "Write to me at {}, please.", "Email: me at {}"]
    assert edited([frame.format(written) for frame in frames]) == [frame.format(EMAIL) for frame in frames]


def test_an_address_before_its_purpose_is_no_matrix_product():
    assert edited(["jo@site.cloud(work)"]) == [f"{EMAIL}(work)"]


def test_a_bare_at_is_an_address_only_after_a_label():
    prose = ["Hosted at cs.site.edu", "Visit us at site dot com", "She worked at a dot com", "SHOP AT SITE.COM"]
    prose += ["The payload is hosted at bad[.]com"]
    code = ["+@app.route", "scores = q@k.transpose(0, 1)", "clip@2x.mp4", "getty@tty1.service"]
    code += ["GRANT ALL TO 'root'@'db.site.com'", "https://site.org/@/page.html", "OID 1.3.6.1.55"]
    assert edited(["E-mail: jo at cs.site.edu", *prose, *code]) == [f"E-mail: {EMAIL}", *prose, *code]


@pytest.mark.parametrize(
    ("frame", "address"),
    [
        ("ssh root@{}", "3.15.22.101"),
        ("ip.addr=={}", "151.101.1.69"),
        ("peer=={}", "151.101.1.69"),
        ("lookup.example/{}", "23.20.100.7"),
        ("The IP {} was updated", "5.6.7.8"),
        ("From {}", "5.6.7.8"),
        ("{} GET /index.html", "5.6.7.8"),
        ("Host: {}", "151.101.001.069"),
        ("Block {}", "151.101.1[.]69"),
        ("client {}.51234", "23.45.67.89"),
        ("IP {}.443 > 10.0.0.1.80: Flags [S]", "23.45.67.89"),
    ],
)
def test_addresses_that_look_like_versions_are_replaced(frame, address):
    assert edited([frame.format(address)]) == [frame.format(IP)]


def test_section_enzyme_and_product_numbers_stay():
    texts = [
        *("5.6.1.3 LOCKENTRY element", "It ends here. 5.9.2.6. Navigation", "a kinase (EC 2.7.1.33)"),
        *("runs on Oracle 11.2.0.4", "upgraded from 2.6.32.5 to 2.6.32.71", "costs 1.200.000.050 lire"),
        *("8.15.2.1. resourceupdate XML Element", "Oracle 12.1.0.2.1801"),
    ]
    assert edited(texts) == texts


def test_phone_numbers_stay_unless_asked_for():
    assert edited(["jo@site.org, 8.8.8.8, (415) 555-2671"]) == [f"{EMAIL}, {IP}, (415) 555-2671"]


SPELT = [" at ", " AT ", "[at]", " dot ", "(dot)", "%40", "mail: ", "jo", "site.org", "{a,b}", "IP ", "[.]"]
pieces = strategies.sampled_from([*(f for group in PERSONAL.values() for f in group), *HARMLESS, *" \n.@1", *SPELT])


@given(strategies.lists(strategies.lists(pieces | strategies.text(max_size=2)).map("".join), max_size=3))
def test_the_kernel_shows_the_expressions_every_line_that_they_would_change(texts):
    assert edited(["", *texts], redact=list(KINDS), repair_encoding=False) == ["", *redact(texts, KINDS)]


@pytest.mark.parametrize(
    "unit", ["a", "a@", "a.", "a'", "@a.1", "1.1.1.", "2000:", "+1 ", "a at ", "a dot ", "{a,", "a%"]
)
def test_long_runs_of_near_matches_finish(unit):
    # Quadratic work on this many would outlast any test run.
    text = unit * 100_000 + " @"
    assert len(edited([text], redact=list(KINDS))) == 1


def test_only_garbled_lines_are_repaired():
    sound = "Crème “brûlée” – 日本語, привет &amp; ﬁn"
    texts = [sound, f"{sound}\n  {sound.encode().decode('latin-1')}\r\nItâ€™s done"]
    assert edited(texts) == [sound, f"{sound}\n  {sound}\r\nIt’s done"]
