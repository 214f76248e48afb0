"""The steps that turn stored records into sessions, learnings, failures and deliveries."""

from collections.abc import Sequence

from retro_pipeline.analysis.application import best_match
from retro_pipeline.analysis.merging import Account, merge_failures, merge_learnings, merge_session
from retro_pipeline.analysis.modes import classify_modes
from retro_pipeline.core.text import digest
from retro_pipeline.pipeline.ingest import ingested_sources
from retro_pipeline.pipeline.loading import load_accounts, load_records, load_texts
from retro_pipeline.pipeline.policy_step import policy
from retro_pipeline.pipeline.run import Run
from retro_pipeline.pipeline.step import per_session
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Failure, Learning, Session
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


@per_session(sessions, tables=(Learning,))
def learnings(run: Run, session_ids: list[str]) -> None:
    """One row per learning, as its author wrote it, with its file and line."""
    run.store.delete(Learning, session_id=session_ids)
    run.store.insert([row for accounts in load_accounts(run.store, session_ids) for row in merge_learnings(accounts)])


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


def _model_names(run: Run) -> str:
    return " + ".join(run.models.names)


@per_session(learnings, failures, entries, policy, tables=(StoredVector,), basis=_model_names)
def embeddings(run: Run, session_ids: list[str]) -> None:
    """One row per distinct goal, learning or reported failure, and model. A history of transcripts alone needs none."""
    if run.models.knows_meaning:
        loaded = load_texts(run.store, session_id=session_ids)
        texts = [text for one in loaded for text in (*one.concerns, *(row.insight for row in one.learnings))]
        for chunk in run.in_chunks(sorted(set(texts), key=len), 256, "embedding texts"):
            run.models.embed(chunk)


def _what_went_wrong(failure: Failure) -> str:
    if failure.origin == "evidence":
        return failure.description.split("`: ", 1)[-1]  # the error, without the command's words
    return " ".join(filter(None, (failure.description, failure.root_cause)))


def _models_and_constraints(run: Run) -> str:
    return f"{_model_names(run)} {digest(*run.policy.intent.constraints)}"


@per_session(failures, embeddings, tables=(Failure,), basis=_models_and_constraints)
def failure_modes(run: Run, session_ids: list[str]) -> None:
    """One row per failure: a mode for those that came without one, and the session's learning that speaks of it."""
    loaded = load_texts(run.store, session_id=session_ids)
    found = [failure for texts in loaded for failure in texts.failures]
    for origin, embed in (("reported", run.models.embed if run.models.knows_meaning else None), ("evidence", None)):
        unlabelled = [one for one in found if one.origin == origin and one.mode_source == "classified"]
        accounts = [_what_went_wrong(one) for one in unlabelled]
        for failure, mode in zip(unlabelled, classify_modes(accounts, embed) if accounts else (), strict=True):
            failure.mode = mode
    for texts in loaded:
        # A related learning may be offered as the fix, which one that breaks a constraint must never be.
        insights = [
            learning.insight
            for learning in (texts.learnings if texts.failures else ())
            if not any(run.models.contradicts(learning.insight, rule) for rule in run.policy.intent.constraints)
        ]
        for failure in texts.failures:
            match = (
                best_match([failure.description], insights, run.models.embed) if failure.origin == "reported" else None
            )
            failure.related_learning = None if match is None else insights[match]
    run.store.update_columns(found, "mode related_learning")
