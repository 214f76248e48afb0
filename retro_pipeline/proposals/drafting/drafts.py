"""Defines a draft, which is a proposal before selection, and the edits that a proposal can make."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from retro_pipeline.core.text import clip
from retro_pipeline.core.workspace import KNOWLEDGE, RULES
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import Edit, Proposal, ProposalType, Score

WEIGHTS = {"recurrence": 0.3, "impact": 0.3, "generality": 0.2, "feasibility": 0.2}
RULES_FILE, KNOWLEDGE_FILE = RULES.as_posix(), KNOWLEDGE.as_posix()
_SESSIONS_KEPT = 50


@dataclass
class Draft:
    proposal: Proposal
    prefix: str
    # What it would have the agent do, for comparing with what is known or was rejected. None if it is no advice.
    advice: str | None = None
    is_new_advice: bool = True  # if not, it builds on a known rule, and is not dropped for resembling one
    flaw: str | None = None  # why it is dropped whatever its score
    doubt: str | None = None  # why it is at most held
    rank: float = field(default=0)  # among those without a score


def draft_proposal(
    type_: ProposalType,
    key: str,
    *,
    title: str,
    category: str,
    problem: str,
    proposed_change: str,
    text: str,
    edits: Sequence[Edit],
    subject_ids: Sequence[str],
    sessions: Sequence[Session | str],
    scores: Sequence[Score] = (),
    root_cause: str | None = None,
    expected_impact: str | None = None,
    details: dict[str, str] | None = None,
    target_file: str | None = None,
) -> Proposal:
    return Proposal(
        id="",
        type=type_,
        title=clip(title, 140),
        total=round(sum(WEIGHTS[one.name] * one.value for one in scores), 2) if scores else None,
        state="open",
        reason="",
        category=category,
        target_file=target_file or next((edit.path for edit in edits if edit.path), None),
        problem=problem,
        root_cause=root_cause,
        proposed_change=proposed_change,
        expected_impact=expected_impact,
        text=text,
        scores=list(scores),
        details=details or {},
        edits=list(edits),
        key=key,
        subject_ids=list(subject_ids),
        session_ids=[one if isinstance(one, str) else one.session_id for one in sessions[-_SESSIONS_KEPT:]],
    )


def as_one_line(text: str) -> str:
    """Makes the text safe for an instruction file, where `@name` would load a file and a comment would hide text."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.replace("<!--", "‹!--").replace("-->", "--›").split()))
    return "".join(
        part if index % 2 else re.sub(r"(?<!\S)@[^\s`]*[^\s`.,;:]", r"`\g<0>`", part)
        for index, part in enumerate(parts)
    )


def add_rule(text: str, lesson_ids: Sequence[str] = ()) -> Edit:
    """Returns the edit that adds a rule. A lesson whose id is in the file is a rule, and hooks no longer deliver it."""
    return Edit("add_rule", RULES_FILE, " ".join(lesson_ids), text)


def mirrored_for_codex(proposal: Proposal, file: str) -> Proposal:
    """Returns the proposal with each change to the file of approved rules made in Codex's file too, which is the
    only one that it loads."""
    mirrored = [replace(edit, path=file) for edit in proposal.edits if edit.path == RULES_FILE]
    change = proposal.proposed_change.replace(RULES_FILE, f"{RULES_FILE} and {file}")
    return replace(proposal, edits=[*proposal.edits, *mirrored], proposed_change=change) if mirrored else proposal


def add_entity(name: str, entity_type: str, observation: str) -> Edit:
    entity = {"type": "entity", "name": name, "entityType": entity_type, "observations": [observation]}
    return Edit("add_entity", KNOWLEDGE_FILE, name, json.dumps(entity, ensure_ascii=False))


def add_skill(name: str, description: str, body: str) -> Edit:
    """Returns the edit that adds a skill, which runs only when a person calls it."""
    front = f"---\nname: {name}\ndescription: {json.dumps(description)}\ndisable-model-invocation: true\n---\n"
    return Edit("create_file", f".claude/skills/{name or 'steps'}/SKILL.md", content=f"{front}\n{body}\n")
