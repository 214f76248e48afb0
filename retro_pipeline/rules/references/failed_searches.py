"""Finds the failures of sessions that looked for a name while the instructions gave it to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.records.events import ToolCall, Transcript
from retro_pipeline.records.history import Failure
from retro_pipeline.records.rules import WrittenRule
from retro_pipeline.rules.references.mentions import Mention, mentions_in, whole_name
from retro_pipeline.store.store import Store

# What `failed_searches` reads.
SEARCHES = (Failure, ToolCall, Transcript)
_SAYS_MISSING = re.compile(
    r"(?i)no such file|cannot find (?:path|module)|missing script|no rule to make|not (?:contain|found)|no task"
    r"|unknown skill|is not recognized"
)


@dataclass(frozen=True)
class FailedSearch:
    failure_id: str
    session_id: str
    at: datetime
    signature: str
    sought: str  # the path that a tool was given, or the line in which a command said what it missed

    def is_for(self, mention: Mention) -> bool:
        """Tells whether it looked for that very name, wherever that was."""
        if mention.kind == "path":
            return bool(re.search(rf"(?<![\w.-]){re.escape(mention.path)}/?(?![\w/-]|\.\w)", self.sought))
        if mention.kind == "script":
            return not self.signature.startswith("command_not_found") and bool(
                whole_name(mention.name).search(self.sought)
            )
        error = "missing_skill" if mention.kind == "skill" else "command_not_found"
        return self.signature == f"{error}|{mention.name.lstrip('/')}"

    def path_under(self, mention: Mention) -> str | None:
        """Returns what it looked for inside the named folder."""
        found = mention.kind == "path" and re.search(rf"(?<![\w.-]){re.escape(mention.path)}/([\w./-]+)", self.sought)
        return found[1] if found else None


def failed_searches(store: Store) -> list[FailedSearch]:
    """Returns the failures in which something was not there, the oldest first."""
    columns = "failure_id session_id occurred_at signature description path line"
    failures = [
        row
        for row in store.values(Failure, columns, origin="evidence")
        if row[2] and (row[3] == "guessed_path" or _SAYS_MISSING.search(row[4]))
    ]
    # A description has only the end of a tool's path.
    calls = store.values(
        ToolCall,
        "path result_line target",
        session_id={row[1] for row in failures},
        status="error",
        action=["read", "search", "edit"],
    )
    targets = {(path, line): target for path, line, target in calls}
    found = [
        FailedSearch(id_, session_id, at, signature or "", _sought(description, targets.get((path, line))))
        for id_, session_id, at, signature, description, path, line in failures
    ]
    return sorted(found, key=lambda one: (one.at, one.failure_id))


def _sought(description: str, target: str | None) -> str:
    # The command may name other files, and a tool's message may suggest one.
    return (target or description.partition("`: ")[2] or description).replace("\\", "/")


def while_named(rule: WrittenRule, name: str, searches: Sequence[FailedSearch]) -> list[FailedSearch]:
    """Returns the searches from the times at which the statement had the name."""
    ends = [*(one.since for one in rule.wordings[1:]), rule.until]
    spans = [
        (wording.since, end)
        for wording, end in zip(rule.wordings, ends, strict=False)
        if whole_name(name).search(wording.text)
    ]
    return [
        one
        for one in searches
        if any((not start or start <= one.at) and (not end or one.at <= end) for start, end in spans)
    ]


def misled_by_former_wordings(rules: Sequence[WrittenRule], searches: Sequence[FailedSearch]) -> set[str]:
    """Returns the failures that a line caused before it was mended or removed. They stay no fault of the agent's."""
    standing = "\n".join(one.text for one in rules if not one.until)
    misled: set[str] = set()
    for rule in rules if searches else ():
        former = rule.wordings if rule.until else rule.wordings[:-1]
        for mention in {one for wording in former for one in mentions_in(wording.text)}:
            if mention.kind not in ("path", "script"):
                continue
            near = [one for one in searches if mention.path in one.sought]
            if near and not whole_name(mention.name).search(standing):
                during = while_named(rule, mention.name, near)
                # A guess inside a folder is the line's fault only if the folder itself was missed.
                if any(one.is_for(mention) for one in during):
                    misled |= {one.failure_id for one in during if one.is_for(mention) or one.path_under(mention)}
    return misled
