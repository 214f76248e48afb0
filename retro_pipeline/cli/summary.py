"""What a run prints, as plain values: the findings on one screen, or as JSON."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from retro_pipeline.cli.terminal import Paragraph, print_json, screen_height
from retro_pipeline.core.printed_commands import Commands

log = logging.getLogger(__name__)

_PROMPT_LINES = 2  # the command above, and the next prompt below


@dataclass(frozen=True)
class Summary:
    name: str
    scope: str
    notice: str
    screens: list[list[Paragraph]]  # ever shorter versions of what follows the first line
    warnings: list[str]
    document: dict[str, Any]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Summary":
        return replace(cls(**values), screens=[[Paragraph(**one) for one in screen] for screen in values["screens"]])

    @property
    def has_alerts(self) -> bool:
        return bool(self.document["alerts"])

    def print(self, new_sessions: int, as_json: bool, commands: Commands) -> None:
        for warning in self.warnings:
            log.warning("%s", warning)
        if as_json:
            print_json(self.document | {"new_sessions": new_sessions})
            return
        news = f" {new_sessions:,} new in this run." if self.document["sessions"] else ""
        first = Paragraph(self.scope + news + self.notice, lead=f"{self.name}:")
        room = screen_height() - _PROMPT_LINES - first.height
        screens = [[_addressed(one, commands) for one in screen] for screen in self.screens]
        fitting = (screen for screen in screens if sum(one.height for one in screen) <= room)
        for paragraph in (first, *next(fitting, screens[-1])):
            paragraph.print()


def _addressed(paragraph: Paragraph, commands: Commands) -> Paragraph:
    return replace(paragraph, text=commands.within(paragraph.text), tail=commands.within(paragraph.tail))
