from types import SimpleNamespace

import pytest

from retro_pipeline.core.limits import LONGEST_INSTRUCTION_LINE, Refused
from retro_pipeline.embedding.word_overlap import WordOverlapEmbedder
from retro_pipeline.language.opposites import are_opposed
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.rules.written_rules import WrittenRules


def read(text):
    return [(one.line, one.text) for one in parse_instructions(text, "CLAUDE.md")]


def checks(text, name="CLAUDE.md"):
    return {one.text: one.check for one in parse_instructions(text, name) if one.check}


def test_code_comments_front_matter_and_headings_are_no_statements():
    text = (
        "---\ntitle: Never this\n---\nA setext heading\n===\n\n    Never use tabs.\n\n```\nNever use spaces.\n```\n"
        "<!--\nNever hide.\n-->\n<rules>\n> Quote the\n> `<!-- mark -->` too.\n</rules>\n"
    )
    assert read(text) == [(16, "Quote the `<!-- mark -->` too.")]


def test_lists_and_tables():
    text = "- [x] An outer item\n  - An inner item\n\nA paragraph\n・日本語の項目です\n\n"
    text += "Tool | Purpose\n--|--\nruff | linting\n"
    found = [(one.line, one.text, one.is_scoped) for one in parse_instructions(text, "CLAUDE.md")]
    assert found == [
        (1, "An outer item", False),
        (2, "An inner item", True),
        (4, "A paragraph", False),
        (5, "日本語の項目です", False),
        (7, "Tool — Purpose", True),
        (9, "ruff — linting", True),
    ]


def test_a_line_past_the_limit_is_refused():
    with pytest.raises(Refused, match="line 2"):
        read("a\n" + "b" * (LONGEST_INSTRUCTION_LINE + 1))


def test_a_heading_and_its_commands_are_one_rule():
    text = (
        "## Before each push\nThe build breaks otherwise:\n```sh\njust fmt  # tidy\n# only for the docs\njust site\n"
        "just test\n\njust lint\n```\nIn short, run `just fmt && just lint` before pushing.\n"
    )
    (rule,) = (one for one in parse_instructions(text, "CLAUDE.md") if one.check)
    assert (rule.line, rule.text, rule.is_rule) == (1, "Before each push: run `just fmt` and `just lint`", True)
    assert rule.check == {"shape": "required_runs", "runs": ["just fmt", "just lint"], "before": ["push"]}


def test_a_lead_in_takes_the_commands_of_its_list():
    found = checks("Before committing:\n- `cargo fmt` — tidies\n- All tests pass (`cargo test`)\n- Update the notes\n")
    assert {text: one["runs"] for text, one in found.items()} == {"Before committing:": ["cargo fmt", "cargo test"]}


@pytest.mark.parametrize(
    "text",
    [
        "## Commands\n```sh\nmake test  # before committing\n```",
        "## When the schema changes\n- Run `make gen` before committing.",
        "In the `api` package:\n- Never use `os.Exit()`.",
        "- On Windows\n  - Never run `make`.",
        "Never use `git stash`. The one exception is a rebase.",
        "Never use `git stash`.\n\n**Exception:** before a rebase.",
        "Area | Read before editing\n--|--\nUI | the style guide",
        "No `console.log`. Keep it only when debugging.",
        "## Before committing\n```\nmake a\n```\nYou only need this for the server.",
        "## Common mistakes\n- Use npm instead of pnpm",
        "## Before committing\nA hook runs these:\n```\nruff check\n```",
    ],
)
def test_surroundings_that_void_a_check(text):
    assert checks(text) == {}


def test_an_exception_that_names_calls_becomes_part_of_the_check():
    (check,) = checks("Call `t.Parallel()` in every test.\n\nException: tests that use `t.Setenv()`.").values()
    assert (check["must_have"], check["unless"]) == (["t.Parallel("], ["t.Setenv("])


@pytest.mark.parametrize(
    ("text", "name", "files"),
    [
        ("The `gen/` folder is generated. Do not edit it.", "CLAUDE.md", ["gen/"]),
        ("Do not edit these files:\n- `a.lock`\n- `b/c.ts` - generated", "CLAUDE.md", ["a.lock", "b/c.ts"]),
        ("## Never\n- Edit `dist/`", "CLAUDE.md", ["dist/"]),
        ("## When editing Go files\n- Run `make gen` before committing.", "CLAUDE.md", ["*.go"]),
        ("No `Returns:` sections. Describe the result only when it surprises.", "CLAUDE.md", ["*.py"]),
        ("## Python\n- No `print()`.", "CLAUDE.md", ["*.py"]),
        ('---\npaths:\n  - "ui/*.{ts,tsx}"\n---\nNo `console.log`.', ".claude/rules/ui.md", ["ui/*.ts", "ui/*.tsx"]),
        ("No `console.log`.", "web/AGENTS.md", ["/web/"]),
    ],
)
def test_surroundings_that_name_the_files(text, name, files):
    assert [one["files"] for one in checks(text, name).values()] == [files]


@pytest.mark.parametrize(
    ("claudes", "others", "count"),
    [
        ("Never put logs in `CLAUDE.md`; see `AGENTS.md`.", "Never put logs in `AGENTS.md`; see `AGENTS.md`.", 0),
        ("Use Claude to review changes", "Use Codex to review changes", 0),
        ("Never commit big logs to main; link main docs.", "Never commit big logs to trunk; link main docs.", 0),
        ("Always squash commits before merging.", "Never squash commits before merging.", 1),
    ],
)
def test_rules_that_are_nearly_twins_do_not_contradict(claudes, others, count):
    model = SimpleNamespace(embed=WordOverlapEmbedder().embed, understands=lambda _: False, are_opposed=are_opposed)
    rules = [*parse_instructions(claudes, "CLAUDE.md"), *parse_instructions(others, "AGENTS.md")]
    assert len([*WrittenRules(rules, model).contradictions()]) == count
