"""Makes one session, with its learnings and failures, of all that the files say of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from retro_pipeline.core.diagnosis.signatures import error_codes, normalise
from retro_pipeline.core.text import digest
from retro_pipeline.language.task_kinds import infer_task_type, standard_type
from retro_pipeline.records.events import Events
from retro_pipeline.records.failure_modes import UNCLASSIFIED, snake_case
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.records.preferences import Signal, SignalRecord
from retro_pipeline.records.reflections import ReflectionResult
from retro_pipeline.records.retrospection import learning_id_of
from retro_pipeline.records.session_record import Activity, FailureRecord, LearningRecord, SessionRecord

IDLE_TIME = timedelta(minutes=30)
_BY_AUTHORITY = ("retrospection", "trace", "crew", "insight", "transcript", "reflection", "subagent", "hooks", "entry")
_AUTHORITY = {kind: rank for rank, kind in enumerate(_BY_AUTHORITY)}
_JUDGES: dict[str, Literal["evidence", "model"]] = {
    "transcript": "evidence",
    "insight": "model",
    "reflection": "evidence",
}
# Records of these kinds only add to a session, and make none by themselves.
_ATTENDANT = ("subagent", "hooks", "entry")
# The client may write a last line after its SessionEnd hook has run.
_LAST_WORDS = timedelta(seconds=10)
_STATED = ("intent", "task_id", "task_type", "domain", "agent_id", "model", "client_version", "experiment_id", "phase")


@dataclass(frozen=True)
class SourcedRecord:
    """Pairs a session record with the file that it came from."""

    record: SessionRecord
    path: str
    events: Events | None = None  # of a transcript that no run has stored yet


def by_authority(sourced_records: Sequence[SourcedRecord]) -> list[SourcedRecord]:
    """Sorts records by authority: retrospection, trace, facet, transcript, and within each the newer first.

    Empty where they make no session.
    """
    ranked = sorted(
        sourced_records, key=lambda one: (_AUTHORITY[one.record.kind], -one.record.timestamp.timestamp(), one.path)
    )
    return ranked if ranked and ranked[0].record.kind not in _ATTENDANT else []


def by_session(sourced_records: Iterable[SourcedRecord]) -> dict[str, list[SourcedRecord]]:
    """Groups the records by the session that they make, each group sorted `by_authority`."""
    groups: dict[str, list[SourcedRecord]] = {}
    for sourced in sourced_records:
        groups.setdefault(sourced.record.session_id, []).append(sourced)
    return {session_id: ranked for session_id, own in groups.items() if (ranked := by_authority(own))}


def merge_session(sourced_records: Sequence[SourcedRecord], project: str) -> Session:
    """Merges a retrospection with its transcript's counts and evidence. The records are sorted `by_authority`."""
    records = [sourced.record for sourced in sourced_records]
    # A reflection speaks for a session only where nothing else does.
    own = [record for record in records if record.kind not in (*_ATTENDANT, "reflection")] or records[:1]
    hooks = [record for record in records if record.kind == "hooks"]
    transcripts = [record for record in own if record.kind == "transcript"]
    judge = next((record for record in own if record.outcome != "unknown"), None)
    traced = next((record.outcome for record in own if record.kind == "trace"), "unknown")
    cited = [record.learnings_applied for record in own if record.learnings_applied is not None]
    # A resumed session has several transcripts: the earliest says when it began, and what for.
    in_order = [*(record for record in own if record.kind != "transcript"), *reversed(transcripts)]
    dated = next((record for record in in_order if not record.timestamp_is_file_time), own[0])
    last_active_at = max((record.last_active_at for record in records if record.last_active_at), default=None)
    is_over = any(record.last_active_at is None for record in own if record.kind != "insight") or any(
        record.ended_at and last_active_at and record.ended_at + _LAST_WORDS >= last_active_at for record in hooks
    )
    delivered = {draw.id for record in hooks for draw in record.draws if draw.kind == "lesson" and not draw.withheld}
    has_edited = any(record.habits for record in transcripts)
    stated = {name: _first(in_order, name) for name in _STATED}
    return Session(
        session_id=own[0].session_id,
        source="+".join(dict.fromkeys(record.source for record in own)),
        project=project,
        agent=_first(transcripts, "source"),
        person=_first(records, "person"),
        branch=_first(transcripts, "branch"),
        timestamp=dated.timestamp,
        timestamp_is_file_time=dated.timestamp_is_file_time,
        has_retrospection=any(record.kind in ("retrospection", "insight") for record in own),
        outcome=judge.outcome if judge else "unknown",
        outcome_source=None if judge is None else _JUDGES.get(judge.kind, "reported"),
        verification=_first(transcripts, "verification"),
        habits=next((record.habits for record in transcripts if record.habits), None),
        procedure=next((record.procedure for record in transcripts if record.procedure), None),
        learnings_applied=list(dict.fromkeys(id_ for ids in cited for id_ in ids)) if cited else None,
        lessons_delivered=len(delivered) if hooks else None,
        traced_success=None if traced == "unknown" else traced == "success",
        from_clone=any(record.from_clone for record in records),
        ready_at=None if is_over or last_active_at is None else last_active_at + IDLE_TIME,
        path=sourced_records[0].path,
        line=own[0].line,
        **_counts(records),
        inferred_task_type=standard_type(stated["task_type"]) or infer_task_type(stated["intent"], has_edited),
        inferred_domain=snake_case(stated["domain"] or "") or _first(records, "inferred_domain"),
        **stated,
    )


