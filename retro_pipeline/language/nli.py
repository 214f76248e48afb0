"""Detects opposite sentences with a natural-language-inference model. Needs the [models] extra."""

from functools import lru_cache
from typing import Any

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.terms import overlap
from retro_pipeline.embedding.transformers import HubModel
from retro_pipeline.language.constraints import contradicts

_SURE = 0.9
_SAME_SUBJECT = 0.45


class InferenceCheck:
    def __init__(self, name: str, offline: bool = False) -> None:
        self.name = name
        self._model = HubModel("CrossEncoder", name, "cross-encoder", offline)
        self._contradiction = lru_cache(maxsize=4096)(self._predict)

    def are_opposed(self, one: str, other: str) -> bool:
        # These models call any two unrelated sentences a contradiction, so the texts must share a subject first.
        return (
            overlap(one, other) >= _SAME_SUBJECT
            and min(self._contradiction(one, other), self._contradiction(other, one)) > _SURE
        )

    def contradicts(self, advice: str, rule: str) -> bool:
        """Tells whether the advice contradicts the rule, by its words or according to the model."""
        return contradicts(advice, rule) or self.are_opposed(advice, rule)

    def _predict(self, premise: str, hypothesis: str) -> float:
        model: Any = self._model.loaded
        labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
        if "contradiction" not in labels:
            raise RetroError(f"embedding.contradiction_model: {self.name} has no label `contradiction`.")
        chances = model.predict([(premise, hypothesis)], apply_softmax=True, show_progress_bar=False)[0]
        return float(chances[labels.index("contradiction")])
