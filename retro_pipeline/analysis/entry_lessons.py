"""The lesson that a `.learnings` entry gives."""

from retro_pipeline.core.text import clip, digest, sentence
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.lessons import LONGEST_LESSON, Lesson


def lesson_of_entry(entry: Entry) -> Lesson | None:
    """A candidate. An error is a lesson only if it says what to do, and its text stays out: that is a tool's."""
    if entry.is_set_aside or (entry.kind == "error" and not entry.advice):
        return None
    parts = [entry.advice] if entry.summary == entry.error else [entry.summary, entry.advice]
    text = clip(" ".join(sentence(part) for part in parts if part), LONGEST_LESSON)
    return Lesson(
        lesson_id=f"les-{digest(entry.entry_id)}",  # not by its text, since entries are edited in place
        text=text,
        state="candidate",
        reason="",
        conflicts_with=[],
        category=entry.area,
        project=entry.project,
        entry_id=entry.entry_id,
        logged_as=[entry.entry_id],
        session_count=entry.recurrences,
        independent_sessions=entry.recurrences,
        applied_sessions=0,
        pattern_ids=[],
        first_learned_at=entry.logged_at,
        last_learned_at=entry.logged_at,
        last_session_id=entry.entry_id,
    )
