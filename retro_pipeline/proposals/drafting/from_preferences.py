"""Drafts of learned preferences, and of updates to approved ones."""

from collections.abc import Iterable, Iterator

from retro_pipeline.core.text import digest
from retro_pipeline.proposals.drafting.drafts import (
    KNOWLEDGE_FILE,
    RULES_FILE,
    Draft,
    add_entity,
    add_rule,
    as_one_line,
    draft_proposal,
)
from retro_pipeline.records.preferences import Preference
from retro_pipeline.records.proposals import Edit, Proposal

_WISH = "The user wants this unasked:"
_VERBS = {"replace": "Replace", "make_conditional": "Add a condition to", "deprecate": "Deprecate"}


def _writing(preference: Preference, text: str) -> list[Edit]:
    observed = f"[What] {_WISH} {text} [Evidence] {preference.reason} [Scope] {preference.scope} [Action] {text}"
    return [add_rule(text), add_entity(preference.name, "learned_preference", observed)]


def preference_drafts(preferences: Iterable[Preference], approved: Iterable[Proposal]) -> Iterator[Draft]:
    """Drafts new preferences and updates. `approved` are in the order of their approval."""
    written = {one.subject_ids[0]: one for one in approved if one.type == "preference"}
    for one in preferences:
        if one.state in ("candidate", "blocked"):
            yield _new(one, written.get(one.name))
        elif one.update:
            yield _update(one, written.get(one.name))


def _new(preference: Preference, deprecated_by: Proposal | None) -> Draft:
    text, cluster = as_one_line(preference.statement), preference.name.split(":")[1]
    proposal = draft_proposal(
        "preference",
        # Other words are another proposal, so that an id that has been read never comes to mean the opposite.
        f"prefer {preference.name} {digest(text, deprecated_by.id if deprecated_by else '')}",
        title=f"Learn a preference: {text}",
        category=cluster,
        problem=preference.reason,
        proposed_change=f"Add to {RULES_FILE}: “{text}”",
        text=text,
        edits=_writing(preference, text),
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
    return Draft(proposal, "LP", advice=text, flaw=flaw, rank=preference.counter)


def _update(preference: Preference, approved: Proposal | None) -> Draft:
    """`approved` is what wrote the preference; None if it comes from a Memory MCP file."""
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
