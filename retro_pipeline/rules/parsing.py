"""What the agent is told in writing: CLAUDE.md, AGENTS.md and the rule files, sentence by sentence."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core.limits import LONGEST_INSTRUCTION_LINE, Refused
from retro_pipeline.core.masking import mask, without_private_keys
from retro_pipeline.core.terms import is_unspaced
from retro_pipeline.core.text import clip, digest
from retro_pipeline.language.advice import is_directive
from retro_pipeline.language.speech_acts import sentences
from retro_pipeline.records.proposals import EMPHASIS, Instruction

_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:(-->)|\Z)", re.DOTALL)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ x]\] )?|\s*・")
_FORBIDS_WHAT_FOLLOWS = re.compile(
    r"(?i)\W*(?:(?:things|what|patterns|practices) (?:to |you must |not to )?|(?:you|we) (?:must |should )?)?"
    r"(?:never(?: do)?|don'?ts?|do not|avoid|not to do|forbidden|prohibited"
    r"|禁止(?:事項)?|やってはいけないこと|してはいけないこと|ng)"
    r"(?: do)?(?: (?:this|these|the following))?\W*"
)
_MISTAKES = re.compile(r"(?i)mistakes|pitfalls|anti-?patterns|gotchas|\bbad\b|よくある間違")
_CONDITION = re.compile(r"(?i)\b(?:when|if|unless|except(?:ion)?s?)\b|場合|とき|例外")
_MARK = re.compile(r"<!-- ((?:IMP|LP|LP-UPD)-\d+)\b")
_MOST_OF_A_FILE, _LONGEST_LEAD = 2000, 1000


class _Block(NamedTuple):
    """Holds a paragraph or a list item."""

    text: str
    first: int
    last: int
    is_scoped: bool


def instruction_files(root: Path) -> list[Path]:
    """CLAUDE.md is often a link to AGENTS.md, and then counts once."""
    paths = [*(root / name for name in _FILES), *sorted((root / ".claude" / "rules").rglob("*.md"))]
    by_target = {path.resolve(): path for path in sorted(paths, key=lambda one: not one.is_symlink()) if path.is_file()}
    kept = set(by_target.values())
    return [path for path in paths if path in kept]


def parse_instructions(text: str, name: str) -> list[Instruction]:
    """Splits an instruction file into sentences. Raises Refused if it is past a limit."""
    front = _FRONT_MATTER.match(text := without_private_keys(text))
    lines, has_paths = text.split("\n"), bool(front and re.search(r"(?m)^paths\s*:", front[0]))
    if len(longest := max(lines, key=len)) > LONGEST_INSTRUCTION_LINE:
        size = f"{len(longest):,} characters, over the limit of {LONGEST_INSTRUCTION_LINE:,}"
        raise Refused(f"line {lines.index(longest) + 1} has {size}")
    visible = _COMMENT.sub(lambda found: _blank(found) if found[1] else found[0], _FRONT_MATTER.sub(_blank, text))
    found: dict[str, Instruction] = {}
    for block in _blocks(visible.split("\n")):
        last_line = mask(lines[block.last - 1])
        for sentence in (clip(one, 600) for one in sentences(mask(block.text))):
            if len(sentence) > 5 and (len(found) < _MOST_OF_A_FILE or sentence in found):
                found[sentence] = Instruction(
                    instruction_id=f"rule-{digest(name, sentence)}",
                    text=sentence,
                    is_rule=is_directive(sentence),
                    is_scoped=has_paths or block.is_scoped or bool(_CONDITION.search(sentence)),
                    proposal_id=_writer(sentence, lines[block.last - 1]),
                    in_force_after=None,
                    last_line=last_line,
                    path=name,
                    line=block.first,
                )
    return list(found.values())


def _writer(sentence: str, last_line: str) -> str | None:
    """Returns the id of the proposal that wrote the sentence. In a person's line, only the added part counts."""
    mark, (theirs, emphasis, _) = _MARK.search(last_line), last_line.partition(f" {EMPHASIS}, since")
    is_ours = not emphasis or sentence in last_line[len(theirs) :]
    return mark[1] if mark and is_ours else None


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _blocks(lines: list[str]) -> Iterator[_Block]:
    block: _Block | None = None
    fence = heading = lead = ""
    for number, line in enumerate([*lines, ""], 1):
        bare, item = re.sub(r"\*\*|^[\s>]+", "", line).strip(), _ITEM.match(line)
        if opening := re.match(r"`{3,}|~{3,}", bare):
            fence = "" if fence and bare.startswith(fence) else fence or opening[0]
        is_prose = bool(bare) and not (fence or opening or bare.startswith(("#", "|", "---", "===")))
        if block and (item or not is_prose or len(block.text) > LONGEST_INSTRUCTION_LINE):
            yield block
            block = None
        if fence or opening:
            continue
        if bare.startswith("#"):
            heading, lead = bare.lstrip("# "), ""
        elif bare.startswith("|") and re.search(r"\w", bare):
            yield _Block(" — ".join(cell.strip() for cell in bare.strip("|").split("|")), number, number, True)
        elif is_prose and block:
            block = block._replace(text=f"{block.text} {bare}", last=number)
        elif is_prose and item:
            above, is_nested = (lead or heading)[:_LONGEST_LEAD], line[:1].isspace()
            own = _ITEM.sub("", bare, count=1)
            is_forbidden = bool(_FORBIDS_WHAT_FOLLOWS.fullmatch(above)) and not is_nested
            # Among mistakes, an item may be the mistake or its cure.
            is_scoped = is_nested or bool(_CONDITION.search(above) or _MISTAKES.search(above))
            block = _Block(_forbidding(own) if is_forbidden else own, number, number, is_scoped)
        elif is_prose:
            lead = bare if bare.endswith((":", "：")) or _FORBIDS_WHAT_FOLLOWS.fullmatch(bare) else ""
            block = None if _FORBIDS_WHAT_FOLLOWS.fullmatch(bare) else _Block(bare, number, number, False)


def _forbidding(item: str) -> str:
    """Rewords a list item as a prohibition, for items under a heading such as "Never:"."""
    if re.search(r"(?i)^(?:never|don'?t|do not|avoid|no)\b|(?:ない|禁止)。?$", item):
        return item
    if is_unspaced(item):
        return f"{item.rstrip('。')}のは禁止"
    return f"{'Never' if is_directive(item) else 'Avoid'} {item[:1].lower()}{item[1:]}"
