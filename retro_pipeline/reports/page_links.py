"""Turns the names of sessions, issues, rules and proposals into links within the page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import urlencode

from markupsafe import Markup

from retro_pipeline.core.printed_commands import Commands, with_commands_as_code
from retro_pipeline.core.text import printable
from retro_pipeline.reports.filters import CODE_SPAN

_ID = re.compile(r"\b((?:pat|rule|model)-[0-9a-f]{8,}|(?:IMP|SKL|LP-UPD|LP|MCP)-\d+)\b")
_SHOWS_A_SESSION = re.compile(r"^(retro show )([\w.:+@=-]+)")


def address(**state: object) -> str:
    """Returns the page's own address with this state. The script adds the filters that are in force."""
    return "#" + urlencode({name: printable(str(value)) for name, value in state.items() if value}, safe="/")


@dataclass(frozen=True)
class Links:
    """Makes a link only to what the page has, and notes what it has linked to."""

    tabs: Mapping[str, str]  # for each issue, rule, proposal and measure, the tab that has it
    command: Commands
    named: set[str] = field(default_factory=set)

    def to(self, subject_id: str, label: object, period: str = "") -> Markup:
        if subject_id not in self.tabs:
            return Markup("{}").format(label)
        return Markup('<a href="{}">{}</a>').format(
            address(tab=self.tabs[subject_id], period=period, open=subject_id), label
        )

    def to_session(self, session_id: str, label: object, line: int = 0, path: str = "") -> Markup:
        self.named.add(session_id)
        return Markup('<a href="{}">{}</a>').format(
            address(tab="sessions", session=session_id, line=line, file=PurePath(path).name), label
        )

    def prose(self, text: object) -> Markup:
        """Renders a text of ours: its commands name their store, and its ids are links."""
        parts = CODE_SPAN.split(self.command.within(with_commands_as_code(printable(str(text)))))
        return Markup().join(
            self._code(part[1:-1]) if index % 2 else self._ids(part) for index, part in enumerate(parts)
        )

    def _ids(self, text: str) -> Markup:
        return Markup().join(self.to(part, part) if index % 2 else part for index, part in enumerate(_ID.split(text)))

    def _code(self, text: str) -> Markup:
        if not text.startswith("retro "):
            return Markup("<code>{}</code>").format(text)
        words, options, rest = text.partition(self.command.options)
        shown = _SHOWS_A_SESSION.match(words)
        linked = shown[1] + self.to_session(shown[2], shown[2]) + words[shown.end() :] if shown else self._ids(words)
        return Markup('<code class="command">{}<span class="store">{}</span>{}</code>').format(linked, options, rest)
