"""What lies behind the measures' figures: themes and quotes of pushback, lost code, money, claims and comparisons."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.analysis.comparison import FEWEST_TO_COMPARE, compare
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import integer_key
from retro_pipeline.history.evidence.pushback import files_changed
from retro_pipeline.language.pattern_wording import commonest_details
from retro_pipeline.metrics.comparison_wording import agent_name
from retro_pipeline.records.claims import UnbackedClaim
from retro_pipeline.records.comparisons import Comparison, ModelChange
from retro_pipeline.records.costs import ModelCost
from retro_pipeline.records.events import FileEdit, Transcript, Turn
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.records.pushback import Pushback, Theme
from retro_pipeline.store.store import Store

# What `gather_measures` reads.
MEASURE_DETAILS = (Pushback, Transcript, Turn, FileEdit, KeptCode, ModelCost, UnbackedClaim, ModelChange)
_FEWEST_LINES = 20  # for a session's loss to be worth a look
_QUOTES_TRIED = 20
_BEST_LENGTH = range(25, 141)
_PLAIN_WORD = re.compile(r"[^\W\d][^/\\=_:]*:?")


@dataclass(frozen=True)
class Quote:
    text: str
    session_id: str
    path: str
    line: int
    at: datetime | None


@dataclass(frozen=True)
class ThemeTotal:
    theme: Theme
    turns: int
    sessions: int
    minutes: float
    cost_usd: float | None
    quote: Quote | None
    files: list[tuple[str, int]]  # those that the agent changed in answer, each with its number of sessions
    worst_session_id: str  # the one in which it took most minutes


@dataclass(frozen=True)
class ModelTotal:
    model: str
    sessions: int
    tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class MeasureDetails:
    themes: list[ThemeTotal]  # of more than one session, those with most turns first
    other_themes: list[ThemeTotal]  # the same, without the turns of repeated asks
    kept: list[KeptCode]  # of the sessions whose figure is known
    unjudged: list[KeptCode]
    mostly_lost: list[tuple[Session, KeptCode]]  # those that lost most lines first
    models: list[ModelTotal]  # the dearest first
    claims: list[UnbackedClaim]  # the latest first
    model_changes: list[ModelChange]  # the latest first
    agents: Comparison | None  # of the two that were used most

    @property
    def cost_usd(self) -> float:
        return sum(one.cost_usd or 0 for one in self.models)

    def traced(self, column: str) -> int:
        """Sums a column of kept code over the sessions of which it is known where the lost lines went."""
        return sum(getattr(one, column) or 0 for one in self.kept if one.lines_committed is not None)


def gather_measures(store: Store, sessions: Sequence[Session], patterns: Sequence[Pattern]) -> MeasureDetails:
    """`sessions` are the oldest first, and `patterns` those that have recurred."""
    by_id = {one.session_id: one for one in sessions if one.tool_calls is not None}
    ids, order = list(by_id), {session_id: place for place, session_id in enumerate(by_id)}
    written = store.select(KeptCode, session_id=ids)
    kept = [one for one in written if one.lines_kept is not None and one.lines_written]
    lost = [one for one in kept if one.lines_written >= _FEWEST_LINES and 2 * (one.lines_kept or 0) < one.lines_written]
    lost.sort(key=lambda one: (one.lines_kept or 0) - one.lines_written)
    asked = set(store.values(Failure, "path line", pattern_id=[one.pattern_id for one in patterns if one.turns]))
    themes = _Themes(store, ids)
    models = [_model_total(own) for own in grouped_by(store.select(ModelCost, session_id=ids), "model").values()]
    return MeasureDetails(
        themes=themes.totals(),
        other_themes=themes.totals(without=asked),
        kept=kept,
        unjudged=[one for one in written if one.lines_kept is None],
        mostly_lost=[(by_id[one.session_id], one) for one in lost],
        models=sorted((one for one in models if one.tokens), key=lambda one: (-(one.cost_usd or 0), one.model)),
        claims=sorted(store.select(UnbackedClaim, session_id=ids), key=lambda one: -order[one.session_id]),
        model_changes=store.select(ModelChange, project=None, order_by="-changed_at"),
        agents=_compare_agents(sessions),
    )


def gather_themes(store: Store, session_ids: list[str]) -> list[ThemeTotal]:
    return _Themes(store, session_ids).totals()


class _Themes:
    """The pushback of some sessions, to be added up by theme."""

    def __init__(self, store: Store, session_ids: list[str]) -> None:
        follow_ups = store.select(Pushback, session_id=session_ids)
        self._store, self._files = store, _files_by_turn(store, follow_ups)
        self._pushbacks = [one for one in follow_ups if one.is_pushback]

    def totals(self, without: Collection[tuple[str, int]] = ()) -> list[ThemeTotal]:
        """Leaves out the turns at the paths and lines in `without`."""
        themes = grouped_by([one for one in self._pushbacks if (one.path, one.line) not in without], "theme")
        totals = (_theme_total(self._store, theme, own, self._files) for theme, own in themes.items())
        return sorted((one for one in totals if one.sessions > 1), key=lambda one: (-one.turns, one.theme))


def quotes_of(store: Store, pushbacks: Sequence[Pushback]) -> list[Quote]:
    """Returns the words of those turns that are near certain, as far as the store keeps them."""
    wanted = [one for one in pushbacks if one.is_quotable]
    sources, lines = {integer_key(one.path) for one in wanted}, {one.line for one in wanted}
    turns = {
        (turn.source_id, turn.line): turn for turn in store.select(Turn, source_id=sources, line=lines, author="person")
    }
    found = ((one, turns.get((integer_key(one.path), one.line))) for one in wanted)
    return [Quote(turn.text, one.session_id, one.path, one.line, turn.at) for one, turn in found if turn and turn.text]


def reads_well(text: str) -> int:
    """Scores a quote: best is one in words, not a pasted command or log, that fits a line or two and stands alone."""
    # By characters, since Chinese and Japanese have few spaces to count words by.
    is_typed = 4 * sum(len(word) for word in text.split() if not _PLAIN_WORD.fullmatch(word)) <= len(text)
    return 2 * is_typed + (len(text) in _BEST_LENGTH and "\n" not in text.strip())


def _files_by_turn(store: Store, follow_ups: Sequence[Pushback]) -> dict[tuple[str, int], list[str]]:
    """By the transcript and line of each pushback, the files that the agent changed in answer."""
    by_path = grouped_by(follow_ups, "path")
    sources = {integer_key(one.path) for one in follow_ups if one.is_pushback}
    edits = defaultdict(list)
    for source_id, line, file in sorted(store.values(FileEdit, "source_id line file", source_id=sources)):
        edits[source_id].append((line, file))
    return {
        (path, turn.line): files_changed(edits[integer_key(path)], turn.line, later.line if later else math.inf)
        for path, turns in by_path.items()
        for turn, later in zip(turns, [*turns[1:], None], strict=True)
        if turn.is_pushback
    }


def _theme_total(
    store: Store, theme: Theme, own: Sequence[Pushback], files: Mapping[tuple[str, int], list[str]]
) -> ThemeTotal:
    quotes = quotes_of(store, sorted(own, key=lambda one: -one.probability)[:_QUOTES_TRIED])
    prices = [one.cost_usd for one in own if one.cost_usd is not None]
    by_session = grouped_by(own, "session_id")
    return ThemeTotal(
        theme,
        turns=len(own),
        sessions=len(by_session),
        minutes=sum(one.minutes for one in own),
        cost_usd=sum(prices) if prices else None,
        quote=max(quotes, key=lambda one: reads_well(one.text), default=None),
        files=commonest_details((one.session_id, name) for one in own for name in files[one.path, one.line]),
        worst_session_id=max(by_session, key=lambda id_: sum(one.minutes for one in by_session[id_])),
    )


def _model_total(own: Sequence[ModelCost]) -> ModelTotal:
    tokens = sum(one.input_tokens + one.output_tokens + one.cache_read_tokens + one.cache_write_tokens for one in own)
    prices = [one.cost_usd for one in own if one.cost_usd is not None]
    return ModelTotal(own[0].model, len(own), tokens, sum(prices) if any(prices) else None)


def _compare_agents(sessions: Sequence[Session]) -> Comparison | None:
    groups = grouped_by([one for one in sessions if one.agent], "agent")
    names = sorted(groups, key=lambda name: (-len(groups[name]), name))[:2]
    if len(names) < 2 or len(groups[names[1]]) < FEWEST_TO_COMPARE:
        return None
    return compare(agent_name(names[0]), groups[names[0]], agent_name(names[1]), groups[names[1]], split_by="agent")
