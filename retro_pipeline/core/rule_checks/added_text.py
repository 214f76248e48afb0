"""Judges the lines that an edit adds by the texts that they must or must not have."""

from collections.abc import Iterable, Iterator, Sequence

from retro_pipeline.core.rule_checks.matching import DOCUMENTS, fits, is_among
from retro_pipeline.core.text import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retro_pipeline.core.rule_checks import Check
    from retro_pipeline.core.rule_checks.evaluator import Change

_OPENS_A_COMMENT = ("//", "#", "/*", "*", "--", "<!--")
_DATA = ("*.json", "*.jsonl", "*.yaml", "*.yml", "*.toml", "*.lock", "*.snap")
_LONGEST_LINE = 1000


def judge_text(check: "Check", changes: "Sequence[Change]") -> Iterator[tuple[bool | None, str]]:
    """Yields at most one occasion. A check that names no files is about code, not about documents or data."""
    own = [one for one in changes if one.added and ("files" in check or not is_among(one.file, (*DOCUMENTS, *_DATA)))]
    verdicts = [verdict for one in own if (verdict := _verdict(check, one))]
    if verdicts:
        yield min(verdicts, key=lambda one: (False, None, True).index(one[0]))


def _verdict(check: "Check", change: "Change") -> tuple[bool | None, str] | None:
    triggers = check.get("when_it_has")
    if triggers and not _gained(change, triggers):
        return None
    if any(_lines_with(change.added, check.get("unless", ()), anywhere=True)):
        return None
    if lines := _gained(change, check.get("must_not_have", ())):
        if "tests/" in check.get("except_files", ()) and _may_be_rusts_tests(change, lines[0]):
            return None, ""
        return False, f"{quoted(lines[0], 80)} in {quoted(change.file)}"
    if "must_have" not in check:
        return True, ""
    if not (triggers or change.is_new):  # a file that is only changed may well have the text already
        return (True, "") if "must_not_have" in check else None
    if any(_lines_with(change.added, check["must_have"], anywhere=True)):
        return True, ""
    if "unless" in check and _calls_a_fixture(change.added):
        return None, ""
    return False, f"no {quoted(check['must_have'][0])} in what it added to {quoted(change.file)}"


def _gained(change: "Change", patterns: Sequence[str]) -> list[str]:
    """Returns the added lines that have a text, unless as many were removed: then lines were only changed or moved."""
    added = [*_lines_with(change.added, patterns, anywhere=False)]
    return added if added and len(added) > len([*_lines_with(change.removed, patterns, anywhere=False)]) else []


def _may_be_rusts_tests(change: "Change", line: str) -> bool:
    """Tells whether the line may be in a Rust file's tests.

    Rust keeps tests at the end of the file that they test, and an edit seldom shows in which part it is.
    """
    before = change.added.partition(line)[0]
    is_surely_code = (change.is_new or "pub fn" in before or "pub async fn" in before) and "test)]" not in before
    return change.file.endswith(".rs") and (not is_surely_code or "test]" in before)


def _calls_a_fixture(added: str) -> bool:
    """Tells whether the lines call a helper that sets something up, within which the exception may lie unseen."""
    called = (line.partition("(")[0].rpartition(" ")[2].strip() for line in added.splitlines() if "(" in line)
    return any(name.lower().startswith(("setup", "set_up", "chdir")) for name in called)


def _lines_with(text: str, patterns: Iterable[str], anywhere: bool) -> Iterator[str]:
    """Yields the lines that have one of the texts as whole words: in their code, or else `anywhere`."""
    present = [pattern for pattern in patterns if pattern.partition("*")[0] in text]
    for line in (one.strip()[:_LONGEST_LINE] for one in text.splitlines()) if present else ():
        if any(_has_words(line, one) and (anywhere or _has_words(_code_of(line, one), one)) for one in present):
            yield line


def _code_of(line: str, pattern: str) -> str:
    """Returns the line without its comment and strings, unless that is where such a text belongs."""
    if pattern.startswith((*_OPENS_A_COMMENT, "@", "eslint-", "biome-", "no", "type:", "TODO", "FIXME")):
        return line
    if line.startswith(_OPENS_A_COMMENT):
        return ""
    if line.startswith(("import ", "from ", "} from ")) or "require(" in line or '"' in pattern or "'" in pattern:
        return line
    kept, quote = [], ""
    for at, character in enumerate(line):
        if quote:
            quote = "" if character == quote and line[at - 1] != "\\" else quote
        elif character in "\"'`" and character in line[at + 1 :]:
            quote = character
        elif line.startswith((" //", " # "), at):
            break
        else:
            kept.append(character)
    return "".join(kept)


def _has_words(line: str, pattern: str) -> bool:
    """Tells whether the line has the pattern as whole words. `*` stands for anything within the line."""
    first, *others = pattern.split("*")
    at = line.find(first)
    while at >= 0:
        end, before = at + len(first), line[at - 1 : at]
        begins = not (_is_in_a_word(first[:1]) and _is_in_a_word(before))
        is_a_method = before == "." and first in ("print(", "eval(", "exec(")  # `model.eval()` is not `eval()`
        ends = bool(others) or not (_is_in_a_word(first[-1:]) and _is_in_a_word(line[end : end + 1]))
        if begins and ends and not is_a_method and fits(line[at:], f"{pattern}*"):
            return True
        at = line.find(first, at + 1)
    return False


def _is_in_a_word(character: str) -> bool:
    return character.isalnum() or character == "_"
