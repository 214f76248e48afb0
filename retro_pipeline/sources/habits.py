"""Ways of working that a transcript shows, to be set beside how its session ended."""

from collections.abc import Sequence

from retro_pipeline.sources.tool_calls import ToolCall

READ_FIRST = "read before editing"


def habits_of(calls: Sequence[ToolCall], was_given_a_plan: bool) -> dict[str, bool]:
    """Each habit with whether the session had it. A session that edits nothing has no occasion for any."""
    first_edit = next((index for index, call in enumerate(calls) if call.action == "edit"), None)
    if first_edit is None:
        return {}
    before = {call.action for call in calls[:first_edit]}
    edited_unread = any(call.status == "error" and "has not been read yet" in call.output[:80] for call in calls)
    return {
        READ_FIRST: "read" in before and not edited_unread,
        "planned first": was_given_a_plan or "plan" in before,
    }
