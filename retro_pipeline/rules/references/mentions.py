"""Finds the names in a statement that claim to be something of the project's. It looks at no file."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.diagnosis.task_calls import task_calls
from retro_pipeline.lessons.states import files_named
from retro_pipeline.records.rules import ReferenceKind

_SPAN = re.compile(r"`([^`\n]{2,200})`")
_LINK = re.compile(r"\]\(([^)\s#]{1,200})(?:#[^)\s]*)?\)")
_PATH = re.compile(r"(?!-)[\w.-]+(?:/[\w.()-]+)*/?")
_EXTENSION = re.compile(r"\w\.[a-z][a-z0-9]{0,7}$")
_PLAIN_WORD = re.compile(r"/?[a-z][\w-]*")
_PLACEHOLDER = re.compile(
    r"(?i:(?<![a-z])(?:foo|bar|baz|xxx+|xyz|abc|yyyy|nnn+|my|your|some|path/to|name|example)(?![a-z]))"
    r"|\.\.\.|(?<![A-Za-z])(?:My[A-Z]|[NXY](?![A-Za-z]))"
)
_MADE_BY_TOOLS = frozenset(".git node_modules dist build target out tmp .venv venv __pycache__ coverage".split())
_RUNNERS = frozenset("npm pnpm yarn bun make just mise".split())
# Each of these says that the name need not exist here and now.
_IS_ABSENT = re.compile(
    r"(?i)\b(?:no longer|removed|deleted|renamed|deprecated|legacy|former(?:ly)?|previously|used to|obsolete|retired"
    r"|replaced|moved|gone|(?:not|n't) exist|there (?:is|are) no|if (?:\S+ ){0,4}(?:exists?|present|missing|absent)"
    r"|optional(?:ly)?|planned|future|not yet)\b|n't exist|廃止|削除|存在しない"
)
_IS_MADE_LATER = re.compile(
    r"(?i)\b(?:generat(?:e[sd]?|ing)|(?:git-?)?ignored|untracked|at run ?time|outputs?|writes|written|creates|created"
    r"|saves|saved|stored|emits|produces|cached|temporary files?)\b|生成|出力|作成"
)
_IS_ELSEWHERE = re.compile(
    r"(?i)\b(?:(?:other|another|separate|sibling|upstream|external|private|target|user's|their) (?:\S+ )?"
    r"(?:repo|repository|repositories|projects?)|home (?:directory|folder))\b|`~/|`\$HOME"
)
_LEADS_TO_NO_CLAIM = re.compile(
    r"(?i)\b(?:e\.g\.|(?:for example|for instance|examples?|such as|like|named|called|naming|never|not|no|avoid"
    r"|instead of|rather than|create|copy|save|put|write|add)\b)|n't\b|例"
)
_SENDS_THERE = re.compile(r"(?i)\b(?:forget|skip|without|before|see|read|check)\b")
_NO_FILE = re.compile(r"(?i)\b(?:branch(?:es)?|imports?|imported|routes?|endpoints?|urls?|models?|rules?|refs?)\b")
_SECTION_WITHOUT_CLAIMS = re.compile(
    r"(?i)\b(?:examples?|naming|removed|deprecated|legacy|planned|future|roadmap|generated|outputs?|never|don'?ts?)\b"
)


@dataclass(frozen=True)
class Mention:
    kind: ReferenceKind
    name: str  # as it is written
    runner: str = ""  # of a script

    @property
    def path(self) -> str:
        return posixpath.normpath(self.name)

    @property
    def has_extension(self) -> bool:
        return bool(_EXTENSION.search(self.name))


def whole_name(name: str) -> re.Pattern[str]:
    """Returns a pattern for the name where it is no part of a longer one."""
    return re.compile(rf"(?<![\w./:-]){re.escape(name)}(?![\w/-]|\.\w|:[^\W\d])")


def mentions_in(text: str, above: Sequence[str] = ()) -> list[Mention]:
    """Returns the names that a statement takes to exist. `above` are its heading and the lines that introduce it."""
    if not (found := list(_candidates(text))):
        return []
    prose = _SPAN.sub("_", _LINK.sub("]", text))
    if _IS_ABSENT.search(prose) or _IS_ELSEWHERE.search(text) or any(map(_disclaims, above)):
        return []
    return [one for one in dict.fromkeys(found) if _is_claimed(one, text, prose)]


def folders_in(lines: Sequence[str]) -> list[str]:
    """Returns the folders that these lines speak of, against which a later name may be meant."""
    spans = (span for line in lines for span in _SPAN.findall(line))
    return [span.rstrip("/") for span in spans if "/" in span and _PATH.fullmatch(span) and not _EXTENSION.search(span)]


def _disclaims(line: str) -> bool:
    prose = _SPAN.sub("_", line)
    return bool(_SECTION_WITHOUT_CLAIMS.search(prose) or _IS_MADE_LATER.search(prose) or _IS_ELSEWHERE.search(line))


def _candidates(text: str) -> Iterator[Mention]:
    for found in _SPAN.finditer(text):
        span = found[1].strip()
        if " " in span and not span.startswith("/"):
            yield from _in_command(span)
        elif _PLAIN_WORD.fullmatch(word := span.partition(" ")[0]):
            is_skill = word[0] == "/" or text[found.end() :].startswith(" skill")
            yield Mention("skill" if is_skill else "command", word)
        else:
            yield from _paths([re.sub(r"(?::\d+(?:-\d+)?|#.*|::.*)$", "", span)])
    yield from _paths(_LINK.findall(text))
    yield from _paths(name for name in files_named(_SPAN.sub("_", text)) if whole_name(name).search(text))


def _paths(names: "Iterator[str] | Sequence[str]") -> Iterator[Mention]:
    for name in names:
        is_shaped = _PATH.fullmatch(name) and ("/" in name or _EXTENSION.search(name)) and name.strip("./")
        if is_shaped and not _PLACEHOLDER.search(name) and _MADE_BY_TOOLS.isdisjoint(name.split("/")):
            yield Mention("path", name)


def _in_command(command: str) -> Iterator[Mention]:
    if not re.match(r"[a-z.][\w./-]* ", command):
        return
    for step in invocations(command):
        if "/" in step.words[0]:
            yield from _paths([] if step.directory else step.words[:1])
        else:
            yield Mention("command", step.program)
        if step.program in ("bash", "sh", "node", "python", "python3", "bun") and not step.directory:
            yield from _paths([word for word in step.words[1:2] if "/" in word])
        for call in task_calls(step) if step.program in _RUNNERS else ():
            # Without `run`, and with it too but for npm and pnpm, a plain word may be a dependency's program.
            is_task = call.runner != "npm" or ":" in call.task or step.name.startswith(("npm run", "pnpm run"))
            is_whole = re.fullmatch(r"\w[\w:.-]*", call.task) and whole_name(call.task).search(command)
            if is_task and is_whole and not _PLACEHOLDER.search(call.task):
                yield Mention("script", call.task, call.runner)


def _is_claimed(mention: Mention, text: str, prose: str) -> bool:
    before = _SPAN.sub("_", text[: found.start() if (found := whole_name(mention.name).search(text)) else 0])
    clause = re.split(r";| — | - ", before)[-1]
    if (leads := list(_LEADS_TO_NO_CLAIM.finditer(clause))) and not _SENDS_THERE.search(clause, leads[-1].end()):
        return False
    if mention.kind != "path":
        return True
    may_be_no_file = not mention.has_extension and not mention.name.endswith("/")
    return not (_IS_MADE_LATER.search(prose) or (may_be_no_file and _NO_FILE.search(prose)))
