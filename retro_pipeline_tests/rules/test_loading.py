"""Which instruction files each agent loads, on disk and in a commit."""

from contextlib import closing

import pytest

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.metrics.kept_code.git_objects import GitObjects
from retro_pipeline.rules.file_trees import CommitTree, is_candidate
from retro_pipeline.rules.imports import imports_of, paths_of
from retro_pipeline.rules.loading import is_given_at_start, loaded_files, project_files
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.rules.statements import parsed, statements_of
from retro_pipeline_tests.helpers.git import commit_all, git

CLAUDE, CODEX, BOTH = ("claude-code",), ("codex",), ("claude-code", "codex")


def put_all(project, *names):
    for name in names:
        project.put(name, f"Keep {name} short.\n")


def readers(project):
    """The agents and paths of each file, which must be the same without git, with it, and in a commit."""
    without_git = loaded_files(project.workspace)
    commit_all(project.root)
    tree, *names = (git(project.root, *one).split() for one in (["rev-parse", "HEAD^{tree}"], ["ls-files"]))
    with closing(GitObjects(project.workspace.checkout)) as objects:
        committed = project_files(CommitTree(objects, tree[0], "", [*filter(is_candidate, names[0])]))
    assert without_git == loaded_files(project.workspace) == committed
    return {one.path: (*one.agents, *one.applies_to) for one in committed}


@pytest.mark.parametrize(
    "expected",
    [
        {"AGENTS.md": BOTH},
        {"AGENTS.md": CODEX, "CLAUDE.md": CLAUDE, "CLAUDE.local.md": CLAUDE},
        {"AGENTS.md": CODEX, ".claude/CLAUDE.md": CLAUDE, ".claude/rules/deep/style.md": CLAUDE},
        {"AGENTS.md": CLAUDE, "AGENTS.override.md": CODEX},
        {"AGENTS.md": (), "AGENTS.override.md": CODEX, "CLAUDE.md": CLAUDE},
        {
            "api/AGENTS.md": (*BOTH, "api/**"),
            "web/CLAUDE.md": (*CLAUDE, "web/**"),
            "web/a/AGENTS.md": (*CODEX, "web/a/**"),
        },
    ],
)
def test_each_agent_has_its_own_files(project, expected):
    put_all(project, *expected, "README.md", "vendor/lib/AGENTS.md")
    assert readers(project) == expected


@pytest.mark.parametrize(("way", "name"), [("link", "AGENTS.md"), ("copy", "CLAUDE.md")])
def test_a_link_or_a_copy_counts_once(project, way, name):
    text = project.put("AGENTS.md", "Use pnpm.\n").read_text()
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md") if way == "link" else project.put("CLAUDE.md", text)
    assert readers(project) == {name: BOTH}


def test_a_linked_folder_of_rules(project):
    put_all(project, "docs/rules/style.md", ".claude/CLAUDE.md")
    (project.root / ".claude/rules").symlink_to("../docs/rules")
    assert readers(project) == {".claude/CLAUDE.md": CLAUDE, "docs/rules/style.md": CLAUDE}


def test_imports_are_followed_five_deep_and_only_by_claude_code(project):
    project.put("CLAUDE.md", "@AGENTS.md\n\nSee @docs/1.md, and @missing.md.\n")
    project.put("AGENTS.md", "@CLAUDE.md\n")
    for number in range(1, 8):
        project.put(f"docs/{number}.md", f"@./{number + 1}.md\n")
    imported = {f"docs/{number}.md": CLAUDE for number in range(1, 6)}
    assert readers(project) == {"CLAUDE.md": CLAUDE, "AGENTS.md": BOTH, **imported}


def test_what_is_no_import():
    text = "`@a.md` me@b.md @package.json\n\n```\n@c.md\n```\n\n    @d.md\n\n<!-- @e.md -->\n\n- **@f.md** @my\\ g.md."
    assert imports_of(text) == ("f.md", "my g.md")


def test_a_projects_file_leads_to_none_outside_it(project, tmp_path):
    (private := tmp_path / "private.md").write_text("Keep this to yourself.\n")
    project.put("CLAUDE.md", f"@../private.md @{private} @~/private.md @link.md @up/private.md @loop.md\n")
    for name, target in {"link.md": private, "AGENTS.md": "../private.md", "up": "..", "loop.md": "loop.md"}.items():
        (project.root / name).symlink_to(target)
    assert readers(project) == {"CLAUDE.md": CLAUDE}


@pytest.mark.parametrize(
    ("stated", "patterns"),
    [
        ('\n  - "src/**/*.{ts,tsx}"\n  - lib/**\nother: 1', ("src/**/*.{ts,tsx}", "lib/**")),
        (" src/**, lib/**", ("src/**", "lib/**")),
        (" **/*.py", ("**/*.py",)),
        ("\n- **/*.py\n- '*.pyi'", ("**/*.py", "*.pyi")),
        (' ["**"]', ()),
        ("", ()),
    ],
)
def test_the_paths_of_a_rule_file(stated, patterns):
    assert paths_of(f"---\npaths:{stated}\n---\nUse tabs.\n") == patterns


def test_a_file_saved_with_a_byte_order_mark_and_crlf(project):
    project.put(".claude/rules/go.md", "\ufeff---\r\npaths:\r\n  - cmd/**\r\n---\r\n@../../go.md\r\n")
    put_all(project, "go.md")
    assert readers(project) == dict.fromkeys((".claude/rules/go.md", "go.md"), (*CLAUDE, "cmd/**"))


def test_ignored_folders_are_skipped_but_ignored_files_at_the_top_are_not(project):
    put_all(project, "CLAUDE.local.md", ".claude/rules/mine.md", "build/CLAUDE.md", "new/CLAUDE.md")
    project.put(".gitignore", "build/\n.claude/\nCLAUDE.local.md\n")
    git(project.root, "init", "--quiet")
    found = {one.path: is_given_at_start(one) for one in loaded_files(project.workspace)}
    assert found == {"CLAUDE.local.md": True, ".claude/rules/mine.md": True, "new/CLAUDE.md": False}


def test_the_users_own_files_are_never_among_those_that_proposals_edit(project, tmp_path):
    project.put("../claude-home/CLAUDE.md", "@../notes.md\n")
    put_all(project, "../notes.md", "../claude-home/rules/style.md", "../codex-home/AGENTS.md")
    files = loaded_files(project.workspace)
    assert {one.path.removeprefix(f"{tmp_path}/"): one.agents for one in files} == {
        **dict.fromkeys(("claude-home/CLAUDE.md", "notes.md", "claude-home/rules/style.md"), CLAUDE),
        "codex-home/AGENTS.md": CODEX,
    }
    assert not any(map(is_given_at_start, files + loaded_files(Workspace(tmp_path / "claude-home"))))
    assert loaded_files(Workspace(project.root, all_projects=True)) == []


def test_a_file_read_by_sections_has_the_statements_of_the_whole(project):
    text = (
        "---\nname: x\n---\nKeep it simple.\n# Rules\n## Never\n- Push to main\n```sh\n# a comment\nrm the files\n```\n"
        "<!--\n# Old\nUse yarn always.\n-->\n## Tools\n### Node\n- Use pnpm. Run `make` first.\n# Last\nWrite tests.\n"
    )
    project.put("CLAUDE.md", text)
    known = {}
    found = statements_of([parsed(one, known) for one in loaded_files(project.workspace)], known)
    assert len(known) > 3
    assert [(one.text, one.line, one.check) for one in found] == [
        (one.text, one.line, one.check) for one in parse_instructions(text, "CLAUDE.md")
    ]
