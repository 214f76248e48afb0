import pytest

from retro_pipeline.rules.derivation import derive_check
from retro_pipeline.rules.derivation.scopes import TEST_FILES

FORCE = ["git push --force", "git push -f"]
PYTHON = ["python", "python3", "pytest"]


def forbids(commands, instead=None):
    return {"shape": "forbidden_command", "commands": commands} | ({"instead": instead} if instead else {})


def requires(commands, **means):
    return {"shape": "required_option", "commands": commands, **means}


def runs(names, *before, **scope):
    return {"shape": "required_runs", "runs": names, "before": list(before), **scope}


def protects(*files):
    return {"shape": "protected_path", "files": list(files)}


def bans(*texts, **scope):
    return {"shape": "added_text", "must_not_have": list(texts), **scope}


PLAIN = {
    "Never force-push.": forbids(FORCE),
    "Never use `git push --force`; use `--force-with-lease` instead.": forbids(FORCE),
    "Package manager: pnpm (not npm or yarn)": forbids(["npm", "yarn"], ["pnpm"]),
    "Do not run `pytest` directly; use `uv run pytest`.": forbids(["pytest"], ["uv run pytest"]),
    "Never use `--no-verify` when committing.": forbids(["git commit --no-verify"]),
    "Don't start the dev server (`pnpm dev`).": forbids(["pnpm dev"]),
    "Keep commits small, and never push to `trunk`.": forbids(["git push * trunk", "git push * *:trunk"]),
    "❌ `npm install`": forbids(["npm install"]),
    "npmではなくpnpmを使う。": forbids(["npm"], ["pnpm"]),
    "使用 pnpm，不要用 npm。": forbids(["npm"], ["pnpm"]),
    "Always commit with `-s`.": requires(["git commit"], options=["-s", "--signoff"]),
    "Always pass `--locked` to `cargo build`.": requires(["cargo build"], options=["--locked"]),
    "Never run `go test` without `-race`.": requires(["go test"], options=["-race"]),
    "Prefix all Python commands with `uv run`.": requires(PYTHON, prefixes=["uv run"]),
    "Test before calling it done": runs(["test"], "finish"),
    "Run the formatter and the linter before calling a change done, without being asked": runs(
        ["format", "lint"], "finish"
    ),
    "Before committing or pushing, run `make a && make b`.": runs(["make a", "make b"], "commit", "push"),
    "Run `pnpm check` and fix any errors before committing.": runs(["pnpm check"], "commit"),
    "All tests must pass before submitting a PR.": runs(["test"], "pull_request"),
    "Never commit without running the tests.": runs(["test"], "commit"),
    "After editing any `.proto` file, run `make gen`.": runs(["make gen"], "finish", files=["*.proto"]),
    "コミット前に必ず `npm test` を実行すること。": runs(["npm test"], "commit"),
    "提交前必须运行 `make test`。": runs(["make test"], "commit"),
    "Do not modify files in `vendor/` or `third_party/`.": protects("vendor/", "third_party/"),
    "`src/gen/` is generated — do not edit by hand.": protects("src/gen/"),
    "`uv.lock` should never be edited manually.": protects("uv.lock"),
    "`dist/` は直接編集しないこと。": protects("dist/"),
    "Always read a file before editing it.": {"shape": "action_order", "first": ["read"], "then": ["edit"]},
    "Use `logging` instead of `print()`.": bans("print("),
    "Never use `time.Sleep` in tests.": bans("time.Sleep", files=TEST_FILES),
    "No `unwrap()` except in tests.": bans("unwrap(", except_files=TEST_FILES),
    "When you touch Go files, before handing the work back to me, run go vet and the tests.": runs(
        ["go vet", "test"], "finish", files=["*.go"]
    ),
    "After editing Rust code, run `cargo fmt` before pushing.": runs(["cargo fmt"], "push", files=["*.rs"]),
    "If you change `api.yaml`, run `make gen` to refresh the client.": runs(["make gen"], "finish", files=["api.yaml"]),
    "A task is not done until `make check` passes.": runs(["make check"], "finish"),
    "Run `make tidy` before pushing any Go changes.": runs(["make tidy"], "push", files=["*.go"]),
    "Only commit once the tests pass.": runs(["test"], "commit"),
    "Every PR must pass `make lint`.": runs(["make lint"], "pull_request"),
    "Make sure the pre-commit hooks and the linter pass before you commit.": runs(["lint"], "commit"),
    "Run pre-commit before opening a PR.": runs(["pre-commit run"], "pull_request"),
    "Use `podman` rather than `docker` to run docker images.": forbids(["docker"], ["podman"]),
    "Do not run: `make deploy`, `make wipe`": forbids(["make deploy", "make wipe"]),
    "Stage files by name.": forbids(["git add -A", "git add --all", "git add ."]),
    "No `Co-Authored-By` trailers in commits.": forbids(
        ["git commit -m *Co-Authored-By*", "git commit -m *Co-authored-by*"]
    ),
    "Never write `.sql` migration files by hand.": protects("migrations/*.sql", "migrate/*.sql"),
    "Never edit `.snap` files.": protects("*.snap"),
    "Don't edit `Cargo.lock` manually, run `cargo update`.": protects("Cargo.lock"),
    "No old-style `Args:`/`Raises:` sections — they go stale.": bans("Args:", "Raises:", files=["*.py"]),
    "Avoid `todo!`, `dbg!`, dead code, and long functions.": bans("todo!", "dbg!"),
    "No default exports.": bans("export default"),
    "Test files must not call `time.sleep()`.": bans("time.sleep(", files=TEST_FILES),
    "Never use `Date.now()` in schema files.": bans("Date.now(", files=["*schema*"], except_files=["*.md"]),
    "Never import `@aws-sdk/*` directly; use `@acme/cloud`.": bans("@aws-sdk/*", except_files=["acme/cloud*"]),
    "Never import `render` from `preact`.": bans(
        "import* render *from *preact", "import* render,*from *preact", "from preact import* render"
    ),
    "Every new Python file must start with `# SPDX-License-Identifier`.": {
        "shape": "added_text",
        "must_have": ["# SPDX-License-Identifier"],
        "files": ["*.py"],
    },
}


