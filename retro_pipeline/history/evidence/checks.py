"""Recognises test, lint and build runs among shell commands, and whether they passed."""

import re
from dataclasses import dataclass
from typing import Literal

from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.records.events import ToolCall

CheckKind = Literal["test", "lint", "build"]

_PROGRAMS: dict[CheckKind, str] = {
    "test": "pytest py.test unittest jest vitest mocha rspec phpunit ctest tox nox gotestsum bats",
    "lint": "golangci-lint eslint flake8 pylint rubocop shellcheck staticcheck biome oxlint stylelint swiftlint "
    "mypy pyright ty pre-commit ruff",
    "build": "tsc javac gcc g++ clang rustc xcodebuild",
}
_KIND_OF_PROGRAM = {program: kind for kind, programs in _PROGRAMS.items() for program in programs.split()}
_RUNNERS = frozenset(
    "go cargo npm pnpm yarn bun deno make just mise task dotnet mvn mvnw gradle gradlew swift mix rake bazel flutter "
    "dart nx turbo".split()
)
_TASKS: dict[CheckKind, re.Pattern[str]] = {
    "lint": re.compile(r"\b(?:lint|clippy|vet|type-?check|analyze)\b"),
    "test": re.compile(r"\b(?:tests?|spec|e2e|nextest|verify)\b|^make check$"),
    "build": re.compile(r"\b(?:build|compile)\b|^cargo check"),
}
_MENTIONS_CHECK = re.compile("|".join(re.escape(name) for name in (*_KIND_OF_PROGRAM, *_RUNNERS, "test", "cypress")))
_OTHER_TEST_RUN = re.compile(
    r"(?:(?:python[\d.]*|php|bash|sh) )?(?:\S*/)?(?:(?:manage\.py|artisan|rails|playwright) test\b|cypress run\b"
    r"|(?:run[_-])?tests?\.(?:sh|ps1|bat)\b)|node (?:\S+ )*?--test\b"
)
_ONLY_ASKS = frozenset({"--version", "--help", "-h", "--collect-only", "--list", "-list", "install", "format"})

COMPILE_ERROR = re.compile(
    r"\(typecheck\)|\[build failed\]|\berror TS\d+|^error\[E\d+\]|could not compile|COMPILATION ERROR"
    r"|^\S+\.go:\d+:\d+: (?:undefined|expected|syntax error|cannot use|too many|not enough|missing)",
    re.MULTILINE,
)
_FAILED: dict[CheckKind, re.Pattern[str]] = {
    "test": re.compile(
        r"^(?:[^\S\n]*(?:--- )?FAIL(?:ED)?\b|=+ .*\b[1-9]\d* errors? in |\[test[\w:-]*\] ERROR)"
        r"|[1-9](?<!\w.)\d* (?:failed|failing|failures?)\b|test result: FAILED",
        re.MULTILINE,
    ),
    "lint": re.compile(
        r"\b[1-9]\d* issues?:|^Found [1-9]\d* (?:errors?|diagnostics?)(?!.*\b0 remaining)|✖ [1-9]\d* problems? \([1-9]"
        r"|^[1-9]\d* errors?, \d+ warnings?|^\[lint[\w:-]*\] ERROR",
        re.MULTILINE,
    ),
    "build": re.compile(rf"{COMPILE_ERROR.pattern}|^\S+\.go:\d+:\d+: |BUILD FAIL", re.MULTILINE),
}
_PASSED = re.compile(
    r"^(?:ok\s|PASS\b|OK\b)|\b\d+ (?:passed|passing)\b|test result: ok|0(?<!\w.) (?:issues|errors|failures)\b"
    r"|All checks passed|no issues found|BUILD SUCCESS",
    re.MULTILINE,
)
_RULES = re.compile(
    r"^(?:\[[\w:-]+\] )?\* ([a-z][\w-]+): \d+$"  # golangci-lint
    r"|^(?:\S+:\d+:\d+: )?([A-Z]{1,5}\d{3,4}) (?!.*\([a-z]+\)$)"  # ruff, flake8
    r"|^[^\S\n]+\d+:\d+\s+error\s.*\s([@a-z][\w@/-]+)$"  # eslint
    r"|: error: (?:(?!: error: ).)*\[([a-z-]+)\]$"  # mypy
    r"|^error\[([a-z-]+)\]|\((report[A-Z]\w+)\)|clippy::(\w+)",  # ty, pyright, clippy
    re.MULTILINE,
)
_EXEMPTION = re.compile(
    r"(?://\s*nolint:|#\s*noqa:|#\s*type: ignore\[|eslint-disable(?:-next-line|-line)? |#\[allow\(clippy::)"
    r" ?(?:[\w@/-]+(?:, ?[\w@/-]+)*)"
)
_MOST_EXEMPTIONS = 100


@dataclass(frozen=True, slots=True)
class CheckRun:
    kind: CheckKind
    name: str
    passed: bool


def check_runs(call: ToolCall) -> list[CheckRun]:
    """Returns the checks that a call ran to a verdict. In a chain, those after a failed one count as not run."""
    finished = call.action == "shell" and call.status in ("ok", "error")
    if not finished or not _MENTIONS_CHECK.search(call.target):
        return []
    steps = invocations(call.target)
    checks = [(step, kind) for step in steps if (kind := _kind(step))]
    # Exit code 0 proves nothing behind a pipe or `|| true`, so the output is asked first.
    hidden = {step for step, _ in checks if step.piped or step is not steps[-1]}
    suspects = [(step, kind) for step, kind in checks if call.status == "error" or step in hidden]
    failed_kinds = {kind for kind in {kind for _, kind in suspects} if _FAILED[kind].search(call.output)}
    failed = next((step for step, kind in suspects if kind in failed_kinds), None)
    if not failed and call.status == "error":
        if len(steps) > 1 and not COMPILE_ERROR.search(call.output):
            return []  # any step of the chain may have failed
        failed = checks[0][0] if checks else None
    runs: list[CheckRun] = []
    says_passed = not failed and any(step.piped for step, _ in checks) and _PASSED.search(call.output)
    for step, kind in checks:
        if step is failed:
            return [*runs, CheckRun(kind, step.name, passed=False)]
        if failed or not step.piped or says_passed:
            runs.append(CheckRun(kind, step.name, passed=True))
    return runs


def broken_rules(output: str) -> list[str]:
    """Returns the names of the lint rules in a linter's output."""
    return sorted({name for groups in _RULES.findall(output) for name in groups if name})[:20]


def added_exemptions(old: str, new: str) -> list[str]:
    """The comments that an edit adds to switch lint rules off, such as `//nolint:dupl`."""
    if not any(cue in new for cue in ("nolint:", "noqa:", "ignore[", "eslint-disable", "clippy::")):
        return []
    found = _EXEMPTION.findall(new)[:_MOST_EXEMPTIONS]
    return [one + "]" * ("ignore[" in one) for one in found if new.count(one) > old.count(one)]


def _kind(step: Invocation) -> CheckKind | None:
    if _ONLY_ASKS.intersection(step.words):
        return None
    if _OTHER_TEST_RUN.match(" ".join(step.words)):
        return "test"
    if step.program in _RUNNERS:
        return next((kind for kind, task in _TASKS.items() if task.search(step.name)), None)
    return _KIND_OF_PROGRAM.get(step.program)
