"""The steps that turn stored records into sessions, failures, entries, deliveries and interventions."""

from collections.abc import Sequence

from retro_pipeline.core.projects import standard_folder
from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import RECORDS, load_records, load_session_records
from retro_pipeline.history.merging import SourcedRecord, merge_failures, merge_session
from retro_pipeline.language.failure_modes import classify_modes
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.lessons import Delivery
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.rules import Intervention


def _project(run: Run, sourced_records: Sequence[SourcedRecord]) -> str:
    if not run.workspace.all_projects:
        return run.workspace.name
    aliases = {standard_folder(key): name for key, name in run.policy.projects.aliases.items()}
    for sourced in sourced_records:
        if name := standard_folder(sourced.record.project or ""):  # an earlier release stored it as it was written
            return aliases.get(name) or aliases.get(standard_folder(str(sourced.record.project_root))) or name
    return "unknown"


def _aliases(policy: Policy) -> object:
    return sorted(policy.projects.aliases.items())


def _workspace_name(run: Run) -> str:
    return run.workspace.name


@per_session(version=3, reads=RECORDS, writes=(Session,), settings=_aliases, cache_key=_workspace_name)
def sessions(run: Run, session_ids: list[str]) -> None:
    """One row per session: what its retrospection says, with the counts and evidence of its transcript. Sub-agents
    count toward their parent."""
    store, loaded = run.store, load_session_records(run.store, session_ids)
    merged = [merge_session(sourced_records, _project(run, sourced_records)) for sourced_records in loaded]
    if any(one.record.kind == "retrospection" and one.record.learnings for own in loaded for one in own):
        run.embed_ahead(one.intent for one in merged if one.intent)
    known = store.values(Session, "session_id", session_id=session_ids)
    run.new_session_ids.update({one.session_id for one in merged}.difference(known))
    store.delete(Session, session_id=session_ids)
    store.insert(merged)


@per_session(version=1, reads=(*RECORDS, Session), writes=(Failure,))
def failures(run: Run, session_ids: list[str]) -> None:
    """One row per failure that an author reported or a transcript shows, pushback that may be repeated
    included. A test that fails while it is being fixed is none, nor is a search that finds nothing."""
    run.store.delete(Failure, session_id=session_ids)
    rows = [row for own in load_session_records(run.store, session_ids) for row in merge_failures(own)]
    run.store.insert(rows)
    if in_words := [one.description for one in rows if one.origin in ("reported", "pushback") and not one.signature]:
        goals = run.store.values(Session, "intent", session_id=session_ids)
        run.embed_ahead([*sorted(filter(None, goals)), *in_words])


@per_session(version=2, reads=RECORDS, writes=(Entry,), settings=_aliases, cache_key=_workspace_name)
def entries(run: Run, entry_ids: list[str]) -> None:
    """One row per entry of a .learnings folder. It names no session, so it counts as none, but it can be a lesson."""
    rows = {}
    for sourced in load_records(run.store, entry_ids, "entry"):
        record = sourced.record
        if content := record.entry:
            rows[record.session_id] = Entry(
                entry_id=record.session_id,
                project=_project(run, [sourced]),
                logged_at=record.timestamp,
                mode=classify_modes([f"{content.summary} {content.error or ''}"])[0]
                if content.kind == "error"
                else None,
                from_clone=record.from_clone,
                path=sourced.path,
                line=record.line,
                **content.model_dump(),
            )
    run.store.delete(Entry, entry_id=entry_ids)
    run.store.insert(list(rows.values()))


@per_session(version=1, reads=RECORDS, writes=(Delivery,))
def deliveries(run: Run, session_ids: list[str]) -> None:
    """One row per session and lesson or fix that a hook chose for it: delivered or withheld, and with what chance."""
    store = run.store
    rows = {
        (log.record.session_id, draw.id): Delivery(
            session_id=log.record.session_id,
            item_id=draw.id,
            drawn_at=draw.at,
            path=log.path,
            **draw.model_dump(exclude={"id", "at"}),
        )
        for log in load_records(store, session_ids, "hooks")
        for draw in log.record.draws
    }
    store.delete(Delivery, session_id=session_ids)
    store.insert(list(rows.values()))


@per_session(version=1, reads=RECORDS, writes=(Intervention,), runs_on_demand=True)
def interventions(run: Run, session_ids: list[str]) -> None:
    """One row per time that a hook refused a call or an ending, or gave a reminder, for an enforced rule."""
    rows = {
        (log.record.session_id, ordinal): Intervention(
            session_id=log.record.session_id, ordinal=ordinal, **one.model_dump()
        )
        for log in load_records(run.store, session_ids, "hooks")
        for ordinal, one in enumerate(log.record.interventions)
    }
    run.store.delete(Intervention, session_id=session_ids)
    run.store.insert(list(rows.values()))
