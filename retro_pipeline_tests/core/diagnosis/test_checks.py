"""Which checks a command runs, with and without the project's own scripts."""

import json
import pickle

import pytest

from retro_pipeline.core.diagnosis.checks import checks_by_script, checks_in
from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS, read_project_tasks
from retro_pipeline.core.diagnosis.verdicts import check_runs

SCRIPTS = {
    "qa": "eslint . && npm run unit",
    "unit": "vitest run",
    "test": "echo 'none yet'",
    "deploy": "tsc && wrangler publish",
    "with-env": "dotenv -e .env --",
    "loop": "npm run loop",
    "lenient": "jest || true",
}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "packages/cart/package.json": json.dumps({"name": "@shop/cart", "scripts": {"qa": "tsc -b"}}),
    "packages/broken/package.json": '{"scripts": [',
    "node_modules/a/package.json": json.dumps({"scripts": {"other": "jest"}}),
    "Makefile": "PY := uv run\nRUN = $(PY) pytest\n.PHONY: all\nall: tidy quick\n\ntidy:\n\t@$(PY) ruff check\n"
    "quick: # fast\n\t$(RUN) \\\n\t  -x\n",
    "justfile": "set shell := ['sh', '-c']\nprove *args='':\n    cargo nextest run {{args}}\n",
    "mise.toml": "[tasks]\nsniff = 'go vet ./...'\n[tasks.gate]\ndepends = ['sniff', 'go:all']\n",
    "mise-tasks/go/all": "#!/bin/sh\ngo test ./...\n",
}


def kinds(command, tasks=NO_TASKS):
    return " ".join(check.kind for check in checks_in(command, tasks))


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("expected", "commands"),
    [
        (
            "test",
            "npm t; yarn workspace cart test:unit; pnpm -r run test; yarn jest; bun test; npx turbo run test; "
            "nx test cart; deno test; tsx --test a.ts; tox -e py312; python manage.py test; hatch run test; "
            "mvn -q -pl cart verify; ./gradlew :app:testDebugUnitTest; dotnet test; bin/rails test; "
            "bundle exec rake spec; swift test; xcodebuild -scheme Shop test; cargo nextest run; go -C api test; "
            "bash scripts/run-tests.sh; Invoke-Pester",
        ),
        (
            "lint",
            "pnpm biome check; npm run format:check; nx run cart:lint; uvx ruff@0.9 check; tox -e lint; "
            "cargo fmt --check; mvn spotless:check; gradle ktlintCheck; dotnet format --verify-no-changes; "
            "swiftlint; pre-commit run -a",
        ),
        (
            "build",
            "pnpm typecheck; yarn tsc -b; go test -c; cargo test --no-run; mvn package -DskipTests; make -j 4; "
            "gradle build -x test; msbuild Shop.sln; xcodebuild -scheme Shop clean build; swift build; "
            "npx vite build",
        ),
        ("build test", "mvn clean install; ./gradlew build"),
        (
            "",
            "pytest --version; pytest --collect-only; npm install jest; pnpm add -D vitest; yarn eslint --help; "
            "ruff format; cargo fmt; which pytest; grep -r pytest; test -f a; make clean-build; "
            "npm run test:watch; go run test.go; xcodebuild -list; pre-commit install; bun tools/lint/fix.ts; "
            "docker build .; mise install; pnpm biome format",
        ),
    ],
)
def test_a_command_has_its_kind(expected, commands):
    assert {command: kinds(command) for command in commands.split("; ")} == dict.fromkeys(
        commands.split("; "), expected
    )


def test_the_projects_scripts_tell_what_a_task_runs(project):
    expected = {
        "npm run qa": "lint test",
        "pnpm --filter @shop/cart qa": "build",
        "cd packages/cart && yarn qa": "build",
        "pnpm with-env vitest run": "test",
        "make": "lint test",
        "make quick": "test",
        "just prove": "test",
        "mise run gate": "lint test",
        "npm test": "",
        "npm run deploy": "",
        "npm run loop": "",
        "npm run other": "",
    }
    tasks = read_project_tasks(project)
    assert {command: kinds(command, tasks) for command in expected} == expected


def test_a_task_that_runs_several_tools_fails_in_the_one_that_says_so(project):
    tasks = read_project_tasks(project)
    assert check_runs("make", 2, "All checks passed!\n1 failed in 0.1s\nmake: *** [quick] Error 1", tasks) == [
        ("lint", "make", "passed"),
        ("test", "make", "tests_failed"),
    ]
    assert check_runs("make", 2, "Found 1 error.", tasks) == [("lint", "make", "lint_findings")]
    runs = check_runs("make tidy && tsc", 2, "a.ts(1,26): error TS1109: Expression expected.", tasks)
    assert [run.verdict for run in runs] == ["passed", "compile_error"]
    assert check_runs("npm run lenient", 0, "Tests: 1 failed, 1 total", tasks)[0].verdict == "tests_failed"


def test_the_policy_names_further_checks_by_their_first_words():
    tasks = read_project_tasks(None, {"test": ["./ci.sh unit"], "lint": ["make test"]})
    commands = ("timeout 9 tools/ci.sh unit -v", "./ci.sh deploy", "make test")
    assert [kinds(command, tasks) for command in commands] == ["test", "", "lint"]


def test_tasks_are_a_value_whose_meaning_outlasts_changes_to_other_scripts(project):
    def with_scripts(**changed):
        (project / "package.json").write_text(json.dumps({"scripts": SCRIPTS | changed}))
        return read_project_tasks(project)

    tasks = with_scripts()
    assert len({tasks, with_scripts(), pickle.loads(pickle.dumps(tasks))}) == 1
    assert checks_by_script(with_scripts(dev="vite", unit="vitest run --silent")) == checks_by_script(tasks)
    assert checks_by_script(with_scripts(unit="tsc")) != checks_by_script(tasks)
