"""How a check's run is judged."""

import re
from re import _parser

import pytest

from retro_pipeline.core.diagnosis.findings import added_exemptions, broken_rules, failed_tests
from retro_pipeline.core.diagnosis.toolchains import SIGNALS, names_of_kind, patterns, words_needed_by
from retro_pipeline.core.diagnosis.verdicts import check_runs
from retro_pipeline_tests.core.diagnosis.recorded import RUNS, printed

PASSED, FAILED = printed("pytest -q", "passed"), printed("pytest -q", "tests_failed")
GO_OK, GO_BROKEN = printed("go test ./...", "passed"), printed("go build ./...", "compile_error")
TYPECHECK = printed("npm run typecheck", "passed")


def verdicts(command, exit_code, output):
    return " ".join(run.verdict for run in check_runs(command, exit_code, output))


def test_real_tools_are_judged_by_their_exit_code_and_without_it():
    for run in RUNS:
        assert verdicts(run["command"], run["exit_code"], run["output"]) == run["verdict"], run["command"]
        assert verdicts(f"{run['command']} 2>&1 | cat", 0, run["output"]) == run["verdict"], run["command"]


def test_no_cut_or_search_makes_a_failed_run_pass():
    for run in (run for run in RUNS if run["exit_code"]):
        lines = run["output"].splitlines()
        views = {f"tail -{count}": lines[-count:] for count in (1, 3)} | {f"head -{n}": lines[:n] for n in (2, 5)}
        views["grep -iE 'pass|ok|checked'"] = [line for line in lines if re.search("(?i)pass|ok|checked", line)]
        for view, shown in views.items():
            command = f"{run['command']} 2>&1 | {view}"
            assert verdicts(command, 0, "\n".join(shown).strip()) != "passed", command


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "expected"),
    [
        # The exit code of that very command.
        ("pytest", 0, "", "passed"),
        ("pytest", 0, FAILED, "passed"),
        ("pytest --cov", 1, PASSED, "failed"),
        ("pytest", None, "", "unknown"),
        ("pytest | tail -1", 0, "", "unknown"),
        ("pytest || true", 0, "", "unknown"),
        ("pytest; git status", 0, "", "unknown"),
        ("pytest > log 2>&1 &", 0, "", "unknown"),
        ("! pytest", 0, "", "unknown"),
        ("test -f done || pytest", 0, "", "unknown"),
        ("for one in a b; do pytest $one; done", 0, "", "unknown"),
        ("set -o pipefail; pytest | tail -1", 0, "", "passed"),
        ("bash -o pipefail -c 'pytest | tee log'", 1, "", "failed"),
        ("set -e\ncd api && pytest\ngit status", 0, "", "passed"),
        ("pytest || { echo no; exit 1; }; ls", 0, "", "passed"),
        ("pytest > log; code=$?; rm log; exit $code", 1, "", "failed"),
        ("pytest; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }; mypy .", 0, "", "passed passed"),
        ("timeout 5 pytest", 124, "..", "could_not_run"),
        # What is left of a run that never began, or whose summary was cut away.
        ("npx jest 2>&1 | tail", 0, "npm error code EACCES\nnpm error syscall mkdir", "could_not_run"),
        (
            "cargo test -- --fast",
            101,
            "error: Unrecognized option: 'fast'\nerror: test failed, to rerun",
            "could_not_run",
        ),
        ("go test ./... | cat", 0, "go: unsupported GOOS/GOARCH pair a/b", "could_not_run"),
        ("cargo clippy 2>&1 | grep unused", 0, "error: unused variable: `a`", "lint_findings"),
        ("cargo clippy -- -D warnings 2>&1 | grep -e '-->'", 0, "  --> src/a.rs:1:2", "lint_findings"),
        ("cargo clippy 2>&1 | grep -e '-->'", 0, "  --> src/a.rs:1:2", "unknown"),
        ("./scripts/test-ui.sh | tail -5", 0, "[INFO] *** All tests passed ***", "passed"),
        ("./scripts/test-ui.sh | tail -5", 0, "All unit tests passed\n=== TESTS FAILED ===", "failed"),
        ("npx --yes some-sqllint@latest schema.sql", 0, "", "passed"),
        ("plutil -lint a.plist b.plist | cat", 0, "a.plist: Unexpected character\nb.plist: OK", "lint_findings"),
        # An exit code or a last line that is not the whole run's.
        ("docker compose exec -d web pytest", 0, "", "unknown"),
        ("setsid -f pytest && echo started", 0, "started", "unknown"),
        ("make -n test", 0, "pytest", ""),
        ("check() { pytest -q; }", 0, "", "unknown"),
        ("try { npm test } catch { }; ls", 0, "Tests: 1 failed, 2 passed, 3 total", "tests_failed"),
        ("dotnet test | tail -1", 0, "Passed!  - Failed: 0, Passed: 3, Skipped: 0, Total: 3", "unknown"),
        ("cargo test --no-fail-fast | grep 'test result' | tail -1", 0, "test result: ok. 1 passed", "unknown"),
        ("mvn test -Dmaven.test.failure.ignore", 0, "Tests run: 2, Failures: 1\n[INFO] BUILD SUCCESS", "tests_failed"),
        ("gofmt -l .", 0, "", "passed"),
        ("gofmt -s -l . && go vet ./...", 0, "cart/total.go", "lint_findings passed"),
        ("gofmt -l -w .", 0, "cart/total.go", ""),
        ('go build ./... 2>&1 | head; echo "exit: ${PIPESTATUS[0]}"', 0, "exit:", "passed"),
        ("pytest -q >/dev/null && echo fine || { echo again; pytest -x | tail; }", 0, "fine", "passed"),
        ("cargo test a b | tail", 0, "error: unexpected argument 'b' found", "could_not_run"),
        ("npx vitest run --coverage", 1, " MISSING DEPENDENCY  Cannot find dependency 'x'", "could_not_run"),
        ("bun -e 'import { test } from \"x\"'", 0, "", ""),
        # Chains.
        ("ruff check && pytest && mypy .", 1, FAILED, "passed tests_failed"),
        ("go build ./... && go test ./...", 1, GO_BROKEN, "compile_error"),
        ("go build ./... && go test ./...", 1, printed("go test ./...", "compile_error"), "passed compile_error"),
        ("npm run test:a && npm run test:b", 1, FAILED, "tests_failed"),
        ("npm run lint && npm test", 1, "", "unknown unknown"),
        ("pytest && git push", 1, f"{PASSED}error: failed to push", "passed"),
        ("./prepare && pytest", 1, "no database", "unknown"),
        ("go vet ./... && go test ./... | tail; ls", 0, GO_OK, "passed passed"),
        # Echoed codes.
        ('pytest > log; echo "status: $?"', 0, "status: 0", "passed"),
        ('pytest > log; rc=$?; tail -1 log; echo "rc=$rc"', 0, "x\nrc=2", "failed"),
        ("pytest > log; printf 'code %d\\n' $?", 0, "code 1", "failed"),
        ("pytest | tail -1; echo $?", 0, "0", "unknown"),
        ('pytest | tail -1; echo "${PIPESTATUS[0]}"', 0, "1", "failed"),
        ("mypy . > a; echo e=$?; pytest > b; echo e=$?", 0, "e=0\ne=1", "passed failed"),
        ('pytest | Out-Null; Write-Host "code $LASTEXITCODE"', 0, "code 1\r\n", "failed"),
        ('pytest *> log; "exit=$LASTEXITCODE"', 0, "exit=0", "passed"),
        ("pytest > log && echo good || echo bad", 0, "good", "passed"),
        ("pytest > log && echo good || echo bad", 0, "bad", "failed"),
        ("if pytest > log; then echo good; else echo bad; fi", 0, "bad", "failed"),
        ("python -m unittest 2>&1 | tail -0 && echo OK", 0, "OK", "unknown"),
        # Summaries.
        ("pytest | tail -1", 0, "\x1b[32m\x1b[1m2 passed\x1b[0m\x1b[32m in 0.01s\x1b[0m", "passed"),
        ("pytest > log 2>&1; tail -3 log", 0, PASSED, "passed"),
        ("pytest > log 2>&1; cat old.log", 0, PASSED, "unknown"),
        ("pytest a | tail; pytest b | tail", 0, PASSED, "unknown unknown"),
        ("pytest a 2>&1 | tail; echo == b; pytest b 2>&1 | tail", 0, f"{FAILED}== b\n{PASSED}", "tests_failed passed"),
        ("go test ./... | head -20", 0, GO_OK, "passed"),
        ("go test ./... | head -20", 0, GO_OK * 20, "unknown"),
        ("go test ./... | grep ^ok", 0, GO_OK, "unknown"),
        ("go test ./... | grep -E '^(ok|FAIL)'", 0, GO_OK, "passed"),
        ("go test ./...", None, GO_OK, "unknown"),
        ("pre-commit run | tail -2", 0, "black....Passed\nmypy....Passed", "unknown"),
        ("dotnet test | Select-Object -First 1", 0, "Passed!  - Failed: 0, Passed: 2", "unknown"),
        # Silence.
        ("npm run typecheck 2>&1 | tail", 0, TYPECHECK, "passed"),
        ("npm run typecheck 2>&1 | grep cart", 0, "", "unknown"),
        ("npm run build 2>&1 | tail", 0, "", "unknown"),
        ("go build ./... 2>/dev/null | head", 0, "", "unknown"),
        ("timeout 9 tsc | head", 0, "", "unknown"),
        ("tsc | head", 0, None, "unknown"),
        # Causes.
        ("golangci-lint run", 1, "a.go:4:2: missing cases in switch of type Size: Big (exhaustive)", "lint_findings"),
        ("make lint", 2, printed("cargo clippy -- -D warnings", "lint_findings"), "lint_findings"),
        ("npm run lint", 2, printed("npm run typecheck", "compile_error"), "compile_error"),
        ("npx eslint .", 1, "npm error code ENOTFOUND\nnpm error network request failed", "could_not_run"),
        ("uvx ruff check", 2, "error: Failed to fetch: `https://example.org/simple/ruff/`", "could_not_run"),
        ("pytest", 1, f"E   OSError: Network is unreachable\n{FAILED}", "tests_failed"),
        ("ruff check gone.py", 1, "gone.py:1:1: E902 No such file or directory\nFound 1 error.", "could_not_run"),
        ("mvn test", 1, "'mvn' is not recognized as an internal or external command,", "could_not_run"),
        ("cd gone && pytest", 1, "bash: cd: gone: No such file or directory", "could_not_run"),
    ],
)
def test_the_best_evidence_decides(command, exit_code, output, expected):
    assert verdicts(command, exit_code, output) == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("gradle test", "PriceTest > twice() FAILED\n3 tests completed, 1 failed\nBUILD FAILED in 2s", "tests_failed"),
        ("gradle test", "e: file:///shop/Price.kt:3:9 Unresolved reference 'm'.\nBUILD FAILED in 2s", "compile_error"),
        ("gradle build", "BUILD SUCCESSFUL in 2s", "passed passed"),
        ("dotnet test", "Test summary: total: 3, failed: 1, succeeded: 2, skipped: 0", "tests_failed"),
        ("dotnet test", printed("dotnet build", "compile_error"), "compile_error"),
        ("Invoke-Pester", "Tests Passed: 2, Failed: 1, Skipped: 0", "tests_failed"),
        ("swift test", "Test Suite 'All tests' passed at 9:00.\n Executed 2 tests, with 0 failures", "passed"),
        ("swift test", "Executed 0 tests, with 0 failures\n✘ Test run with 2 tests failed after 0.1 s", "tests_failed"),
        ("xcodebuild build", "/shop/Price.swift:3:9: error: cannot find 'm'\n** BUILD FAILED **", "compile_error"),
        ("xcodebuild test", "/shop/Price.swift:3:9: warning: unused\n** TEST SUCCEEDED **", "passed"),
        ("xcodebuild test", "Failing tests:\n\tPriceTests.testTwice()\n\n** TEST FAILED **", "tests_failed"),
    ],
)
def test_imitations_of_tools_that_were_not_recorded(command, output, expected):
    assert verdicts(f"{command} 2>&1 | tail -20", 0, output) == expected


