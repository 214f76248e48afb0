"""The steps that work on what was written of each session: learnings, vectors and failure modes."""

from retro_pipeline.analysis.application import best_match
from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import RECORDS, TEXTS, load_reflections, load_session_records, load_texts
from retro_pipeline.history.merging import merge_learnings
from retro_pipeline.language.failure_modes import classify_modes
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Failure, FailureMode, Learning
from retro_pipeline.records.preferences import Signal
from retro_pipeline.records.proposals import Instruction
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.records.schema import part_of


@per_session(version=2, reads=(*RECORDS, Reflection), writes=(Learning,))
def learnings(run: Run, session_ids: list[str]) -> None:
    """One row per learning, as its author or a reflection wrote it, with its file and line."""
    store, reflected = run.store, load_reflections(run.store, session_ids)
    merged = [
        merge_learnings(own, reflected.get(own[0].record.session_id))
        for own in load_session_records(store, session_ids)
    ]
    store.delete(Learning, session_id=session_ids)
    store.insert([row for rows in merged for row in rows])


@per_session(
    version=1,
    reads=(*TEXTS, Entry, Signal, Instruction),  # the last three decide whether a model is needed
    writes=(StoredVector,),
    settings=lambda policy: policy.embedding,
    cache_key=lambda run: " + ".join(run.models.names),
)
def embeddings(run: Run, session_ids: list[str]) -> None:
    """One row per distinct goal, learning or reported failure, and model. A history of tool errors
    alone needs none. On a large first run, the step that first needs a vector may add its row."""
    if run.models.knows_meaning:
        loaded = load_texts(run.store, session_id=session_ids)
        texts = run.without_long_queued(text for one in loaded for text in one.prose)
        for chunk in run.in_chunks(sorted(texts, key=len), 256, "embedding texts"):
            run.models.expect(chunk)


def what_went_wrong(failure: Failure) -> str:
    if failure.origin == "evidence":
        return failure.description.split("`: ", 1)[-1]  # the error, without the command's words
    return " ".join(filter(None, (failure.description, failure.root_cause)))


@per_session(
    version=1, reads=(*TEXTS, StoredVector), writes=(FailureMode,), settings=lambda policy: policy.intent.constraints
)
def failure_modes(run: Run, session_ids: list[str]) -> None:
    """One row per failure: a mode for those that came without one, and the session's learning that speaks of it."""
    run.store.delete(FailureMode, session_id=session_ids)
    loaded = load_texts(run.store, session_id=session_ids)
    found = [failure for texts in loaded for failure in texts.failures]
    if run.models.knows_meaning:  # the lessons compare these with the learnings
        run.embed_ahead(one.prevention for own in loaded if own.learnings for one in own.failures if one.prevention)
    for origin, embed in (("reported", run.models.embed if run.models.knows_meaning else None), ("evidence", None)):
        unlabelled = [one for one in found if one.origin == origin and one.mode_source == "classified"]
        wordings = [what_went_wrong(one) for one in unlabelled]
        for failure, mode in zip(unlabelled, classify_modes(wordings, embed) if wordings else (), strict=True):
            failure.mode = mode
    run.models.expect(text for own in loaded if own.failures for text in own.prose if text != own.session.intent)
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
    run.store.insert([part_of(failure, FailureMode) for failure in found])
