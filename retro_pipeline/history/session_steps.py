"""The steps that turn stored records into sessions, failures, entries and deliveries."""

from collections.abc import Sequence

from retro_pipeline.engine.policy import policy
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import per_session
from retro_pipeline.history.ingest import ingested_sources
from retro_pipeline.history.loading import load_accounts, load_records
from retro_pipeline.history.merging import Account, merge_failures, merge_session
from retro_pipeline.language.failure_modes import classify_modes
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.lessons import Delivery


def _project(run: Run, accounts: Sequence[Account]) -> str:
    if not run.workspace.all_projects:
        return run.workspace.name
    aliases = run.policy.projects.aliases
    for account in accounts:
        if name := account.record.project:
            return aliases.get(name) or aliases.get(str(account.record.project_root)) or name
    return "unknown"


def _naming(run: Run) -> object:
    return sorted(run.policy.projects.aliases.items()) if run.workspace.all_projects else run.workspace.name


@per_session(ingested_sources, policy, tables=(Session,), basis=_naming)
def sessions(run: Run, session_ids: list[str]) -> None:
    """One row per session: what its retrospection says, with the counts and evidence of its transcript. Sub-agents
    count toward their parent."""
    store = run.store
    stored = store.values(Session, "session_id batch_number position", session_id=session_ids)
    places = {session_id: place for session_id, *place in stored}
    merged = [merge_session(accounts, _project(run, accounts)) for accounts in load_accounts(store, session_ids)]
    for session in merged:
        session.batch_number, session.position = places.get(session.session_id, (None, None))
    store.delete(Session, session_id=session_ids)
    store.insert(merged)
    run.new_sessions += sum(session.session_id not in places for session in merged)


@per_session(sessions, tables=(Failure,))
def failures(run: Run, session_ids: list[str]) -> None:
    """One row per failure that an author reported or a transcript shows, with its file and line. A test that fails
    while it is being fixed is none, nor is a search that finds nothing."""
    run.store.delete(Failure, session_id=session_ids)
    run.store.insert([row for accounts in load_accounts(run.store, session_ids) for row in merge_failures(accounts)])


@per_session(sessions, tables=(Entry,), basis=_naming)
def entries(run: Run, entry_ids: list[str]) -> None:
    """One row per entry of a .learnings folder. It names no session, so it counts as none, but it can be a lesson."""
    rows = {}
    for account in load_records(run.store, entry_ids, "entry"):
        record = account.record
        if content := record.entry:
            rows[record.session_id] = Entry(
                entry_id=record.session_id,
                project=_project(run, [account]),
                logged_at=record.timestamp,
                mode=classify_modes([f"{content.summary} {content.error or ''}"])[0]
                if content.kind == "error"
                else None,
                path=account.path,
                line=record.line,
                **content.model_dump(),
            )
    run.store.delete(Entry, entry_id=entry_ids)
    run.store.insert(list(rows.values()))


@per_session(sessions, tables=(Delivery,))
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
