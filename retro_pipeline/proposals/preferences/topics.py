"""Puts signals under topics, one at a time in order, so that a topic keeps its name as the history grows."""

import re
from collections.abc import Mapping

from retro_pipeline.core.terms import is_unspaced, overlap
from retro_pipeline.language.agreement import AdviceIndex, Match, TextModel
from retro_pipeline.language.preference_wording import as_a_rule, cluster_of, generalised, has_a_subject, slug_of
from retro_pipeline.records.preferences import Signal


def _spelling(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.casefold())


def statement_of(signal: Signal) -> str:
    return as_a_rule(ask.rule if (ask := generalised(signal)) and ask.rule else signal.statement)


class Topics:
    def __init__(self, model: TextModel, known: Mapping[str, str]) -> None:
        """`known` are the topics that have a name already, each with its statement."""
        self._model, self._index = model, AdviceIndex(model, known.values())
        self._names = list(known)
        self._rows = {_spelling(name): row for row, name in enumerate(self._names)}
        # A topic that began with "no longer X" has a first statement that opposes it.
        self._is_reversed: set[int] = set()

    def place(self, signal: Signal) -> None:
        """Assigns the signal to a topic, by setting its `preference` and `opposes`."""
        statement, ask = statement_of(signal), generalised(signal)
        if not (signal.topic or has_a_subject(statement)):
            signal.preference, signal.opposes = None, False
            return
        cluster = "task_scope" if ask else signal.cluster or cluster_of(statement)
        name = f"lp:{cluster}:{ask.name if ask else signal.topic or slug_of(statement)}"
        row = self._rows.get(_spelling(name)) if signal.topic or ask else None
        matches = (one for one in self._index.matches(statement) if row in (None, one.row))
        match = next((one for one in matches if row is not None or self._may_join(signal, statement, one)), None)
        if row is None:
            row = match.row if match else self._begin(name, statement, signal.contradicts)
        self._rows.setdefault(_spelling(name), row)
        signal.preference = self._names[row]
        is_against = match is not None and (match.side == "opposes") != (row in self._is_reversed)
        signal.opposes = signal.contradicts or (is_against and not (signal.topic and row in self._is_reversed))

    def _may_join(self, signal: Signal, statement: str, match: Match) -> bool:
        """Tells whether a signal may join the matching topic, judging by their names.

        Authors name one topic differently each time, but a wholly different name means another topic.
        """
        if not signal.topic or is_unspaced(statement) != is_unspaced(self._index.texts[match.row]):
            return True
        return overlap(signal.topic, self._names[match.row].rpartition(":")[2]) >= 0.4

    def _begin(self, name: str, statement: str, is_reversed: bool) -> int:
        numbered = (name if number == 1 else f"{name}_{number}" for number in range(1, len(self._rows) + 2))
        row, name = len(self._names), next(one for one in numbered if _spelling(one) not in self._rows)
        self._rows[_spelling(name)] = row
        self._names.append(name)
        self._index.add(statement)
        self._is_reversed.update([row] * is_reversed)
        return row
