"""Names what a turn of pushback asks for, where that is one of the asks that many projects have."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

from retro_pipeline.core.text import quoted
from retro_pipeline.language.speech_acts import plain
from retro_pipeline.records.events import CheckKind
from retro_pipeline.records.pushback import PushbackKind

_OPENING = 300  # characters; what follows is mostly pasted, and may mention anything
# Its words are arguments, as in `--username test`. What it printed does tell.
_PASTED_COMMAND = re.compile(r"(?:^\$|❯) (?:.*\\\n)*.*", re.MULTILINE)
_DECLINED = re.compile(
    r"\b(?:(?:don'?t|do not) (?:need|want|run|add|write|update|bother)|no need (?:to|for))\b[^.,;!?\n]*"
)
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
    wants_more: bool = False
    rule: str | None = None
    check: CheckKind | None = None
    fix: str | None = None

    @property
    def signature(self) -> str:
        return f"ask|{self.name}"

    @property
    def advice(self) -> str:
        return self.fix or f"Put this into its instructions: “{self.rule}.”"

    def rule_with(self, command: str) -> str:
        """Returns the rule with the project's own command for its `check`."""
        return f"Run {quoted(command)} before calling a change done, without being asked"

    def fits(self, said: str, kind: PushbackKind | None) -> bool:
        if self.kinds and kind not in self.kinds:
            return False
        found = partial(re.search, string=_DECLINED.sub("", said) if self.wants_more else said, flags=re.ASCII)
        return bool(found(self.subject) and found(self.together_with) and not found(self.unless))


@cache
def common_asks() -> list[Ask]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [Ask(name, **entry) for name, entry in entries.items()]


def ask_with_signature(signature: str | None) -> Ask | None:
    return next((ask for ask in common_asks() if ask.signature == signature), None)


def ask_with_rule(text: str) -> Ask | None:
    return next((ask for ask in common_asks() if ask.rule == text.removesuffix(".")), None)


@lru_cache(maxsize=4096)
def ask_in(text: str, kind: PushbackKind | None) -> Ask | None:
    said = plain(_PASTED_COMMAND.sub("", text[:_OPENING]))
    return next((ask for ask in common_asks() if ask.fits(said, kind)), None)


def things_named(text: str) -> list[str]:
    """Returns the commands, names and files that the text sets off in quotes or with an @."""
    return list(dict.fromkeys((quoted or file).strip() for quoted, file in _NAMED.findall(text[:_OPENING])))