def _first(records: Sequence[SessionRecord], name: str) -> Any:
    return next((value for record in records if (value := getattr(record, name)) is not None), None)


def _counts(records: Sequence[SessionRecord]) -> dict[str, Any]:
    activities = [record.activity for record in records if record.activity]
    parts = {name: [getattr(one, name) for one in activities] for name in Activity.model_fields if activities}
    counts = {name: None if None in values else round(sum(values), 6) for name, values in parts.items()}
    # Sub-agents work while their parent waits, so their minutes are already in its own.
    minutes = [record.activity.active_minutes for record in records if record.activity and record.kind != "subagent"]
    return counts | {"active_minutes": round(sum(minutes), 2) if minutes else _first(records, "time_spent_minutes")}


def merge_learnings(sourced_records: Sequence[SourcedRecord], reflection: ReflectionResult | None) -> list[Learning]:
    """Returns the learnings that the session's authors wrote, and then those that the reflection adds."""
    learnings = [
        Learning(
            learning_key=_learning_key(sourced.record.session_id, ordinal),
            session_id=sourced.record.session_id,
            ordinal=ordinal,
            stated_applied=written.applied,
            own_lesson_id=lesson_id_of(written, sourced.record.agent_id),
            path=_inside(sourced, written.file),
            **written.model_dump(exclude={"file"}),
        )
        for ordinal, (sourced, written) in enumerate(_without_copies(sourced_records, "learnings", "insight"))
    ]
    session_id, told = sourced_records[0].record.session_id, {one.own_lesson_id for one in learnings}
    for found in reflection.learnings_extracted if reflection else ():
        written = LearningRecord(
            id=learning_id_of(found.content),
            insight=found.content,
            line=found.lines[0] if found.lines else 1,
            **found.model_dump(include={"category", "confidence", "scope", "from_tool_output"}),
        )
        if (
            lesson_id := lesson_id_of(written, _first([one.record for one in sourced_records], "agent_id"))
        ) not in told:
            told.add(lesson_id)
            learning = Learning(
                learning_key=_learning_key(session_id, len(learnings)),
                session_id=session_id,
                ordinal=len(learnings),
                origin="reflection",
                worded_by_model=found.worded_by_model,
                file_kinds=found.file_kinds or None,
                own_lesson_id=lesson_id,
                path=found.path or sourced_records[0].path,
                **written.model_dump(exclude={"file"}),
            )
            learnings.append(learning)
    return learnings


