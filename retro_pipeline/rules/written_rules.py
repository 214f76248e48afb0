"""Looks things up in the project's written instructions, and finds rules that contradict each other."""

import re
from collections.abc import Iterator, Sequence

from retro_pipeline.core.text import clip, digest
from retro_pipeline.language.agreement import AdviceIndex, TextModel, is_another_choice
from retro_pipeline.language.differing_details import swapped_words
from retro_pipeline.language.opposites import (
    are_antonyms,
    clauses,
    neutral_subjects,
    stances,
    subject_overlap,
    swaps_roles,
)
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import Instruction, RuleFinding
from retro_pipeline.rules.derivation import derive_check

_THE_SAME = 0.88  # a cosine, or an overlap
_AN_AGENT = re.compile(r"(?i)\b(?:claude(?: code)?|codex|gemini|agents(?=\.md))\b")


class WrittenRules:
    def __init__(self, instructions: Sequence[Instruction], model: TextModel) -> None:
        self.all = list(instructions)
        self._index = AdviceIndex(model, [one.text for one in instructions])

    def _saying(self, advice: str) -> Iterator[Instruction]:
        """Yields the rules that state the advice. Sharing a command or a few words with it is not enough."""
        wanted, check = {*neutral_subjects(advice)}, derive_check(advice)
        yield from (rule for rule in self.all if check and rule.check == check)
        for match in (one for one in self._index.matches(advice) if one.side == "agrees"):
            rule = self.all[match.row]
            # If the advice has a check, a rule with most of its words but not that check asks for something else.
            shares_words = not check and 2 * len(wanted & {*neutral_subjects(rule.text)}) > len(wanted)
            if match.cosine >= _THE_SAME or shares_words:
                yield rule

    def saying(self, advice: str) -> Instruction | None:
        return next(self._saying(advice), None)

    def touching_on(self, advice: str) -> Instruction | None:
        return next((self.all[row] for row in self._index.nearest(advice)), None)

    def opposing(self, advice: str) -> Instruction | None:
        found = (self.all[one.row] for one in self._index.matches(advice) if one.side == "opposes")
        return next((one for one in found if one.is_rule and not one.is_scoped and _clash(advice, one.text)), None)

    def against_failure(self, remedies: Sequence[str], description: str) -> Instruction | None:
        """Returns the rule that should have prevented the failure. A failure's description takes no side to compare."""
        found = [rule for remedy in remedies for rule in self._saying(remedy)]
        found += [self.all[one.row] for one in self._index.matches(description)] if description else []
        return next((one for one in found if one.is_rule), None)

    def written_by(self, proposal_ids: Sequence[str]) -> Instruction | None:
        return next((one for one in self.all if one.proposal_id in proposal_ids), None)

    def contradictions(self) -> Iterator[RuleFinding]:
        """Yields a finding for each rule that another contradicts.

        A rule with a scope may well be an exception to a general one.
        """
        for row, rule in ((row, one) for row, one in enumerate(self.all) if one.is_rule and not one.is_scoped):
            for other in (
                self.all[one.row] for one in self._index.matches(rule.text) if one.side == "opposes" and one.row < row
            ):
                # In one file, two choices are likelier under two headings, for two parts of the project.
                is_apart = other.place == rule.place or (
                    other.path == rule.path and is_another_choice(rule.text, other.text)
                )
                if other.is_rule and not (other.is_scoped or is_apart) and _clash(rule.text, other.text):
                    yield RuleFinding(
                        finding_id=f"conflict-{digest(other.instruction_id, rule.instruction_id)}",
                        kind="contradiction",
                        message=f"{cited(other)} says the opposite of {cited(rule)}.",
                        instruction_id=other.instruction_id,
                        subject_id=rule.instruction_id,
                        session_ids=[],
                    )


def _clash(one: str, other: str) -> bool:
    """Tells whether two rules on different sides really conflict.

    "Do not use A for X" and "Use B for X" take different sides, yet agree.
    """
    if _AN_AGENT.sub("", one) == _AN_AGENT.sub("", other) or _differ_only_where_torn(one, other):
        return False  # the first is one rule, copied for another agent
    return (
        subject_overlap(one, other) >= _THE_SAME
        or swaps_roles(one, other)
        or is_another_choice(one, other)
        or _are_antonyms(one, other)
    )


def _differ_only_where_torn(one: str, other: str) -> bool:
    """Tells whether the rules differ only on terms that one of them is both for and against, in different clauses."""
    ours, theirs = stances(one), stances(other)
    disputed = {term for term in ours.keys() & theirs.keys() if ours[term] != theirs[term]}
    torn: set[str] = set()
    for text in (one, other):
        sides = {side for clause in clauses(text) for side in stances(clause).items()}
        torn |= {term for term, is_for in sides if (term, not is_for) in sides}
    return bool(disputed) and disputed <= torn


def _are_antonyms(one: str, other: str) -> bool:
    return (swapped := swapped_words(one, other)) is not None and are_antonyms(*swapped)


def cited(rule: Instruction) -> str:
    return f"“{clip(rule.text, 160)}” ({rule.place})"


def under(rule: Instruction, sessions: Sequence[Session]) -> list[Session]:
    """Returns the sessions that began while the rule was in force."""
    return [one for one in sessions if not rule.in_force_after or one.timestamp > rule.in_force_after]
