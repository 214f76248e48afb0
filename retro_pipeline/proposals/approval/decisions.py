"""Approves, rejects and undoes. Nothing else writes rules, skills, settings or knowledge."""

import getpass
import json
import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from retro_pipeline.core.changes import Change, Changes
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip, printable
from retro_pipeline.engine.run import Run
from retro_pipeline.proposals.approval.edits import planned
from retro_pipeline.proposals.approval.undo import planned_undo
from retro_pipeline.proposals.drafting.drafts import as_one_line
from retro_pipeline.proposals.journal import find_proposal
from retro_pipeline.records.decisions import JournalEntry, LessonDecision, Patch
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.loose import shown
from retro_pipeline.records.proposals import WITHDRAWN, Proposal, ProposalState
from retro_pipeline.store.store import Store


@dataclass(frozen=True)
class Decided:
    proposal: Proposal
    changes: list[Change]
    not_made: list[str] = field(default_factory=list)  # a sentence for each change that was left unmade


def proposal_named(store: Store, identifier: str) -> Proposal:
    if not (proposal := find_proposal(store, identifier)):
        raise RetroError(f"No proposal has the id {shown(identifier)}. `retro review` lists them.")
    return proposal


def reworded(proposal: Proposal, wording: str) -> Proposal:
    """Returns the proposal with the person's own words in place of the proposed ones."""
    if not proposal.text or proposal.type == "skill":
        raise RetroError(f"{proposal.id} has no sentence to reword.")
    if not (text := as_one_line(mask(wording))):
        raise RetroError("The new wording is empty.")

    def swapped(content: str, is_json: bool = False) -> str:
        old, new = (json.dumps(one, ensure_ascii=False)[1:-1] if is_json else one for one in (proposal.text, text))
        return content.replace(old, new)

    # A lesson is a rule only in its own words.
    edits = [
        replace(
            one,
            content=swapped(one.content, one.operation == "add_entity"),
            subject="" if one.operation == "add_rule" else one.subject,
        )
        for one in proposal.edits
    ]
    if text != proposal.text and not any(
        new.content != old.content for new, old in zip(edits, proposal.edits, strict=True)
    ):
        raise RetroError(f"{proposal.id} writes no sentence that your words could replace.")
    details = {name: swapped(value) for name, value in proposal.details.items()}
    return replace(proposal, text=text, edits=edits, details=details, proposed_change=swapped(proposal.proposed_change))


def approve(run: Run, proposal: Proposal, reason: str | None = None, is_dry_run: bool = False) -> Decided:
    """Approves a proposal, which may be open or held."""
    if (stored := _undecided(run.store, proposal)).state == "dropped":
        raise RetroError(f"{proposal.id} was dropped. {stored.reason}")
    if stored.title == WITHDRAWN:
        raise RetroError(f"{proposal.id} was withdrawn when a session was forgotten. `retro run` may draft it again.")
    if proposal.text and (objection := run.objection_to(proposal.text)):
        raise RetroError(f"{proposal.id} cannot be approved. It {objection}. If you mean it, put it in CLAUDE.md.")
    _refuse_if_without_effect(run, proposal)
    plan = planned(run.workspace.root, proposal)
    if is_dry_run:
        return Decided(proposal, list(plan.changes.changes.values()), plan.not_made)
    with run.store.transaction():
        for lesson in run.store.select(Lesson, lesson_id=_lessons_retired_by(proposal)):
            run.store.save([LessonDecision.on(lesson, "retired", f"{proposal.id}; its trial shows harm.", run.now)])
        return replace(_record(run, proposal, "approve", reason, plan.changes, plan.patches), not_made=plan.not_made)


