"""The parts of an audit that lead from a measure to the sessions, turns and lines behind it."""

from collections.abc import Iterator, Sequence

from retro_pipeline.core.text import counted, listed
from retro_pipeline.metrics.trend_wording import dollars, figure_of
from retro_pipeline.records.claims import CLAIM_FAULTS, UnbackedClaim
from retro_pipeline.records.costs import TOKEN_KINDS, ModelCost
from retro_pipeline.records.history import Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.records.measures import COST, KEPT_CODE, PUSHBACK, UNBACKED_CLAIMS, Measure
from retro_pipeline.records.pushback import Pushback
from retro_pipeline.reports.audit_evidence import Line, summary_of
from retro_pipeline.reports.queries.measures import quotes_of
from retro_pipeline.store.store import Store

_WORST_SESSIONS = 10


def worst_sessions(sessions: Sequence[Session], measure: Measure) -> list[Session]:
    """Returns those that add most to the measure's bad side: turns, lost lines, dollars, claims or errors."""

    def harm(session: Session) -> float:
        count, total = measure.parts(session) or (0, 0)
        return total - count if measure.higher_is_better else count

    return sorted(filter(harm, reversed(sessions)), key=harm, reverse=True)[:_WORST_SESSIONS]


def headline(session: Session, measure: Measure) -> Line:
    count, total = measure.parts(session) or (0, 1)
    figure = (
        dollars(count)
        if measure is COST
        else f"{figure_of(measure, count / total)} of {counted(round(total), measure.unit)}"
    )
    told = f"{measure.title} {figure}. " if measure.total else ""
    return Line("session", told + summary_of(session), session.session_id, session.path, session.line)


def lines_behind(store: Store, sessions: Sequence[Session], measure: Measure) -> Iterator[Line]:
    ids = [one.session_id for one in sessions]
    if measure is PUSHBACK:
        yield from _pushback(store, ids)
    elif measure is UNBACKED_CLAIMS:
        yield from _claims(store, ids)
    elif measure is COST:
        by_id = {one.session_id: one for one in sessions}
        for cost in store.select(ModelCost, session_id=ids):
            tokens = listed(
                [f"{getattr(cost, kind):,} {kind.removesuffix('_tokens').replace('_', '-')}" for kind in TOKEN_KINDS]
            )
            yield Line(
                "cost", f"{cost.model or 'unnamed'}: {tokens} tokens", cost.session_id, by_id[cost.session_id].path, 1
            )
    elif measure is KEPT_CODE:
        by_id = {one.session_id: one for one in sessions}
        for row in store.select(KeptCode, session_id=ids):
            yield Line("kept_code", describe_kept(row), row.session_id, by_id[row.session_id].path, 1)


def _pushback(store: Store, session_ids: list[str]) -> Iterator[Line]:
    rows = store.select(Pushback, session_id=session_ids, is_pushback=True)
    words = {(one.path, one.line): f": “{one.text}”" for one in quotes_of(store, rows)}
    for row in rows:
        sort = f"{row.kind}, {row.theme}".replace("_", " ")
        text = f"{row.probability:.0%} likely ({sort}){words.get((row.path, row.line), '')}"
        yield Line("pushback", text, row.session_id, row.path, row.line)


def _claims(store: Store, session_ids: list[str]) -> Iterator[Line]:
    for row in store.select(UnbackedClaim, session_id=session_ids):
        said = f"“{row.text}”" if row.text else f"It said that the {row.kind} run passes"
        yield Line("claim", f"{said}, though {CLAIM_FAULTS[row.reason]}.", row.session_id, row.path, row.line)
        if row.evidence and row.evidence_line:
            yield Line("verification", row.evidence, row.session_id, row.path, row.evidence_line)


def describe_kept(row: KeptCode) -> str:
    written = counted(row.lines_written, "line")
    if row.lines_kept is None:
        return f"{written} written; how many were kept is not known. {row.note or ''}".strip()
    fates = {
        "rewritten after landing": row.lines_rewritten,
        "still on a branch": row.lines_on_branch,
        "never committed": None if row.lines_committed is None else row.lines_written - row.lines_committed,
    }
    lost = "".join(f", {count:,} {fate}" for fate, count in fates.items() if count)
    commit = f" (at {row.judged_at_commit[:10]})" if row.judged_at_commit else ""
    files = listed([f"{file} ({count:,})" for file, count in (row.lost_by_file or {}).items()][:3])
    told = (
        f"Of {written}, {row.lines_kept:,} were kept after a week{commit}{lost}.",
        files and f"Lost in {files}.",
        row.note,
    )
    return " ".join(filter(None, told))
