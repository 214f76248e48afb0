"""Works out how to take an approval's patches back. It writes nothing."""

from collections.abc import Sequence
from pathlib import Path

from retro_pipeline.core.changes import Changes
from retro_pipeline.core.errors import RetroError
from retro_pipeline.proposals.approval.edits import RULES_HEADER, hash_of
from retro_pipeline.records.decisions import JournalEntry, Patch


def planned_undo(
    root: Path, entry: JournalEntry, journal: Sequence[JournalEntry], keeps_edits: bool
) -> tuple[Changes, list[Patch]]:
    """Plans the changes that undo an approval.

    Lines that other approvals added since stay. With `keeps_edits`, so may a person's own.
    """
    changes, reversed_patches = Changes(root), []
    ours = [patch for one in journal for patch in one.patches]
    for patch in reversed(entry.patches):
        text, history = changes.text_of(patch.path), [one for one in ours if one.path == patch.path]
        if text is None or hash_of(text) == patch.hash_before:
            continue  # someone has taken it back by hand, or `git clean` has removed the file
        is_as_we_left_it = hash_of(text) in (patch.hash_after, history[-1].hash_after) or patch.path in changes.changes
        if not (is_as_we_left_it or keeps_edits):
            raise RetroError(
                f"{patch.path} has been edited since {entry.proposal_id} was approved, and is not overwritten. "
                f"`retro undo {entry.proposal_id} --keep-edits` takes out only what that added."
            )
        if (offset := _place(patch, text or "")) is None:
            if not keeps_edits:
                raise RetroError(
                    f"A later approval has changed what {entry.proposal_id} wrote to {patch.path}. Undo that first."
                )
            if f"<!-- {entry.proposal_id} " in (text or ""):
                raise RetroError(
                    f"You have edited the line of {entry.proposal_id} in {patch.path}. Remove it, and undo again."
                )
            continue
        after: str | None = (text or "")[:offset] + patch.removed + (text or "")[offset + len(patch.added) :]
        is_the_last = patch is next(one for one in entry.patches if one.path == patch.path)
        if is_the_last and after in ("", RULES_HEADER) and _was_made_by_us(history):
            after = None
        changes.set(patch.path, after)
        reversed_patches.append(
            Patch(patch.path, offset, patch.added, patch.removed, hash_of(text), hash_of(after), [])
        )
    return changes, reversed_patches


def _place(patch: Patch, text: str) -> int | None:
    if hash_of(text) == patch.hash_after:
        return patch.offset
    if not patch.added:
        return len(text) if text[-1:] in ("", "\n") else text.rfind("\n") + 1
    return text.find(patch.added) if text.count(patch.added) == 1 else None


def _was_made_by_us(history: Sequence[Patch]) -> bool:
    made = [number for number, one in enumerate(history) if one.hash_before is None]
    return bool(made) and all(one.hash_after for one in history[made[-1] :])
