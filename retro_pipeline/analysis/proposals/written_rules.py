"""Looks things up in the project's written instructions, and finds rules that contradict each other."""

from collections.abc import Iterator, Sequence

from retro_pipeline.analysis.agreement import Reader, Shelf
from retro_pipeline.analysis.lesson_merging import LessonMatcher, Seed
from retro_pipeline.core.text import clip, digest
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import Instruction, RuleFinding


class WrittenRules:
    def __init__(self, instructions: Sequence[Instruction], reader: Reader) -> None:
        self.all, self._reader = list(instructions), reader
        self._shelf = Shelf(reader, [one.text for one in instructions])

    def saying(self, advice: str) -> Instruction | None:
        return next((self.all[one.row] for one in self._shelf.matches(advice) if one.side == "agrees"), None)

    def opposing(self, advice: str) -> Instruction | None:
        found = (self.all[one.row] for one in self._shelf.matches(advice) if one.side == "opposes")
        return next((one for one in found if one.is_rule and self._conflict(advice, one.text)), None)

    def against_failure(self, remedy: str | None, description: str) -> Instruction | None:
        """The rule that should have prevented it. An account of a failure takes no side that could be compared."""
        rows = [one.row for one in self._shelf.matches(remedy) if one.side == "agrees"] if remedy else []
        rows += [one.row for one in self._shelf.matches(description)]
        return next((self.all[row] for row in rows if self.all[row].is_rule), None)

    def written_by(self, proposal_ids: Sequence[str]) -> Instruction | None:
        return next((one for one in self.all if one.proposal_id in proposal_ids), None)

    def _conflict(self, one: str, other: str) -> bool:
        matcher = LessonMatcher([(_seed("", other), 0)], self._reader.embed, self._reader.are_opposed, 0)
        return bool(matcher.compare(_seed("new", one), 0)[1])

    def contradictions(self) -> Iterator[RuleFinding]:
        """A rule for some paths only may well be an exception to a general one."""
        rules = {one.instruction_id: one for one in self.all if one.is_rule and not one.is_scoped}
        matcher = LessonMatcher([], self._reader.embed, self._reader.are_opposed, len(rules))
        for id_, rule in rules.items():
            for other in (rules[one] for one in matcher.place(_seed(id_, rule.text), 0).opposes):
                if other.place != rule.place:
                    yield RuleFinding(
                        finding_id=f"conflict-{digest(other.instruction_id, id_)}",
                        kind="contradiction",
                        message=f"{cited(other)} says the opposite of {cited(rule)}.",
                        instruction_id=other.instruction_id,
                        subject_id=id_,
                        session_ids=[],
                    )


def _seed(id_: str, text: str) -> Seed:
    return Seed(id_, text, pool=None, session_id=id_)


def cited(rule: Instruction) -> str:
    return f"“{clip(rule.text, 160)}” ({rule.place})"


def under(rule: Instruction, sessions: Sequence[Session]) -> list[Session]:
    """Those that began while the rule was there."""
    return [one for one in sessions if not rule.in_force_after or one.timestamp > rule.in_force_after]
