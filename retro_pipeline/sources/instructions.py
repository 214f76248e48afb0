"""What the agent is told in writing: CLAUDE.md, AGENTS.md and the rule files, sentence by sentence."""

import re
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.analysis.advice import is_directive
from retro_pipeline.analysis.preferences.speech import sentences
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip, digest
from retro_pipeline.records.proposals import Instruction

_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ x]\] )?|\s*・")
_FORBIDS_WHAT_FOLLOWS = re.compile(
    r"(?:what )?(?:never|don'?ts?|do not|avoid|not to do|禁止(?:事項)?)\W*", re.IGNORECASE
)
_MARK = re.compile(r"<!-- ((?:IMP|LP|LP-UPD)-\d+)\b")
_MOST_OF_A_FILE = 2000


class _Block(NamedTuple):
    """A paragraph or a list's item."""

    text: str
    first: int
    last: int


def instruction_files(root: Path) -> list[Path]:
    """CLAUDE.md is often a link to AGENTS.md, and then counts once."""
    paths = [*(root / name for name in _FILES), *sorted((root / ".claude" / "rules").rglob("*.md"))]
    by_target = {path.resolve(): path for path in sorted(paths, key=lambda one: not one.is_symlink()) if path.is_file()}
    return [path for path in paths if path in by_target.values()]


def parse_instructions(text: str, name: str) -> list[Instruction]:
    front = _FRONT_MATTER.match(text)
    lines = text.split("\n")
    visible = _COMMENT.sub(_blank, _FRONT_MATTER.sub(_blank, text))
    found = {
        sentence: Instruction(
            instruction_id=f"rule-{digest(name, sentence)}",
            text=sentence,
            is_rule=is_directive(sentence),
            is_scoped=bool(front and re.search(r"^paths\s*:", front[0], re.MULTILINE)),
            proposal_id=mark[1] if (mark := _MARK.search(lines[block.last - 1])) else None,
            in_force_after=None,
            last_line=mask(lines[block.last - 1]),
            path=name,
            line=block.first,
        )
        for block in _blocks(visible.split("\n"))
        for sentence in (clip(one, 600) for one in sentences(mask(block.text)))
        if len(sentence) > 5
    }
    return list(found.values())[:_MOST_OF_A_FILE]


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _blocks(lines: list[str]) -> Iterator[_Block]:
    block: _Block | None = None
    fence, lead = "", ""
    for number, line in enumerate([*lines, ""], 1):
        bare, item = re.sub(r"\*\*|^[\s>]+", "", line).strip(), _ITEM.match(line)
        if opening := re.match(r"`{3,}|~{3,}", bare):
            fence = "" if fence and bare.startswith(fence) else fence or opening[0]
        is_prose = bool(bare) and not (fence or opening or bare.startswith(("#", "|", "---", "===")))
        if block and (item or not is_prose):
            yield block
            block = None
        if bare and not (fence or item or block):
            # Under "Never:", an item says the opposite of its own words.
            lead = "Do not " if _FORBIDS_WHAT_FOLLOWS.fullmatch(bare.lstrip("# ")) else ""
        if is_prose and block:
            block = _Block(f"{block.text} {bare}", block.first, number)
        elif is_prose and item:
            own = _ITEM.sub("", bare, count=1)
            is_negated = re.match(r"(?i)(?:never|don'?t|do not|avoid|no)\b", own)
            block = _Block(lead + own[:1].lower() + own[1:] if lead and not is_negated else own, number, number)
        elif is_prose and not lead:
            block = _Block(bare, number, number)


def commit_times(path: Path) -> dict[int, datetime]:
    """When each line was committed. Empty without git."""
    command = ["git", "-c", "core.fsmonitor=false", "blame", "--no-textconv", "-w", "-M", "--line-porcelain", "--"]
    try:
        result = subprocess.run([*command, path.name], cwd=path.parent, capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    # A `boundary` is the first commit that a clone has; in a shallow one, its date says nothing of the line.
    is_shallow = any((folder / ".git" / "shallow").exists() for folder in path.parents)
    entries = re.findall(rb"(?ms)^([0-9a-f]{40,64}) \d+ (\d+).*?^author-time (\d+)$(.*?)^\t", result.stdout)
    return {
        int(line): datetime.fromtimestamp(int(seconds), UTC)
        for commit, line, seconds, rest in entries
        if commit.strip(b"0") and not (is_shallow and b"\nboundary\n" in rest)
    }
