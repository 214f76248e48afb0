"""What a failed lint run teaches: the rules that this project enforces, and the command that mends findings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from retro_pipeline.core.diagnosis.findings import broken_rules
from retro_pipeline.core.diagnosis.formatters import rewrites_for_style
from retro_pipeline.core.limits import MOST_FAILURES_STUDIED
from retro_pipeline.core.text import quoted
from retro_pipeline.history.evidence.edits import file_name
from retro_pipeline.reflection.context import Event
from retro_pipeline.reflection.findings import LIKELY, Takeaway, code_edited, commonest_kinds

# A rule that is not here is told by its name alone, since a tool's own words are untrusted.
_GLOSSES = {
    # golangci-lint
    "errcheck": "check every returned error",
    "errcheck blank": "handle every returned error; assigning it to `_` is refused too",
    "wrapcheck": "wrap an error from another package before returning it, with `fmt.Errorf` and `%w`",
    "errorlint": "compare errors with `errors.Is` or `errors.As`, and wrap them with `%w`",
    "err113": "define errors once, at package level, and wrap those",
    "nilerr": "do not return nil where an error is known to be set",
    "nilnil": "do not return a nil value together with a nil error",
    "goconst": "a string literal that is repeated must be a constant, and an existing constant must be used",
    "dupl": "near-identical blocks are refused, so share a helper or use a table",
    "unparam": "no function may have a parameter or result that is unused or always the same",
    "ireturn": "functions return concrete types, not interfaces",
    "noctx": "use the variant that takes a context, such as `exec.CommandContext` or `http.NewRequestWithContext`",
    "nolintlint": "a `//nolint` must name its linter, give a reason and be needed",
    "perfsprint": "use `errors.New`, `strconv` or `+` where `fmt.Errorf` or `fmt.Sprintf` would format next to nothing",
    "usetesting Chdir": "tests use `t.Chdir`, not `os.Chdir`",
    "usetesting Setenv": "tests use `t.Setenv`, not `os.Setenv`",
    "usetesting TempDir": "tests use `t.TempDir` for a scratch folder",
    "usetesting Context": "tests use `t.Context`, not `context.Background`",
    "thelper": "a test helper begins with `t.Helper()`",
    "intrange": "write a counting loop as `for i := range n`",
    "forcetypeassert": "check the second result of a type assertion",
    "exhaustive": "a switch on an enum covers every member",
    "bodyclose": "close each HTTP response's body",
    "prealloc": "give a slice its capacity when that is known",
    "gochecknoglobals": "no package-level variables",
    "gochecknoinits": "no `init` functions",
    "mnd": "name a number as a constant",
    "lll": "keep lines within the length limit",
    "gofmt": "run the formatter before the lint",
    "goimports": "run `goimports` before the lint",
    "gosec G104": "a returned error, even that of `Close`, must not be dropped silently",
    "gosec G115": "check the range before an integer conversion that can overflow",
    "gosec G204": "a subprocess with variable arguments is refused, unless the line is exempted with a reason",
    "gosec G301": "create directories with mode 0750 or less",
    "gosec G302": "open files with mode 0600 or less",
    "gosec G304": "opening a file by a variable path is refused, unless the path is cleaned or the line exempted",
    "gosec G306": "write files with mode 0600 or less",
    "revive unused-parameter": "name an unused parameter `_`",
    "revive context-as-argument": "`context.Context` is the first parameter",
    "gocritic ifElseChain": "write a chain of `if` and `else if` as a switch",
    "staticcheck ST1005": "error strings begin in lower case and end without punctuation",
    "staticcheck SA1019": "deprecated functions are refused",
    # ruff, flake8, mypy
    "E501": "keep lines within the length limit",
    "E402": "imports go at the top of the file",
    "E722": "no bare `except`",
    "E731": "use `def`, not a lambda assigned to a name",
    "I001": "keep imports sorted",
    "B006": "no mutable default argument",
    "B904": "inside `except`, raise with `from`",
    "B905": "`zip` needs an explicit `strict=`",
    "T201": "no `print`",
    "UP006": "write `list` and `dict` in annotations, not `List` and `Dict`",
    "UP007": "write unions as `X | Y`",
    "UP045": "write `X | None`, not `Optional[X]`",
    "no-untyped-def": "every function needs type annotations",
    "type-arg": "a generic type needs its parameters, as in `dict[str, int]`",
    # eslint
    "no-explicit-any": "no `any`; give the type, or `unknown`",
    "no-floating-promises": "await or handle every promise",
    "no-non-null-assertion": "no `!` assertions",
    "consistent-type-imports": "import types with `import type`",
    "no-console": "no `console` calls",
    "prefer-const": "use `const` for what is never reassigned",
    "eqeqeq": "compare with `===`",
    "exhaustive-deps": "a hook lists every value that it uses as a dependency",
    "no-unescaped-entities": "escape quotes and apostrophes in JSX text",
    # clippy
    "unwrap_used": "no `unwrap`",
    "needless_return": "end a function with the expression, not with `return`",
    "uninlined_format_args": "put variables inside the format string",
    "collapsible_if": "join nested `if`s into one",
}
# These say that the code is wrong or has leftovers, not that the project has a convention.
_NO_CONVENTION = re.compile(
    r"unused|ineffassign|(?:.*/)?no-unused-vars|F401|F541|F841|S1\d{3}|SA(?!1019)\d{4}"
    r"|typecheck|govet|F82\d|F811|E9\d\d|no-undef|report[A-Z]\w+|.*(?:-type|-defined|-attr(?:ibute)?|-value|-arg(?:ument)?"
    r"|-import|-callable|-reference|-found|-assignment)(?<!^type-arg)|assignment|operator|index|misc"
)
_SUB_RULE = re.compile(r":\d+: ([A-Z]{1,2}\d{3,4}|[a-z][\w-]+): |could be replaced by \w+\.(\w+)")
_FILE = re.compile(r"[^\s:]+\.[A-Za-z]{1,6}(?=:\d|\(\d)")
_PATH = re.compile(r"[/\\*$]|\.[A-Za-z]*$")
_REACH_OF_A_FIXER = 12  # events
# The forms of the two lessons, by which later steps know them.
LINT_RULE = re.compile(r"The linter here enforces `([^`]+)`(?: \(([\w-]+)\))?(?:: (.+?))?\.(?: Where breaking .*)?$")
FIXER = re.compile(r"Run `([^`]+)` (?:on the changed files )?before the linter: ")


def lint_lessons(thread: Sequence[Event]) -> Iterator[Takeaway]:
    failed = [(index, one) for index, one in enumerate(thread) if one.checks and _fails_lint(one)]
    for index, event in failed[:MOST_FAILURES_STUDIED]:
        later, edited = thread[index + 1 :], code_edited(thread[:index])
        # A finding in a file that the session left alone comes up again and again, and is no habit of the agent's.
        named = [one for one in edited if file_name(one) in event.output]
        kinds, own_names = commonest_kinds(named or edited), {*map(file_name, named)}
        support = [event, *filter(None, [next(filter(_passes_lint, later), None)])]
        mending = [one for one in later if one.exemptions and one.number < support[-1].number and one.has_worked]
        for rule in (one for one in broken_rules(event.output) if named and not _NO_CONVENTION.fullmatch(one)):
            found = [
                Takeaway(content, support, LIKELY, "implementation", file_kinds=commonest_kinds(files) or kinds)
                for content, files in _explained(rule, event.output.splitlines()).items()
                if not files or own_names.intersection(map(file_name, files))
            ]
            # Of several findings of one linter, a comment does not say which it is for.
            yield from [_with_exemption(found[0], rule, mending)] if len(found) == 1 else found
        if kinds and (fixer := _fixer(event, later)):
            yield replace(fixer, file_kinds=kinds)


def _fixer(failed: Event, later: Sequence[Event]) -> Takeaway | None:
    """Returns the first command after which, with no edit by hand, the lint run passed."""
    for index, one in enumerate(later[:_REACH_OF_A_FIXER]):
        if one.kind == "prompt":
            break
        if not (step := next(filter(rewrites_for_style, one.steps), None)):
            continue
        proof = next((other for other in later[index:] if other.action == "edit" or _ran_lint(other)), None)
        if proof and _passes_lint(proof):
            typed = step.typed.split()
            command = [typed[0], *(word for word in typed[1:] if not _PATH.search(word))]
            where = "on the changed files " * (len(command) < len(typed))
            content = f"Run {quoted(' '.join(command))} {where}before the linter: it mends findings that fail the run."
            return Takeaway(content, [failed, one, proof], LIKELY, "process")
    return None


def _ran_lint(event: Event) -> bool:
    return any(run.kind == "lint" for run in event.checks)


def _passes_lint(event: Event) -> bool:
    return _ran_lint(event) and all(run.passed for run in event.checks if run.kind == "lint")


def _fails_lint(event: Event) -> bool:
    return any(run.verdict == "lint_findings" for run in event.checks)


def _with_exemption(takeaway: Takeaway, rule: str, mending: Sequence[Event]) -> Takeaway:
    """Adds that the rule was switched off with a comment, where the agent did that instead of following it."""
    for edit in mending:
        for comment in (one for one in edit.exemptions if rule in re.findall(r"[\w@-][\w@/-]*", one)):
            content = (
                f"{takeaway.content} Where breaking it was intended, `{comment}` on the line got the lint to pass."
            )
            return replace(takeaway, content=content, events=[takeaway.events[0], edit, takeaway.events[-1]])
    return takeaway


def _explained(rule: str, lines: Sequence[str]) -> dict[str, list[str]]:
    """Returns a sentence for each of the rule's checks that objected, with the files that it named."""
    mentions = re.compile(rf"(?<![\w.-]){re.escape(rule)}(?![\w/.-])")
    found: dict[str, list[str]] = {}
    for line, source in zip(lines, [*lines[1:], ""], strict=True):
        if not mentions.search(line) or re.search(r"\* \S+: \d+$", line):
            continue
        sub_rule = (named[1] or named[2]) if (named := _SUB_RULE.search(line)) else None
        if sub_rule and _NO_CONVENTION.fullmatch(sub_rule):
            continue
        is_blank = rule == "errcheck" and re.search(r"\b_ :?= ", source)
        keys = [f"{rule} {'blank' if is_blank else sub_rule}", rule.rpartition("/")[2]]
        gloss = next((f": {_GLOSSES[key]}" for key in keys if key in _GLOSSES), "")
        name = f"`{rule}` ({sub_rule})" if sub_rule and (keys[0] in _GLOSSES or not gloss) else f"`{rule}`"
        found.setdefault(f"The linter here enforces {name}{gloss}.", []).extend(_FILE.findall(line)[:1])
    return found