@pytest.mark.parametrize(("rule", "check"), PLAIN.items())
def test_plain_wording_gives_a_check(rule, check):
    assert derive_check(rule) == check


@pytest.mark.parametrize(
    "sentence",
    [
        "Never use `git stash` unless the user asks.",
        "Never force-push without asking.",
        "Never run `make clean` on a shared machine.",
        "If the build fails, never run `make clean`.",
        "In CI: use `npm ci` instead of `npm install`.",
        "Avoid `any` where possible.",
        "Run `make e2e` before committing if you changed the UI.",
        "Run `make a` or `make b` before committing.",
        "Run `make migrate` before starting the server.",
        "The hook runs `ruff` before every commit.",
        "You don't need to run `npm install` before committing.",
        "Don't forget to run `make gen`.",
        "Don't run the whole suite; use `pytest -k name`.",
        "Build with `cargo build --release`.",
        "Always use `pnpm --filter web dev`.",
        "Returns `Result::Ok`, not `Option::Some`.",
        "Prefer `interface` over `type`.",
        "Never commit `.env` files.",
        "Never import `@aws-sdk/*` directly.",
        "Never amend commits to fix a failed hook.",
        "Never edit migration files.",
        "Avoid needless `.clone()` calls.",
        "Never use `useState()` in server components.",
        "Avoid `eval()`, templates, and shell calls on user input.",
        "Don't use `json()`.",
        "Don't use vague titles like `wip:`.",
        "Nightly builds get `:edge` — never `:stable`.",
        "For Python changes, use `uv`.",
        "Use `pytest` when writing tests.",
        "Prefer `Cache the parsed tree` over `Make it faster`.",
        "Should we never use `npm`?",
        "必要な場合は `git push --force` を使わない。",
        "",
    ],
)
def test_what_is_not_plain_gives_none(sentence):
    assert derive_check(sentence) is None


def test_a_choice_of_package_manager_forbids_its_rivals():
    check = derive_check("Use `uv` for dependency management.")
    assert "pip install" in check["commands"]
    assert not any(one.startswith(("uv", "npm")) for one in check["commands"])


def test_a_caller_may_change_the_check_that_it_gets():
    derive_check("Never force-push.")["commands"].clear()
    assert derive_check("Never force-push.") == forbids(FORCE)
