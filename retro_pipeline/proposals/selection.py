"""Decides which drafts ask for a decision, which are held, and which are dropped. None at all is a good result."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from retro_pipeline.language.agreement import AdviceIndex, TextModel
from retro_pipeline.language.asks import ask_with_rule
from retro_pipeline.language.guardrail import Guardrail
from retro_pipeline.proposals.drafting.drafts import RULES_FILE, Draft
from retro_pipeline.proposals.rejections import Rejections
from retro_pipeline.records.policy import Proposing
from retro_pipeline.records.proposals import Proposal, ProposalState, ProposalType
from retro_pipeline.rules.written_rules import WrittenRules, cited

HELD_FROM = 2.5
SAME_AS_ANOTHER = "Another proposal is about the same"
# Rules are limited, since each takes up context in every session.
LONGEST_RULE, MOST_RULES = 500, 30
_ORDER: tuple[ProposalType, ...] = ("preference", "improvement", "skill", "knowledge")


@dataclass(frozen=True)
class SelectionContext:
    settings: Proposing
    model: TextModel
    objection_to: Guardrail
    rules: WrittenRules
    remembered: Sequence[tuple[str, str]]  # pairs of location and text
    rejections: Rejections
    batch_number: int
    earlier: Sequence[Proposal]
    taken_ids: Collection[str] = ()  # beside the earlier proposals'
    most_knowledge: int = 2  # new in a batch


def select_proposals(drafts: Sequence[Draft], context: SelectionContext) -> list[Proposal]:
    """Returns the drafts on which nobody has decided, each with its id, its state and the reason."""
    return _Selector(context).select(drafts)


def next_id(prefix: str, taken: Collection[str]) -> str:
    numbers = (int(number) for own, _, number in (one.rpartition("-") for one in taken) if own == prefix)
    return f"{prefix}-{max(numbers, default=0) + 1:03d}"


def _quota(proposal: Proposal) -> str:
    """Names the limit that a new proposal counts against. A mended line adds no words, and so is under none."""
    return "mend" if any(edit.operation == "replace_in_line" for edit in proposal.edits) else proposal.type


class _Selector:
    def __init__(self, context: SelectionContext) -> None:
        self._context, model = context, context.model
        self._earlier = {one.key: one for one in context.earlier}
        self._remembered = AdviceIndex(model, [text for _, text in context.remembered])
        self._ahead, self._advice_ahead = list[Proposal](), AdviceIndex(model)
        self._opened = Counter(_quota(one) for one in context.earlier if one.opened_in == context.batch_number)
        self._open_count = 0

    def select(self, drafts: Sequence[Draft]) -> list[Proposal]:
        undecided = {
            one.proposal.key: one
            for one in drafts
            if not (old := self._earlier.get(one.proposal.key)) or old.state not in ("approved", "rejected")
        }
        for key, draft in undecided.items():
            if old := self._earlier.get(key):
                draft.proposal.id, draft.proposal.opened_in = old.id, old.opened_in
        # A proposal that opens gains precedence, so all are judged again, as the next run would judge them.
        ordered, opened_before = sorted(undecided.values(), key=self._precedence), -1
        while opened_before != self._opened.total():
            opened_before, self._open_count = self._opened.total(), 0
            self._ahead, self._advice_ahead = [], AdviceIndex(self._context.model)
            for draft in sorted(ordered, key=self._precedence):
                draft.proposal.state, draft.proposal.reason = self._judge(draft)
        self._number(ordered)
        return [draft.proposal for draft in ordered]

    def _precedence(self, draft: Draft) -> tuple[object, ...]:
        """Returns the sort key, under which a proposal that has already been shown keeps its place."""
        one = draft.proposal
        return (
            one.opened_in is None,
            _ORDER.index(one.type),
            -(one.total or 0),
            -draft.rank,
            -len(one.session_ids),
            one.key,
        )

    def _judge(self, draft: Draft) -> tuple[ProposalState, str]:
        proposal, settings = draft.proposal, self._context.settings
        if flaw := self._flaw(draft):
            return "dropped", flaw
        total, duplicate = proposal.total, self._duplicate(draft)
        if draft.advice and not duplicate and (total is None or total >= HELD_FROM):
            self._ahead.append(proposal)
            self._advice_ahead.add(draft.advice)
        if total is not None and total < settings.threshold:
            is_held = total >= HELD_FROM
            return (
                "held" if is_held else "dropped",
                f"Its total is under {settings.threshold if is_held else HELD_FROM:g}.",
            )
        if doubt := draft.doubt or duplicate:
            return "held", doubt
        if limit := self._limit(proposal):
            return "held", limit
        self._open_count += 1
        if proposal.opened_in is None:
            proposal.opened_in = self._context.batch_number
            self._opened[_quota(proposal)] += 1
        return "open", "It passed every filter." if total is None else f"Its total reaches {settings.threshold:g}."

    def _flaw(self, draft: Draft) -> str | None:
        proposal, context = draft.proposal, self._context
        if proposal.text and (objection := context.objection_to(proposal.text)):
            return f"The guardrail blocks it. It {objection}."
        if flaw := context.rejections.against(draft) or draft.flaw:
            return flaw
        scores = {one.name: one.value for one in proposal.scores}
        if scores and scores["feasibility"] <= 3 and scores["impact"] <= 2:
            return "It is over-engineered: several files for a small gain."
        if draft.advice and draft.is_new_advice:
            if rule := context.rules.saying(draft.advice):
                return f"It is already known: {cited(rule)} says so."
            if (
                proposal.type in ("knowledge", "preference")
                and (row := self._remembered.agreeing(draft.advice)) is not None
            ):
                return f"It is already known, as `{context.remembered[row][0]}`."
            if rule := context.rules.opposing(draft.advice):
                draft.doubt = f"It goes against {cited(rule)}."
            elif ask_with_rule(draft.advice) and (rule := context.rules.touching_on(draft.advice)):
                # Our wording of a common ask is general, and the project's own will be in other words.
                draft.doubt = f"{cited(rule)} may cover it."
        return self._bloat(proposal)

    def _bloat(self, proposal: Proposal) -> str | None:
        operations = {edit.operation for edit in proposal.edits}
        if operations & {"add_rule", "extend_line"} and len(proposal.text) > LONGEST_RULE:
            return f"It would bloat the agent's context: it is over {LONGEST_RULE} characters."
        ours = {one.line for one in self._context.rules.all if one.path == RULES_FILE}
        adds_one = proposal.target_file == RULES_FILE and "add_rule" in operations and "remove_rule" not in operations
        if adds_one and len(ours) >= MOST_RULES:
            return f"It would bloat the agent's context: {RULES_FILE} has {MOST_RULES} rules already."
        return None

    def _duplicate(self, draft: Draft) -> str | None:
        if not draft.advice:
            return None
        row = self._advice_ahead.agreeing(draft.advice)
        related = (one for one in self._ahead if {*one.subject_ids} & {*draft.proposal.subject_ids})
        other = next(related, None) if row is None else self._ahead[row]
        return f"{SAME_AS_ANOTHER}: “{other.title}”" if other else None

    def _limit(self, proposal: Proposal) -> str | None:
        settings = self._context.settings
        limits = {
            "improvement": settings.max_improvements,
            "skill": settings.max_skills,
            "knowledge": self._context.most_knowledge,
        }
        if (
            proposal.opened_in is None
            and _quota(proposal) in limits
            and self._opened[proposal.type] >= limits[proposal.type]
        ):
            return f"It is past the limit of {limits[proposal.type]} new ones of its type."
        if self._open_count >= settings.max_open:
            return f"It waits for room: the limit of open proposals is {settings.max_open}."
        return None

    def _number(self, drafts: Sequence[Draft]) -> None:
        taken = [*(one.id for one in self._context.earlier), *self._context.taken_ids]
        for draft in sorted(drafts, key=lambda one: ("open", "held", "dropped").index(one.proposal.state)):
            if not draft.proposal.id:
                draft.proposal.id = next_id(draft.prefix, taken)
                taken.append(draft.proposal.id)
            if draft.advice and draft.advice != draft.proposal.text:
                draft.proposal.details["point"] = draft.advice
