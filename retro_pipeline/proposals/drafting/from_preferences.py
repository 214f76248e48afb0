"""Drafts of learned preferences, and of updates to approved ones."""

from collections.abc import Iterable, Iterator, Sequence

from retro_pipeline.core.text import clip, digest, listed
from retro_pipeline.language.asks import ask_with_rule
from retro_pipeline.language.opposites import neutral_subjects
from retro_pipeline.language.speech_acts import may_end_with_the_session
from retro_pipeline.proposals.drafting.drafts import (
    KNOWLEDGE_FILE,
    RULES_FILE,
    Draft,
    add_entity,
    add_rule,
    as_one_line,
    draft_proposal,
)
from retro_pipeline.proposals.drafting.issues import distance_from_a_good_quote
from retro_pipeline.proposals.drafting.rule_wording import Remedy, remedy_for_a_common_ask
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.preferences import Preference, Signal
from retro_pipeline.records.proposals import Edit, Proposal
from retro_pipeline.rules.derivation import derive_check
from retro_pipeline.store.store import Between, Store

_WISH = "The user wants this unasked:"
_USUALLY, _QUOTES, _FEWEST_WORDS = 0.25, 2, 3
_VERBS = {"replace": "Replace", "make_conditional": "Add a condition to", "deprecate": "Deprecate"}


def _writing(preference: Preference, text: str, lesson_ids: Sequence[str] = ()) -> list[Edit]:
    observed = f"[What] {_WISH} {text} [Evidence] {preference.reason} [Scope] {preference.scope} [Action] {text}"
    return [add_rule(text, lesson_ids), add_entity(preference.name, "learned_preference", observed)]


def preference_drafts(store: Store, preferences: Iterable[Preference], approved: Iterable[Proposal]) -> Iterator[Draft]:
    """Drafts new preferences and updates. `approved` are in the order of their approval."""
    written = {one.subject_ids[0]: one for one in approved if one.type == "preference"}
    for one in preferences:
        if one.state in ("candidate", "blocked"):
            yield _new(store, one, written.get(one.name))
        elif one.update:
            yield _update(one, written.get(one.name))


def _wording(store: Store, statement: str) -> Remedy:
    """Returns the wording of a preference. A common ask is worded with the project's own command."""
    ask = ask_with_rule(statement)
    remedy = ask and remedy_for_a_common_ask(store, ask, store.select(Lesson, text=statement))
    return remedy or Remedy(statement, statement)


def _doubt_that_it_lasts(store: Store, preference: Preference, signals: Sequence[Signal]) -> str | None:
    """Returns why what a person typed may have been a wish for some tasks, and no way of working."""
    if not signals or any(one.origin != "transcript" for one in signals):
        return None
    count = len(preference.session_ids)
    if declared := [one for one in signals if one.explicit]:
        is_for_now = all(may_end_with_the_session(one.statement) for one in declared)
        if count == 1 and is_for_now and not derive_check(preference.statement):
            return "You said it in one session, and may have meant the rest of that."
    elif len(neutral_subjects(preference.statement)) < _FEWEST_WORDS and not derive_check(preference.statement):
        return "Its words do not say when it holds. Approve it with `--text` and words that do."
    elif all(one.kind == "repeated_specification" for one in signals):
        first = min(store.values(Session, "timestamp", session_id=preference.session_ids))
        if count < _USUALLY * (since := store.count(Session, agent=Between(), timestamp=Between(first))):
            return f"You ask for it in only {count:,} of {since:,} sessions, and have not missed it in the others."
    return None


def _new(store: Store, preference: Preference, deprecated_by: Proposal | None) -> Draft:
    wording, cluster = _wording(store, preference.statement), preference.name.split(":")[1]
    signals, text = store.select(Signal, preference=preference.name, opposes=False), as_one_line(wording.text)
    said = sorted({one.statement for one in signals if one.origin == "transcript"}, key=distance_from_a_good_quote)
    examples = f" You said {listed([f'“{clip(one, 140)}”' for one in said[:_QUOTES]])}." if said else ""
    proposal = draft_proposal(
        "preference",
        # Other words are another proposal, so that an id that has been read never comes to mean the opposite.
        f"prefer {preference.name} {digest(text, deprecated_by.id if deprecated_by else '')}",
        title=f"Learn a preference: {text}",
        category=cluster,
        problem=preference.reason + examples,
        proposed_change=f"Add to {RULES_FILE}: “{text}”",
        text=text,
        edits=_writing(preference, text, wording.lesson_ids),
        details={
            "name": preference.name,
            "what": f"{_WISH} {text}",
            "evidence": preference.reason,
            "scope": preference.scope,
            "action": text,
        },
        subject_ids=[preference.name],
        sessions=preference.session_ids,
    )
    flaw = f"The guardrail blocks it. {preference.reason}" if preference.state == "blocked" else None
    doubt = _doubt_that_it_lasts(store, preference, signals)
    return Draft(proposal, "LP", advice=text, flaw=flaw, doubt=doubt, rank=preference.counter)


def _update(preference: Preference, approved: Proposal | None) -> Draft:
    """Drafts the update of a preference.

    `approved` is the proposal that wrote it, or None if it comes from a Memory MCP file.
    """
    text, kind = as_one_line(preference.updated_statement or ""), str(preference.update)
    edits = (
        [Edit("remove_rule", RULES_FILE, approved.id), Edit("remove_entity", KNOWLEDGE_FILE, preference.name)]
        if approved
        else []
    )
    proposal = draft_proposal(
        "preference",
        f"update {preference.name} {approved.id if approved else ''}",
        title=f"{_VERBS[kind]} a preference: {preference.statement}",
        category=preference.name.split(":")[1],
        problem=preference.reason,
        proposed_change=f"Write in its place: “{text}”" if text else "Remove it.",
        text=text,
        edits=[*edits, *(_writing(preference, text) if text else [])],
        details={"name": preference.name, "update": kind, "existing": preference.statement, "action": text},
        subject_ids=[preference.name],
        sessions=preference.session_ids,
    )
    return Draft(proposal, "LP-UPD", advice=text or None, is_new_advice=False, rank=preference.opposition)