def _learning_key(session_id: str, ordinal: int) -> str:
    return f"lrn-{digest(session_id, ordinal, length=14)}"


def saved_reflection(sourced_records: Sequence[SourcedRecord]) -> ReflectionResult | None:
    """Returns the reflection that was made on request, if there is one."""
    return next((one.record.reflection for one in sourced_records if one.record.reflection), None)


def lesson_id_of(written: LearningRecord, agent_id: str | None) -> str:
    owner = f"private {(agent_id or '').lower()}" if written.scope == "private" else ""
    return f"les-{digest(' '.join(written.insight.casefold().split()).rstrip('.'), owner)}"


def merge_failures(sourced_records: Sequence[SourcedRecord]) -> list[Failure]:
    failures = []
    for ordinal, (sourced, found) in enumerate(_without_copies(sourced_records, "failures", "description")):
        mode_source: Literal["stated", "signature", "classified"] = "classified"
        if found.mode or found.advice:
            mode_source = "signature" if found.signature else "stated"
        failures.append(
            Failure(
                failure_id=f"fail-{digest(sourced.record.session_id, ordinal, length=14)}",
                session_id=sourced.record.session_id,
                ordinal=ordinal,
                origin=_origin(sourced.record, found),
                mode=found.mode or UNCLASSIFIED,
                mode_source=mode_source,
                own_pattern_id=pattern_id_of(
                    found.signature or "ask|" * found.is_pushback + _wording(found.description)
                ),
                details=found.details or None,
                path=_inside(sourced, found.file),
                **found.model_dump(exclude={"mode", "details", "file", "is_pushback"}),
            )
        )
    return failures


def _origin(record: SessionRecord, found: FailureRecord) -> Literal["reported", "evidence", "crew", "pushback"]:
    return "crew" if record.crew else "pushback" if found.is_pushback else "evidence" if found.signature else "reported"


def merge_signals(sourced_records: Sequence[SourcedRecord], reflection: ReflectionResult | None) -> list[Signal]:
    """Merges the session's preference signals. A model's reading of a message takes the place of the detector's."""
    session_id, modelled = sourced_records[0].record.session_id, reflection.preference_signals if reflection else []
    transcript = next((one.path for one in sourced_records if one.record.kind == "transcript"), sourced_records[0].path)
    read_by_model = {one.line for one in modelled}
    found: list[tuple[Literal["reported", "transcript", "model"], str, SignalRecord]] = [
        (
            "transcript" if sourced.record.kind in ("transcript", "crew") else "reported",
            _inside(sourced, "request.md" if sourced.record.crew else None),
            signal,
        )
        for sourced, signal in _without_copies(sourced_records, "signals", "statement")
        if not (sourced.path == transcript and signal.line in read_by_model)
    ]
    found += [("model", transcript, signal) for signal in modelled]
    return [
        Signal(
            signal_id=f"sig-{digest(session_id, ordinal, length=14)}",
            session_id=session_id,
            ordinal=ordinal,
            origin=origin,
            path=path,
            **signal.model_dump(),
        )
        for ordinal, (origin, path, signal) in enumerate(found)
    ]


def pattern_id_of(signature: str) -> str:
    return f"pat-{digest(signature)}"


def _inside(sourced: SourcedRecord, file: str | None) -> str:
    return f"{sourced.path}/{file}" if file else sourced.path


def _wording(description: str) -> str:
    return " ".join([normalise(description, 2000), *error_codes(description)])


def _without_copies(
    sourced_records: Sequence[SourcedRecord], field: str, text: str
) -> Iterator[tuple[SourcedRecord, Any]]:
    """Yields each item once, even if its retrospection was saved twice, say as a file and in the tracer."""
    told: set[str] = set()
    for sourced in sourced_records:
        items = getattr(sourced.record, field)
        yield from ((sourced, item) for item in items if getattr(item, text) not in told)
        if sourced.record.kind == "retrospection":
            told.update(getattr(item, text) for item in items)
