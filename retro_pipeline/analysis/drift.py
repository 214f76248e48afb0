"""Drift: the share of a batch's learnings that have left the person's intent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.core.terms import overlap
from retro_pipeline.core.text import clip, counted, listed
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.language.constraints import Contradicts
from retro_pipeline.records.figures import Drift
from retro_pipeline.records.policy import Intent
from retro_pipeline.records.results import StrayLearning

# Set on healthy batches, and on the same with titles from the drift benchmark's dev split swapped in.
_BEARS_ON_SESSION = 0.24  # cosine, plus half the overlap of terms
_BEARS_ON_GOAL = 0.25
_BEARS_ON_SIBLING = 0.4


@dataclass(frozen=True)
class DriftJudge:
    intent: Intent
    embed: Embed
    contradicts: Contradicts
    # Whether the model understands a text. Word overlap never does: many learnings share no word with their goal.
    understands: Callable[[str], bool]

    def score(self, batch_number: int, sessions: Sequence[SessionTexts]) -> Drift:
        strays: list[StrayLearning] = []
        cosines: list[float] = []
        unjudged = 0
        for texts in sessions:
            if not texts.learnings:
                continue
            insights = [learning.insight for learning in texts.learnings]
            if texts.session.intent:
                cosines += (self.embed(insights) @ self.embed([texts.session.intent])[0]).tolist()
            # Failures alone are too little of what a session was about to call anything unrelated to it.
            related = self._related(insights, texts.concerns if texts.session.intent else [])
            for learning, is_related in zip(texts.learnings, related, strict=True):
                broken = (rule for rule in self.intent.constraints if self.contradicts(learning.insight, rule))
                if (against := next(broken, None)) or is_related is False:
                    strays.append(StrayLearning(learning.learning_key, learning.id, learning.insight, against))
                unjudged += is_related is None and not against
        count = sum(len(texts.learnings) for texts in sessions)
        return Drift(
            batch_number=batch_number,
            learnings=count,
            drift_score=round(len(strays) / count, 4) if count else 0,
            raw_drift=round(max(0, 1 - sum(cosines) / len(cosines)), 3) if cosines else None,
            unjudged=unjudged,
            strays=sorted(strays, key=lambda stray: stray.against is None),
        )

    def _related(self, insights: Sequence[str], concerns: Sequence[str]) -> list[bool | None]:
        """Tells for each insight whether it relates to the session, the policy or another related learning.

        The answer is None where it is unknown.
        """
        if not any(map(self.understands, concerns)):
            return [None] * len(insights)
        vectors = self.embed(insights)
        shared = np.array([max(overlap(insight, concern) for concern in concerns) for insight in insights])
        related = (vectors @ self.embed(concerns).T).max(axis=1) + shared / 2 >= _BEARS_ON_SESSION
        if goals := self.intent.primary_goals:
            related |= (vectors @ self.embed(goals).T).max(axis=1) >= _BEARS_ON_GOAL
        if related.any():
            related |= (vectors @ vectors[related].T).max(axis=1) >= _BEARS_ON_SIBLING
        return [bool(one) if self.understands(text) else None for one, text in zip(related, insights, strict=True)]


def describe_drift(drift: Drift) -> str:
    if not drift.learnings:
        return "The batch has no reported learnings."
    caveat = ""
    if drift.unjudged:
        caveat = (
            f" For {drift.unjudged}, only the constraints were checked: their session states no goal, or the embedding"
            " model is missing or does not read their language (`embedding.model` in the policy)."
        )
    if not drift.strays:
        return f"None of the batch's {counted(drift.learnings, 'learning')} is known to have left the intent.{caveat}"
    distinct = list({stray.insight: stray for stray in drift.strays}.values())
    named = [
        f"“{clip(stray.insight, 90)}” ({f'against “{stray.against}”' if stray.against else 'unrelated'})"
        for stray in distinct[:3]
    ]
    named += [f"{len(distinct) - 3} more"] if len(distinct) > 3 else []
    return f"{len(drift.strays)} of {counted(drift.learnings, 'learning')} left the intent: {listed(named)}.{caveat}"
