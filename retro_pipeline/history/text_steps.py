"""The steps that work on what was written of each session: learnings, signals, vectors and failure modes."""

from retro_pipeline.analysis.application import best_match
from retro_pipeline.core.text import digest
from retro_pipeline.engine.policy import policy
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import basis_of, per_session
from retro_pipeline.history.loading import load_accounts, load_texts
from retro_pipeline.history.merging import merge_learnings, merge_signals
from retro_pipeline.history.session_steps import entries, failures, sessions
from retro_pipeline.language.failure_modes import classify_modes
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.history import Failure, Learning
from retro_pipeline.records.preferences import Signal
from retro_pipeline.records.reflections import Reflection, ReflectionResult
from retro_pipeline.reflection.steps import reflections
from retro_pipeline.rules.steps import instructions


@per_session(sessions, reflections, tables=(Learning,), basis=lambda run: basis_of(run.store, reflections))
def learnings(run: Run, session_ids: list[str]) -> None:
    """One row per learning, as its author or a reflection wrote it, with its file and line."""
    store, reflected = run.store, _reflections(run, session_ids)
    merged = [
        merge_learnings(own, reflected.get(own[0].record.session_id)) for own in load_accounts(store, session_ids)
    ]
    store.delete(Learning, session_id=session_ids)
    store.insert([row for rows in merged for row in rows])


@per_session(sessions, reflections, tables=(Signal,), basis=lambda run: basis_of(run.store, reflections))
def preference_signals(run: Run, session_ids: list[str]) -> None:
    """One row per correction, afterthought, refusal or instruction of the user's: from a retrospection, from the
    transcript by form and position, or from a model where the policy names one."""
    store, reflected = run.store, _reflections(run, session_ids)
    merged = [merge_signals(own, reflected.get(own[0].record.session_id)) for own in load_accounts(store, session_ids)]
    store.delete(Signal, session_id=session_ids)
    store.insert([row for rows in merged for row in rows])


def _reflections(run: Run, session_ids: list[str]) -> dict[str, ReflectionResult]:
    return {row.session_id: row.document for row in run.store.select(Reflection, session_id=session_ids)}


def _texts_and_models(run: Run) -> str:
    return f"{' + '.join(run.models.names)} {digest(basis_of(run.store, learnings))}"


@per_session(
    learnings,
    failures,
    entries,
    preference_signals,
    instructions,
    policy,
    tables=(StoredVector,),
    basis=_texts_and_models,
)
def embeddings(run: Run, session_ids: list[str]) -> None:
    """One row per distinct goal, learning, reflection or reported failure, and model. A history of tool errors
    alone needs none."""
    if run.models.knows_meaning:
        loaded = load_texts(run.store, session_id=session_ids)
        texts = [text for one in loaded for text in one.prose]
        texts += [row.document.gist for row in run.store.select(Reflection, session_id=session_ids)]
        for chunk in run.in_chunks(sorted(set(texts), key=len), 256, "embedding texts"):
            run.models.expect(chunk)


def what_went_wrong(failure: Failure) -> str:
    if failure.origin == "evidence":
        return failure.description.split("`: ", 1)[-1]  # the error, without the command's words
    return " ".join(filter(None, (failure.description, failure.root_cause)))


def _models_and_constraints(run: Run) -> str:
    return f"{_texts_and_models(run)} {digest(*run.policy.intent.constraints)}"


@per_session(failures, embeddings, tables=(Failure,), basis=_models_and_constraints)
def failure_modes(run: Run, session_ids: list[str]) -> None:
    """One row per failure: a mode for those that came without one, and the session's learning that speaks of it."""
    loaded = load_texts(run.store, session_id=session_ids)
    found = [failure for texts in loaded for failure in texts.failures]
    for origin, embed in (("reported", run.models.embed if run.models.knows_meaning else None), ("evidence", None)):
        unlabelled = [one for one in found if one.origin == origin and one.mode_source == "classified"]
        wordings = [what_went_wrong(one) for one in unlabelled]
        for failure, mode in zip(unlabelled, classify_modes(wordings, embed) if wordings else (), strict=True):
            failure.mode = mode
    run.models.expect(text for texts in loaded if texts.failures for text in texts.prose)
    for texts in loaded:
        # A related learning may be offered as the fix, which one that breaks a constraint must never be.
        insights = [
            learning.insight
            for learning in (texts.learnings if texts.failures else ())
            if learning.origin == "reported"
            and not any(run.models.contradicts(learning.insight, rule) for rule in run.policy.intent.constraints)
        ]
        for failure in texts.failures:
            match = (
                best_match([failure.description], insights, run.models.embed) if failure.origin == "reported" else None
            )
            failure.related_learning = None if match is None else insights[match]
    run.store.update_columns(found, "mode related_learning")
