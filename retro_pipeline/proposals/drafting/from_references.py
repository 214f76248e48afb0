"""Drafts from dead references: a mended line, or the removal of an approved rule whose files are all gone."""

from collections.abc import Iterator, Sequence

from retro_pipeline.core.masking import API_KEY, PASSWORD
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import counted, listed
from retro_pipeline.lessons.states import files_named
from retro_pipeline.proposals.drafting.drafts import RULES_FILE, Draft, draft_proposal
from retro_pipeline.proposals.scoring import feasibility, impact, impact_on_sessions
from retro_pipeline.records.history import Failure
from retro_pipeline.records.proposals import Edit, Instruction, Score
from retro_pipeline.records.rules import DeadReference
from retro_pipeline.rules.references.mentions import whole_name

_IS_GIVEN_TO_ALL = Score("recurrence", 5, "Structural: every session is given it.")
_IS_FOR_EVERY_TASK = Score("generality", 5, "It is loaded for every task.")


def mended_lines(
    dead: Sequence[DeadReference], failures: Sequence[Failure], session_total: int, instructions: Sequence[Instruction]
) -> Iterator[Draft]:
    """Drafts one proposal for each dead name that has a likely one, whatever the number of lines that have it."""
    for own in grouped_by(dead, "name").values():
        for likely_name, same in grouped_by([one for one in own if one.likely_name], "likely_name").items():
            failure_ids = {failure_id for one in same for failure_id in one.failure_ids}
            yield _mend(
                same,
                likely_name,
                [one for one in failures if one.failure_id in failure_ids],
                session_total,
                instructions,
            )


def _mending(dead: DeadReference, likely_name: str, instructions: Sequence[Instruction]) -> Edit:
    """Returns the edit that replaces a dead name with the likely one.

    In a list of names, an entry that comes to have its neighbour's name is joined to that.
    """
    mended = whole_name(dead.name).sub(lambda _: likely_name, dead.line_text)
    head, _, description = mended.partition(": ")
    for other in (one for one in instructions if one.path == dead.path and abs(one.line - dead.line) == 1):
        if description and head.rstrip("`").endswith(likely_name) and other.last_line.startswith(f"{head}: "):
            both = (other.last_line, dead.line_text)[:: dead.line - other.line]
            return Edit("replace_in_line", dead.path, "\n".join(both), f"{other.last_line.rstrip('.')}; {description}")
    return Edit("replace_in_line", dead.path, dead.line_text, mended)


def _mend(
    dead: Sequence[DeadReference],
    likely_name: str,
    failures: Sequence[Failure],
    session_total: int,
    instructions: Sequence[Instruction],
) -> Draft:
    name, session_ids = dead[0].name, list(dict.fromkeys(one.session_id for one in failures))
    places = listed(list(dict.fromkeys(f"{one.path}:{one.line}" for one in dead)))
    edits = list(dict.fromkeys(_mending(one, likely_name, instructions) for one in dead))
    # A stored line is masked, and then would not be found in the file.
    is_editable = not any(API_KEY in one.subject or PASSWORD in one.subject for one in edits)
    proposal = draft_proposal(
        "improvement",
        f"mend {name} {likely_name} {places}",
        title=f"Mend {dead[0].path}: `{name}` does not exist, and should be `{likely_name}`",
        category="claude_md_update",
        target_file=dead[0].path,
        problem=f"The instructions name the {dead[0].kind} `{name}` ({places}), which does not exist. "
        + _cost(failures, len(session_ids)),
        root_cause="The instructions are wrong, and the agent follows them.",
        proposed_change=f"Replace `{name}` with `{likely_name}` at {places}.",
        expected_impact=f"The agent is no longer sent to a {dead[0].kind} that is not there.",
        text="",
        edits=edits if is_editable else [],
        subject_ids=[dead[0].subject_id],
        sessions=session_ids,
        scores=[
            _IS_GIVEN_TO_ALL,
            impact_on_sessions(len(session_ids), max(session_total, len(session_ids))),
            _IS_FOR_EVERY_TASK,
            feasibility("a few lines"),
        ],
    )
    is_founded = failures or any(one.is_certain for one in dead)
    return Draft(proposal, "IMP", doubt=None if is_founded else "The new name is a guess, and no session has failed.")


def _cost(failures: Sequence[Failure], session_count: int) -> str:
    if not failures:
        return "No session has failed on it yet."
    calls = counted(sum(one.retries or 1 for one in failures), "tool call")
    return f"{counted(session_count, 'session')} failed looking for it, which cost about {calls}."


def stale_rules(dead: Sequence[DeadReference], instructions: Sequence[Instruction]) -> Iterator[Draft]:
    """Drafts the removal of approved rules whose files are all gone, and have no likely new name."""
    size = sum(len(one.text) for one in instructions)
    lost = {one.name.removeprefix("./") for one in dead if one.path == RULES_FILE and not one.likely_name}
    for proposal_id, own in grouped_by([one for one in instructions if one.proposal_id], "proposal_id").items():
        text = " ".join(one.text for one in own)
        if own[0].path != RULES_FILE or not (files := files_named(text)) or not lost.issuperset(files):
            continue
        gone = listed([f"`{name}`" for name in files])
        proposal = draft_proposal(
            "improvement",
            f"remove {proposal_id}",
            title=f"Retire a stale rule: {text}",
            category="claude_md_update",
            problem=f"The rule at {own[0].place} names {gone}, which the project no longer has.",
            root_cause="The project has changed since the rule was approved.",
            proposed_change=f"Remove it from {RULES_FILE}.",
            expected_impact="The agent is no longer sent to a file that is not there.",
            text="",
            edits=[Edit("remove_rule", RULES_FILE, proposal_id)],
            subject_ids=[own[0].instruction_id],
            sessions=[],
            scores=[
                _IS_GIVEN_TO_ALL,
                impact(len(text) / size, f"It is {len(text) / size:.0%} of the written instructions."),
                _IS_FOR_EVERY_TASK,
                feasibility("a few lines"),
            ],
        )
        yield Draft(proposal, "IMP")
