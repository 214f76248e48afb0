"""Reads the synthetic turns for the model of pushback, and puts each into a few made-up settings."""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.model import KINDS

_FILE = Path(__file__).parent / "quality/data/pushback_synthetic.txt"
_HEADING = re.compile(r"\[([a-z_ ]+)\]")
_KANA, _HAN = re.compile("[ぁ-ヿ]"), re.compile("[一-鿿]")
_HELD_OUT_ONE_IN = 10


@dataclass(frozen=True)
class Labelled:
    corpus: str
    follow_up: FollowUp
    kind: str
    theme: str
    split: str  # test for the public labels and the held-out synthetic turns, else dev

    @property
    def is_pushback(self) -> bool:
        return self.kind in KINDS


def language_of(text: str) -> str:
    """Goes by the script alone."""
    return "Japanese" if _KANA.search(text) else "Chinese" if _HAN.search(text) else "English"


def synthetic_turns(split: str) -> Iterator[Labelled]:
    """Yields each turn twice: without a reply, and with a short one."""
    sections = _sections()
    for (kind, *marks), texts in sections.items():
        for text in texts if kind != "says" else ():
            if (zlib.crc32(text.encode()) % _HELD_OUT_ONE_IN == 0) == (split == "test"):
                for follow_up in _in_settings(text, kind, marks, sections):
                    yield Labelled("synthetic", follow_up, kind, marks[0] if kind in KINDS else "", split)


def _sections() -> dict[tuple[str, ...], list[str]]:
    sections: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line in _FILE.read_text(encoding="utf-8").splitlines():
        if heading := _HEADING.fullmatch(line):
            texts = sections[tuple(heading[1].split())]
        else:
            texts.append(line.replace("\\n", "\n"))
    return sections


def _in_settings(
    text: str, kind: str, marks: list[str], sections: dict[tuple[str, ...], list[str]]
) -> Iterator[FollowUp]:
    chance = random.Random(text)

    def agent_says(manner: str) -> str:
        return chance.choice([one for one in sections["says", manner] if language_of(one) == language_of(text)])

    for has_a_reply in (False, True):
        stepped_in = "stopped" in marks or chance.random() < (0.25 if kind == "correction" else 0.04)
        facts = chance.choice([["stopped"], ["stopped", "refusal"], ["refusal"]]) if stepped_in else []
        # Agents often end with an offer, whatever the person says next.
        was_asked = "asked" in marks or (not stepped_in and chance.random() < 0.08)
        admits = kind in KINDS and chance.random() < 0.25
        replies = [agent_says("admitting" if admits else "bare")] if has_a_reply else []
        yield FollowUp(1, text, agent_says("asking" if was_asked else "done"), replies, facts)
