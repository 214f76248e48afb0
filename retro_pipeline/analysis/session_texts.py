"""A session's words, as drift, application and the lessons read them."""

from collections.abc import Sequence
from dataclasses import dataclass

from retro_pipeline.records.history import Failure, Learning, Session


@dataclass(frozen=True)
class SessionTexts:
    """A session with what was written about it."""

    session: Session
    learnings: Sequence[Learning]
    failures: Sequence[Failure]

    @property
    def as_reported(self) -> "SessionTexts":
        """Returns a copy without the learnings that a reflection added, which say nothing of what the agent thought."""
        return SessionTexts(self.session, [one for one in self.learnings if one.origin == "reported"], self.failures)

    @property
    def concerns(self) -> list[str]:
        """Returns what the session was about: its goal, and what its author says went wrong."""
        reported = [failure for failure in self.failures if failure.origin == "reported"]
        texts = [self.session.intent, *(text for one in reported for text in (one.description, one.root_cause))]
        return [text for text in texts if text]

    @property
    def prose(self) -> list[str]:
        return [*self.concerns, *(learning.insight for learning in self.learnings)]
