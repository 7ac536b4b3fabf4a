"""The demo's documents. Each carries what was planted in it, as `kind`, so that the outcome can be checked."""

import json
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from corpus_assets.store.files import atomically
from corpus_assets.store.folder import DataFolder

SIZES = {"books": 60, "code": 300, "discussion": 600, "web": 1800}
_SITES = ("valley-news", "harbour-times", "makers-digest", "field-notes", "town-archive", "weekend-projects")


class _Writer:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.phrases = yaml.safe_load(Path(__file__).with_name("phrases.yaml").read_bytes())

    def say(self, name: str) -> str:
        if name == "number":
            return str(self.random.randrange(2, 1000))
        return re.sub(r"\{(\w+)\}", lambda slot: self.say(slot[1]), self.random.choice(self.phrases[name]))

    def several(self, write: Callable[[], str], least: int, most: int, between: str = " ") -> str:
        return between.join(write() for _ in range(self.random.randint(least, most)))

    def paragraph(self, name: str = "report") -> str:
        return self.several(lambda: self.say(name), 3, 5)

    def web(self) -> str:
        contact = f" Write to office{self.say('number')}@example.org for details." * (self.random.random() < 0.05)
        return f"{self.say('title')}\n\n" + self.several(self.paragraph, 1, 7, "\n\n") + contact

    def books(self) -> str:
        return f"Chapter {self.say('number')}\n\n" + self.several(lambda: self.paragraph("story"), 15, 40, "\n\n")

    def code(self) -> str:
        return self.several(lambda: self.say("function"), 3, 7, "\n\n\n") + "\n"

    def discussion(self) -> str:
        return f"{self.say('question')}\n\n" + self.several(lambda: self.say("answer"), 3, 6, "\n\n")

    def junk(self) -> dict[str, str]:
        """A text for each rule to reject."""
        text, line = f"{self.paragraph()} {self.paragraph()}", self.say("report")
        return {
            "empty": self.random.choice(["", " \n "]),
            "min_words": self.say("title"),
            "max_symbol_ratio": text.replace(" ", " *|* "),
            "max_caps_ratio": text.upper(),
            "max_duplicate_line_ratio": "\n".join([text] + [line] * 8),
            "max_duplicate_paragraph_ratio": "\n\n".join([text] + [line] * 9),
            "min_stopword_ratio": self.several(lambda: f"cheap {self.say('quality')} {self.say('thing')}", 20, 30),
            "ban_ellipsis_ending": f"{text}\n" + self.several(self.paragraph, 5, 6, "\n") + " Read more...",
            "max_mean_word_length": self.several(lambda: f"the {self.random.getrandbits(160):x}", 20, 30),
            "max_lines_with_ellipsis_ratio": self.several(lambda: self.say("report") + "..", 4, 6, "\n") + f"\n{line}",
            "languages": self.several(lambda: self.say("german"), 4, 6),
        }


def documents(source: str) -> Iterator[dict[str, str]]:
    writer = _Writer(source)
    originals: list[str] = []
    for number in range(SIZES[source]):
        luck, kind = writer.random.random(), "clean"
        if luck < 0.2 and source in ("web", "discussion"):
            kind, text = writer.random.choice(list(writer.junk().items()))
        elif luck > 0.88 and originals:
            # Early pages are copied most, so that clusters come in many sizes.
            kind, text = "exact copy", originals[int(len(originals) * writer.random.random() ** 4)]
            if luck > 0.94:
                kind, text = "near copy", f"{text}\n\n{'# ' * (source == 'code')}Shared {writer.say('time')}."
        else:
            text = getattr(writer, source)()
            if len(text) > 400:
                originals.append(text)
        url = f"https://{writer.random.choice(_SITES)}.example/{source}/{number}"
        yield {"id": f"{source}-{number}", "url": url, "text": text, "kind": kind}


def demo_file(folder: DataFolder, source: str) -> Path:
    """The source's documents as JSON Lines, to be read like any other input."""
    path = folder.cache / "demo" / f"{source}.jsonl"
    if not path.exists():
        with atomically(path) as temporary:
            temporary.write_text("".join(json.dumps(document) + "\n" for document in documents(source)))
    return path
