"""What the agent is told in writing: CLAUDE.md, AGENTS.md and the rule files, sentence by sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from retro_pipeline.core.limits import LONGEST_INSTRUCTION_LINE, Refused
from retro_pipeline.core.masking import mask, without_private_keys
from retro_pipeline.core.terms import is_unspaced
from retro_pipeline.core.text import clip, digest, listed, quoted
from retro_pipeline.language.advice import is_directive
from retro_pipeline.language.speech_acts import sentences
from retro_pipeline.records.proposals import EMPHASIS, Instruction
from retro_pipeline.rules.derivation import Context, derive_check
from retro_pipeline.rules.markdown_blocks import Block, blocks_of

_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"`[^`\n]*`|<!--.*?(?:(-->)|\Z)", re.DOTALL)
_LONE_TAG = re.compile(r"(?m)^[ \t]*</?[\w-]+(?: [^<>\n]*)?>[ \t]*$")
_PATHS = re.compile(r"(?m)^paths\s*:(.*(?:\n[ \t]*- .*)*)")
_EXCEPTION = re.compile(r"(?i)\W*(?:the only |one )?(?:exceptions?\b|you only need\b|例外)")
_FORBIDS_WHAT_FOLLOWS = re.compile(
    r"(?i)\W*(?:(?:things|what|patterns|practices) (?:to |you must |not to )?|(?:you|we) (?:must |should )?)?"
    r"(?:never(?: do)?|don'?ts?|do not|avoid|not to do|(?:forbidden|prohibited|banned)(?: \w+){0,2}"
    r"|禁止(?:事項)?|やってはいけないこと|してはいけないこと|ng)"
    r"(?: do)?(?: (?:this|these|the following))?\W*"
)
_MISTAKES = re.compile(r"(?i)mistakes|pitfalls|anti-?patterns|gotchas|\bbad\b|よくある間違")
_CONDITION = re.compile(r"(?i)\b(?:when|if|unless|except(?:ion)?s?)\b|場合|とき|例外")
_LIMITS_WHAT_FOLLOWS = re.compile(r"(?i)^(?:if|when|for|to|or)\b|\b(?:optional|hooks?|automatically|can|may|example)\b")
_OBLIGES = re.compile(r"(?i)\b(?:always|never|must|should|do not|don't)\b")
# An entry of a glossary or a map, or what something does: "`X` - Skip…", "Parser: `src/`", "Enables…".
_DESCRIBES = re.compile(r"`[^`]+`(?: / `[^`]+`)* [-–—] |[\w ]+ [-–—] `|[A-Z][a-z]+(?<![su])s ")
_MARK = re.compile(r"<!-- ((?:IMP|LP|LP-UPD)-\d+)\b")
_MOST_OF_A_FILE, _LONGEST_LEAD, _LONGEST_SENTENCE, _MOST_NEIGHBOURS = 2000, 1000, 600, 20
_LONGEST_LABEL, _LONGEST_CODE = 40, 4000


def parse_instructions(text: str, name: str) -> list[Instruction]:
    """Splits an instruction file into sentences. Raises Refused if it is past a limit."""
    text = without_private_keys(text).replace("\r\n", "\n").replace("\r", " ")
    lines, front = text.split("\n"), _FRONT_MATTER.match(text)
    if len(longest := max(lines, key=len)) > LONGEST_INSTRUCTION_LINE:
        size = f"{len(longest):,} characters, over the limit of {LONGEST_INSTRUCTION_LINE:,}"
        raise Refused(f"line {lines.index(longest) + 1} has {size}")
    paths = _PATHS.search(front[0]) if front else None
    visible = _COMMENT.sub(lambda found: _blank(found) if found[1] else found[0], _FRONT_MATTER.sub(_blank, text))
    found: dict[str, Instruction] = {}
    for block, sentence, check in _statements(blocks_of(_LONE_TAG.sub("", visible)), _own_files(name, paths)):
        if len(found) >= _MOST_OF_A_FILE:
            break
        if sentence in found and found[sentence].check:
            continue
        found[sentence] = Instruction(
            instruction_id=f"rule-{digest(name, sentence)}",
            text=sentence,
            is_rule=bool(check) or _gives_an_order(block, sentence),
            is_scoped=bool(paths) or _is_scoped(block) or bool(_CONDITION.search(sentence)),
            proposal_id=_writer(sentence, lines[block.last - 1]),
            in_force_after=None,
            check=check,
            last_line=mask(lines[block.last - 1]),
            path=name,
            line=block.first,
        )
    return list(found.values())


def _gives_an_order(block: Block, sentence: str) -> bool:
    describes = block.is_header or _DESCRIBES.match(sentence)
    return is_directive(sentence) and (not describes or bool(_OBLIGES.search(sentence)))


def _own_files(name: str, paths: re.Match[str] | None) -> list[str]:
    """Returns the patterns of the files that a rule file is for: its `paths`, or the folder of a nested one."""
    if paths:
        written = re.findall(r"(?:\{[^{}]*\}|[^\s,\[\]\"'{}])+", paths[1])
        return [one for pattern in written if pattern != "-" for one in _without_braces(pattern)]
    folder, _, file = name.rpartition("/")
    is_nested = file in _FILES and re.match(r"\w[^:]*$", folder) and ".claude" not in folder
    return [f"/{folder}/"] if is_nested else []


def _without_braces(pattern: str) -> list[str]:
    """Spells out the last group of choices, as in `*.{ts,tsx}`. Any other stands for anything."""
    found = re.fullmatch(r"(.*)\{(.*)\}(.*)", pattern)
    spelt = [f"{found[1]}{one.strip()}{found[3]}" for one in found[2].split(",")] if found else [pattern]
    return [re.sub(r"\{[^{}]*\}", "*", one) for one in spelt]


def _statements(blocks: list[Block], files: list[str]) -> Iterator[tuple[Block, str, dict[str, Any] | None]]:
    """Yields each sentence with its check. Within a section, only the first that states a check has it."""
    sections: list[list[Block]] = [[]]
    for block in blocks:
        if block.kind == "heading":
            sections.append([])
        sections[-1].append(block)
    for section in filter(None, sections):
        given: list[dict[str, Any]] = []
        exceptions = _exceptions(section)
        for block in section:
            own = [_title(section)] if block.kind == "heading" else _sentences(block)
            for at, sentence in enumerate(own):
                context = _context(block, own, at, exceptions.get(block, ()), files)
                if block.kind == "heading":
                    context = context._replace(code=_first_code(section), following=tuple(exceptions.get(None, ())))
                check = None if block.is_header else derive_check(sentence, context)
                check = None if check and any(_repeats(check, one) for one in given) else check
                given += [check] if check else []
                if block.kind == "heading" and check:
                    yield block, _with_its_runs(sentence, check), check
                elif block.kind != "heading" and len(sentence) > 5:
                    yield block, sentence, check


def _title(section: Sequence[Block]) -> str:
    return clip(mask(section[0].text), _LONGEST_SENTENCE)


def _with_its_runs(title: str, check: dict[str, Any]) -> str:
    """Makes one statement of a heading such as "Before every commit" and the commands below it."""
    runs = [quoted(one) for one in check.get("runs", ()) if " " in one and one not in title]
    return clip(f"{title.rstrip(':：')}: run {listed(runs)}", _LONGEST_SENTENCE) if runs else title


def _first_code(section: Sequence[Block]) -> str:
    """Returns the commands with which a section opens, perhaps after a remark that is no alternative or condition."""
    for block in section[:3]:
        if block.kind in ("item", "row") or (block.kind == "paragraph" and _LIMITS_WHAT_FOLLOWS.search(block.text)):
            break
        if block.code:
            return mask(block.code[:_LONGEST_CODE])
    return ""


def _sentences(block: Block) -> list[str]:
    if block.kind == "paragraph" and _FORBIDS_WHAT_FOLLOWS.fullmatch(block.text[:_LONGEST_LEAD]):
        return []
    is_forbidden = block.kind == "item" and not block.parents and _FORBIDS_WHAT_FOLLOWS.fullmatch(_lead_of(block))
    text = _forbidding(block.text) if is_forbidden else block.text
    return [clip(one, _LONGEST_SENTENCE) for one in sentences(mask(text))]


def _leads_in(block: Block | None) -> bool:
    return bool(
        block and (block.text.endswith((":", "：")) or _FORBIDS_WHAT_FOLLOWS.fullmatch(block.text[:_LONGEST_LEAD]))
    )


def _lead_of(item: Block) -> str:
    above = [item.lead] if item.lead and _leads_in(item.lead) else item.headings[-1:]
    return above[0].text[:_LONGEST_LEAD] if above else ""


def _is_scoped(block: Block) -> bool:
    if block.kind != "item":
        return block.kind == "row"
    # Among mistakes, an item may be the mistake or its cure.
    return bool(block.parents or _CONDITION.search(lead := _lead_of(block)) or _MISTAKES.search(lead))


def _exceptions(section: Sequence[Block]) -> dict[Block | None, list[str]]:
    """Returns the exceptions that stand apart, by the block that they follow. Those under None are all of them."""
    found: dict[Block | None, list[str]] = {}
    for before, block in pairwise(section):
        if _EXCEPTION.match(block.text):
            texts = [clip(mask(one.text), _LONGEST_SENTENCE) for one in (block, *block.items[:_MOST_NEIGHBOURS])]
            for owner in (None, *(block.parents[-1:] or [before])):
                found[owner] = [*found.get(owner, ()), *texts][:_MOST_NEIGHBOURS]
    return found


def _context(block: Block, own: list[str], at: int, exceptions: Sequence[str], files: list[str]) -> Context:
    leads = [block.lead] if block.lead and (_leads_in(block.lead) or len(block.lead.text) < _LONGEST_LABEL) else []
    above = [one.text[-_LONGEST_SENTENCE:] for one in (*block.headings, *leads, *block.parents, *block.labels)]
    # A label such as "In tests:" is part of the first sentence, and limits the others too.
    label = [own[0].partition(": ")[0]] if at and ": " in own[0][:_LONGEST_LABEL] else []
    is_last = at == len(own) - 1
    return Context(
        above=(*(last for text in above for last in sentences(text)[-1:]), *label),
        previous=own[at - 1] if at else "",
        following=(*own[at + 1 : at + 3], *exceptions),
        items=tuple(clip(mask(one.text), _LONGEST_SENTENCE) for one in block.items[:_MOST_NEIGHBOURS] if is_last),
        code=mask(block.code[:_LONGEST_CODE]) if is_last and block.code else "",
        files=tuple(files),
    )


def _repeats(check: dict[str, Any], earlier: dict[str, Any]) -> bool:
    """Tells whether an earlier check demands all that this one does."""
    listing = next(
        (key for key in ("runs", "must_not_have", "must_have", "commands", "files") if key in check), "first"
    )
    is_alike = all(check.get(key) == earlier.get(key) for key in ("shape", "before", "options", "prefixes"))
    return is_alike and {*check[listing]} <= {*earlier.get(listing, ())}


def _writer(sentence: str, last_line: str) -> str | None:
    """Returns the id of the proposal that wrote the sentence. In a person's line, only the added part counts."""
    mark, (theirs, emphasis, _) = _MARK.search(last_line), last_line.partition(f" {EMPHASIS}, since")
    is_ours = not emphasis or sentence in last_line[len(theirs) :]
    return mark[1] if mark and is_ours else None


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _forbidding(item: str) -> str:
    """Rewords a list item as a prohibition, for items under a heading such as "Never:"."""
    if re.search(r"(?i)^(?:never|don'?t|do not|avoid|no)\b|(?:ない|禁止)。?$", item):
        return item
    if is_unspaced(item):
        return f"{item.rstrip('。')}のは禁止"
    return f"{'Never' if is_directive(item) else 'Avoid'} {item[:1].lower()}{item[1:]}"
