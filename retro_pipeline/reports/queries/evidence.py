"""The lines that the page quotes for an issue, a theme of pushback or a broken rule."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.language.pattern_wording import most_typical
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.reports.queries.measures import reads_well
from retro_pipeline.reports.queries.occurrences import Occurrences
from retro_pipeline.reports.queries.views import View
from retro_pipeline.store.store import Store

_EXAMPLES = 3
_SESSIONS_TRIED = 15  # for a repeated ask, since only a turn that is near certain may be quoted


@dataclass(frozen=True)
class Excerpt:
    text: str
    session: Session
    path: str
    line: int
    at: datetime  # of the line, where the transcript tells it


def examples_in(store: Store, views: Sequence[View]) -> Iterator[dict[str, list[Excerpt]]]:
    """Yields, for each view, a few failures of each of its patterns, each from another of its latest sessions."""
    wanted = {(one.pattern.pattern_id, at) for view in views for one in view.patterns for at in _tried(one)}
    positions = {at for _, at in wanted}
    sessions = {one.session_id: one for one in store.select(Session, position=positions)}
    found = defaultdict(list)
    for one in store.select(Failure, position=positions, is_quotable=True, order_by="ordinal"):
        if (key := (one.pattern_id or "", one.position or 0)) in wanted and (session := sessions.get(one.session_id)):
            found[key].append(
                Excerpt(one.description, session, one.path, one.line, one.occurred_at or session.timestamp)
            )

    def best(met: Occurrences) -> list[Excerpt]:
        latest = [own[0] for at in reversed(_tried(met)) if (own := found[met.pattern.pattern_id, at])]
        if met.pattern.turns and latest:
            latest.sort(key=lambda one: -reads_well(one.text))
            readable = [one.text for one in latest if reads_well(one.text) == reads_well(latest[0].text)]
            leading = most_typical(readable, [met.pattern.title, *(one.text for one in latest)])
            latest.sort(key=lambda one: one.text != leading)
        return latest[:_EXAMPLES]

    for view in views:
        yield {met.pattern.pattern_id: best(met) for met in view.patterns}


def _tried(met: Occurrences) -> list[int]:
    return met.positions[-(_SESSIONS_TRIED if met.pattern.turns else _EXAMPLES) :]
