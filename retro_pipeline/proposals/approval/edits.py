"""Works a proposal's edits out against the files as they are. It writes nothing."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from retro_pipeline.core.changes import Changes
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import digest
from retro_pipeline.records.decisions import Patch
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.proposals import Edit, Proposal
from retro_pipeline.sources.json_lines import parse_object

RULES_HEADER = "# Rules approved with retro-pipeline\n\n"
YOURS_TO_MAKE = "Approval changes no file; this change is yours to make."

# Where in the text, what goes, and what comes in its place.
Splice = tuple[int, str, str]


@dataclass
class Plan:
    changes: Changes
    patches: list[Patch] = field(default_factory=list)
    not_made: list[str] = field(default_factory=list)  # a sentence for each change that approval leaves unmade


def hash_of(text: str | None) -> str | None:
    return None if text is None else digest(text, length=24)


def planned(root: Path, proposal: Proposal) -> Plan:
    plan = Plan(changes := Changes(root), not_made=[] if proposal.edits else [YOURS_TO_MAKE])
    for edit in proposal.edits:
        if not (name := edit.path):
            continue
        if not (root / name).resolve().is_relative_to(root.resolve()):
            raise RetroError(f"{root / name} is a link to a file outside the project. Nothing was changed.")
        before = changes.text_of(name)
        text = RULES_HEADER if before is None and edit.operation == "add_rule" else before or ""
        offset, removed, added = _splice(edit, proposal.id, text, exists=before is not None) or (0, "", "")
        if removed == added:
            plan.not_made.append(_why_unchanged(edit))
            continue
        changes.set(name, after := text[:offset] + added + text[offset + len(removed) :])
        new = [one.as_posix() for one in Path(name).parents if not (root / one).exists()]
        plan.patches.append(Patch(name, offset, removed, added, hash_of(before), hash_of(after), new))
    return plan


def _why_unchanged(edit: Edit) -> str:
    if edit.operation in ("remove_rule", "remove_entity"):
        return f"Nothing is removed from {edit.path}, since no line there is marked {edit.subject}."
    return f"Nothing is written to {edit.path}, which has it already."


def _splice(edit: Edit, proposal_id: str, text: str, exists: bool) -> Splice | None:
    match edit.operation:
        case "add_rule":
            line = f"- {edit.content} <!-- {' '.join(filter(None, (proposal_id, edit.subject)))} -->"
            # It is there already if an approval was cut off before it reached the journal.
            return None if line in text else _appending(text, line)
        case "add_line":
            if edit.content in text.splitlines():
                return None
            offset, _, line = _appending(text, edit.content)
            # Without an empty line before it, it would join a list or a paragraph.
            return offset, "", ("\r\n" if "\r\n" in text else "\n") * bool(text.strip()) + line
        case "remove_rule":
            return _removing(text, rf"[^\r\n]*<!-- {re.escape(edit.subject)} [^\r\n]*")
        case "add_entity":
            return None if edit.content in text else _appending(text, edit.content)
        case "remove_entity":
            lines = (one for one in text.split("\n") if (parse_object(one.encode()) or {}).get("name") == edit.subject)
            return _removing(text, re.escape(line.rstrip("\r"))) if (line := next(lines, "")) else None
        case "extend_line":
            return _extending(edit, text, f" {edit.content} <!-- {proposal_id} -->")
        case "replace_in_line":
            return _replacing_line(edit, text)
        case "replace_text":
            if not (found := re.search(rf"(?m)^\ufeff?({re.escape(edit.subject)})\b", text)):
                raise RetroError(f"{edit.path} no longer has `{edit.subject}`, and is not overwritten.")
            return found.start(1), edit.subject, edit.content
        case "set_setting":
            return 0, text, _with_setting(edit, text)
    if exists and text != edit.content:
        raise RetroError(f"{edit.path} exists already, and is not overwritten.")
    return None if exists else (0, "", edit.content)


def _appending(text: str, line: str) -> Splice:
    """Returns the splice that appends a line.

    A file without a last line end stays so, and then any of our lines can be taken out again exactly.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    return len(text), "", line + newline if text.lstrip("\ufeff")[-1:] in ("", "\n") else newline + line


def _removing(text: str, line: str) -> Splice | None:
    found = re.search(rf"(?m)^{line}(?:\r?\n|\Z)", text)
    return found and (found.start(), found[0], "")


def _extending(edit: Edit, text: str, addition: str) -> Splice:
    line = re.escape(edit.subject.rstrip())
    if len(found := list(re.finditer(rf"(?m)^\ufeff?{line}(?=[ \t]*\r?$)", text))) != 1:
        raise RetroError(
            f"{edit.path} has been edited since, or has the rule's line twice, and is not overwritten. "
            "`retro run` makes the proposal afresh."
        )
    return found[0].end(), "", addition if edit.subject.rstrip().endswith(tuple(".!?。:")) else f".{addition}"


def _replacing_line(edit: Edit, text: str) -> Splice | None:
    """Returns the splice that puts the mended line in place of each copy of the old one. Line ends stay as they are."""
    lines = (r"\r?\n".join(map(re.escape, one.split("\n"))) for one in (edit.subject, edit.content))
    old, new = (re.compile(rf"(?m)(?:^|(?<=\A\ufeff)){one}(?=\r?$)") for one in lines)
    if found := list(old.finditer(text)):
        removed = text[found[0].start() : found[-1].end()]
        return found[0].start(), removed, old.sub(lambda _: edit.content, removed)
    if not new.search(text):
        raise RetroError(
            f"That line of {edit.path} has been edited since, and is not overwritten. "
            "`retro run` makes the proposal afresh."
        )
    return None


def _with_setting(edit: Edit, text: str) -> str:
    section, _, name = edit.subject.partition(".")
    try:
        settings = json.loads(text.lstrip("\ufeff") or "{}")
        # The policy's reader takes any spelling of a key, and refuses a file that sets one twice.
        section = next((key for key in settings if snake_case(key) == section), section)
        for holder, own in ((settings, edit.subject), (settings.setdefault(section, {}), name)):
            for key in [key for key in holder if snake_case(key) == snake_case(own) and key != name]:
                del holder[key]
        settings[section][name] = json.loads(edit.content)
    except (ValueError, TypeError, AttributeError):
        raise RetroError(f"{edit.path} is not a JSON object of sections. Correct or delete it first.") from None
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
