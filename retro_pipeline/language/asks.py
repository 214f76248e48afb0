"""Names what a turn of pushback asks for, where that is one of the asks that many projects have."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from retro_pipeline.language.speech_acts import plain
from retro_pipeline.records.pushback import PushbackKind

_OPENING = 300  # characters; what follows is mostly pasted, and may mention anything
_NAMED = re.compile(r"""[`"“]([^`"“”\n]{3,50})[`"”]|@(?:\.\.?/)*([\w./-]+\.\w{1,5})\b""")


@dataclass(frozen=True)
class Ask:
    """An entry of `asks.toml`."""

    name: str
    title: str
    subject: str
    together_with: str = ""
    unless: str = "(?!)"
    kinds: list[PushbackKind] | None = None
    names_files: bool = False
    rule: str | None = None
    fix: str | None = None

    @property
    def signature(self) -> str:
        return f"ask|{self.name}"

    @property
    def advice(self) -> str:
        return self.fix or f"Put this into its instructions: “{self.rule}.”"

    def fits(self, said: str, kind: PushbackKind | None) -> bool:
        if self.kinds and kind not in self.kinds:
            return False
        subject, companion, exception = (
            re.search(pattern, said, re.ASCII) for pattern in (self.subject, self.together_with, self.unless)
        )
        return bool(subject and companion and not exception)


@cache
def common_asks() -> list[Ask]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [Ask(name, **entry) for name, entry in entries.items()]


def rule_of_ask(signature: str | None) -> str | None:
    return next((ask.rule for ask in common_asks() if ask.signature == signature), None)


def ask_in(text: str, kind: PushbackKind | None) -> Ask | None:
    said = plain(text[:_OPENING])
    return next((ask for ask in common_asks() if ask.fits(said, kind)), None)


def things_named(text: str) -> list[str]:
    """Returns the commands, names and files that the text sets off in quotes or with an @."""
    return list(dict.fromkeys((quoted or file).strip() for quoted, file in _NAMED.findall(text[:_OPENING])))