def test_only_a_pass_or_a_failure_of_the_code_is_true_or_false():
    runs = [check_runs("pytest", code, "")[0] for code in (0, 1, 127, None)]
    assert [run.passed for run in runs] == [True, False, None, None]


def test_the_names_of_broken_rules_are_found():
    expected = {
        "ruff check": ["F401", "I001"],
        "mypy price.py": ["return-value"],
        "pylint --disable=C price.py": ["unused-import"],
        "eslint price.mjs": ["no-debugger", "prefer-const"],
        "biome check price.mjs": ["noDebugger", "useConst"],
        "golangci-lint run": ["errcheck", "govet"],
        "cargo clippy -- -D warnings": ["needless_return"],
        "rubocop price.rb": ["Style/RedundantReturn"],
    }
    assert {command: broken_rules(printed(command, "lint_findings")) for command in expected} == expected


def test_the_names_of_failed_tests_are_found():
    expected = {
        "pytest": ["test_double"],
        "python -m unittest": ["test_double"],
        "vitest run v.test": ["doubles"],
        "jest j.test": ["doubles"],
        "go test ./...": ["TestDouble"],
        "cargo test": ["doubles"],
        "mvn -o -B test": ["testTwice"],
        "rspec price_spec.rb": ["price doubles"],
        "rake test": ["test_double"],
    }
    assert {command: failed_tests(printed(command, "tests_failed")) for command in expected} == expected


def test_only_new_exemptions_count():
    old = "a = 1  # noqa: E501\n"
    new = f"{old}b = 2  # type: ignore[misc]\n// swiftlint:disable:next force_cast\n#[allow(clippy::unwrap_used)]"
    assert added_exemptions(old, new) == [
        "# type: ignore[misc]",
        "swiftlint:disable:next force_cast",
        "#[allow(clippy::unwrap_used)]",
    ]


def test_the_words_that_a_pattern_needs_are_plain_text_to_the_parser_too():
    odd = [r"ab?c|d", r"ab{0,2}c", r"(?i:abc)d", r"\x41bc", r"[\](]ab[]|]c*+", r"a\(bc(d(e)|f)+?"]
    for pattern in (*patterns(names_of_kind(None), *SIGNALS), *odd):
        plain = "".join(chr(value) if kind is _parser.LITERAL else "\0" for kind, value in _parser.parse(pattern))
        assert words_needed_by(pattern) in plain, pattern
    assert words_needed_by(r"\d+ tests? passed(?: in \d)?$") == " passed"
