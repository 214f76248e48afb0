"""Remembers what a person has rejected, so that it is not proposed again."""

from collections.abc import Iterable, Sequence

from retro_pipeline.core.text import counted, listed
from retro_pipeline.language.agreement import AdviceIndex, TextModel
from retro_pipeline.proposals.drafting.drafts import Draft
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.proposals import Proposal

_TAKES_AWAY = ("retire_lesson", "remove_rule")
# The two reasons for a refusal begin with these words.
LIKE_REJECTED, CATEGORY_REJECTED = "It resembles", "Its category"


def _takes_away(proposal: Proposal) -> bool:
    return any(edit.operation in _TAKES_AWAY for edit in proposal.edits)


class Rejections:
    def __init__(
        self,
        decisions: Sequence[JournalEntry],
        model: TextModel,
        texts: Iterable[str] = (),
        categories: Iterable[str] = (),
    ) -> None:
        """`decisions` are those in force, oldest first. `texts` and `categories` are a Memory MCP file's."""
        self._rejected = [one.proposal for one in decisions if one.action == "reject"]
        worded = [(one.id, text) for one in self._rejected for text in (one.text, one.details.get("point")) if text]
        worded += [("an entry of the Memory MCP file", text) for text in texts]
        self._names, self._index = [name for name, _ in worded], AdviceIndex(model, [text for _, text in worded])
        self._categories = dict.fromkeys(categories, "in the Memory MCP file")
        self._categories |= {one.category: f"with {one.proposal_id}" for one in decisions if one.whole_category}

    def against(self, draft: Draft) -> str | None:
        proposal = draft.proposal
        # Not wanting a lesson as a rule is not wanting to keep it once it has been shown to hurt.
        alike = [
            one.id
            for one in self._rejected
            if {*one.subject_ids} & {*proposal.subject_ids}
            and _takes_away(one) == _takes_away(proposal)
            and not (one.type == proposal.type == "preference" and one.key != proposal.key)
        ]
        for text in filter(None, (draft.advice, draft.advice and proposal.text)):
            alike += [self._names[one.row] for one in self._index.matches(text) if one.side == "agrees"]
        if alike := list(dict.fromkeys(alike)):
            return f"{LIKE_REJECTED} {counted(len(alike), 'rejected proposal')}: {listed(alike)}."
        name = next((one for one in (proposal.category, proposal.type) if one in self._categories), None)
        return name and f"{CATEGORY_REJECTED}, {name}, was rejected {self._categories[name]}."