def _refuse_if_without_effect(run: Run, proposal: Proposal) -> None:
    """Raises RetroError if something has changed since the proposal was drafted, so that it would have no effect."""
    for edit in proposal.edits:
        if edit.operation == "retire_lesson" and not run.store.first(Lesson, lesson_id=edit.subject):
            raise RetroError(f"There is no lesson {edit.subject} any more. Nothing was changed.")
        if edit.operation == "set_setting" and (line := run.policy_file.lines.get(tuple(edit.subject.split(".")))):
            raise RetroError(
                f"{run.workspace.policy}, line {line}, sets {edit.subject}, and the policy wins over approved "
                "settings. Nothing was changed; change that line instead."
            )


def reject(run: Run, proposal: Proposal, reason: str | None = None, whole_category: bool = False) -> Decided:
    _undecided(run.store, proposal)
    with run.store.transaction():
        return _record(run, proposal, "reject", reason, Changes(run.workspace.root), [], whole_category)


def undo(run: Run, proposal: Proposal, reason: str | None = None, keeps_edits: bool = False) -> Decided:
    journal, root = run.store.select(JournalEntry), run.workspace.root
    last = next((one for one in reversed(journal) if one.proposal_id == proposal.id), None)
    if not last or last.action == "undo":
        raise RetroError(f"{proposal.id} is neither approved nor rejected, so there is nothing to undo.")
    changes, patches = planned_undo(root, last, journal, keeps_edits)
    with run.store.transaction():
        if last.action == "approve":
            run.store.delete(LessonDecision, lesson_id=_lessons_retired_by(proposal))
        decided = _record(run, proposal, "undo", reason, changes, patches)
    made = (
        name for one in journal for patch in one.patches if patch.path in changes.changes for name in patch.new_folders
    )
    for folder in sorted(made, reverse=True):
        with suppress(OSError):  # it is not empty
            (root / folder).rmdir()
    untouched = sorted({patch.path for patch in last.patches} - changes.changes.keys())
    return replace(decided, not_made=[f"{name} is left as it is: it no longer has the change." for name in untouched])


def _undecided(store: Store, proposal: Proposal) -> Proposal:
    """Reloads the proposal, and raises RetroError if someone has decided on it since it was shown."""
    if (stored := proposal_named(store, proposal.id)).state in ("approved", "rejected"):
        raise RetroError(f"{proposal.id} is {stored.state} already. `retro undo {proposal.id}` takes that back.")
    return stored


def _lessons_retired_by(proposal: Proposal) -> list[str]:
    return [edit.subject for edit in proposal.edits if edit.operation == "retire_lesson"]


def _record(
    run: Run,
    proposal: Proposal,
    action: Literal["approve", "reject", "undo"],
    reason: str | None,
    changes: Changes,
    patches: list[Patch],
    whole_category: bool = False,
) -> Decided:
    """Records a decision. Call it inside a transaction, so that a failure to write a file rolls it back."""
    states: dict[str, ProposalState] = {"approve": "approved", "reject": "rejected", "undo": "open"}
    who, why, state = _who(run.workspace.root), clip(mask(reason), 500) if reason else None, states[action]
    said = "Its decision was undone" if action == "undo" else state.capitalize()
    decided = replace(proposal, state=state, reason=f"{said} by {who}{f': {why}' if why else '.'}", since=None)
    entry = JournalEntry(
        number=run.store.highest(JournalEntry, "number") + 1,
        proposal_id=proposal.id,
        action=action,
        who=who,
        decided_at=run.now,
        reason=why,
        whole_category=whole_category,
        patches=patches,
        proposal=decided,
    )
    run.store.insert([entry])
    run.store.save([decided])
    changes.write()
    return Decided(decided, list(changes.changes.values()))


def _who(root: Path) -> str:
    name = ""
    with suppress(OSError, subprocess.TimeoutExpired):
        found = subprocess.run(["git", "config", "user.name"], cwd=root, capture_output=True, timeout=10, check=False)
        name = found.stdout.decode("utf-8", "replace").strip()
    with suppress(OSError, KeyError):
        name = name or getpass.getuser()
    return clip(printable(name or "unknown"), 80) + (", through Claude Code" if os.environ.get("CLAUDECODE") else "")
