"""Dead references: which names count, what was meant, what they cost, and the proposal that mends the line."""

import json

import pytest

from retro_pipeline.core.diagnosis.project_tasks import read_project_tasks
from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import open_run
from retro_pipeline.proposals.approval import decisions
from retro_pipeline.records.rules import DeadReference, Wording, WrittenRule
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.rules.references.citations import citations_of
from retro_pipeline.rules.references.detection import Detector
from retro_pipeline.rules.references.failed_searches import FailedSearch
from retro_pipeline.rules.references.project_files import ProjectFiles
from retro_pipeline_tests.helpers.git import git
from retro_pipeline_tests.helpers.project import Project, hour, up_to

LINT = "- Read `.lint.yml` before you write code."


def commit(root, number):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message", "Change", at=hour(number))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    names = (
        ".lint.yaml src/shop/cart.py src/shop/tax_rates.py src/shop/old/basket.py src/shop/refunds.py src/web/ui.ts "
        "src/shop/pay/card.py docs/guide.md docs/sparse.md .claude/commands/ship.md .claude/skills/review/SKILL.md"
    )
    for name in names.split():
        project.put(name, f"This is {name}.\n")
    project.put(".gitignore", "*.local.json\nsrc/gen/\n/shop\n")
    project.put("package.json", json.dumps({"scripts": {"test:unit": "vitest", "typecheck": "tsc"}}))
    project.put("Makefile", "lint:\n\truff check\n")
    project.put("justfile", "import 'more.just'\nlint:\n  ruff check\n")
    git(project.root, "init", "--quiet")
    commit(project.root, -9)
    git(project.root, "mv", "src/shop/old", "src/shop/orders")
    git(project.root, "mv", ".claude/commands/ship.md", ".claude/commands/release.md")
    git(project.root, "rm", "--quiet", "src/shop/refunds.py")
    commit(project.root, -8)
    (project.root / "docs/sparse.md").unlink()
    return project


def dead_in(project, text, searches=(), since=None, path="CLAUDE.md"):
    project.put(path, text)
    same = {"is_rule": True, "origin": "project", "instruction_id": None, "applies_to": [], "until": None}
    rules = [
        WrittenRule(
            rule_id=one.instruction_id,
            text=one.text,
            since=since,
            wordings=[Wording(since, one.text, None, [])],
            path=one.path,
            line=one.line,
            **same,
        )
        for one in parse_instructions(text, path)
    ]
    detector = Detector(ProjectFiles(project.root), read_project_tasks(project.root), searches)
    return list(detector.dead_among(list(citations_of(project.root, rules))))


def search(number, sought, signature="guessed_path"):
    return FailedSearch(f"f{number}", f"s{number}", hour(number), signature, sought)


@pytest.mark.parametrize(
    ("text", "name", "likely_name", "is_certain"),
    [
        (LINT, ".lint.yml", ".lint.yaml", True),
        ("Orders are in `src/shop/old/`.", "src/shop/old/", "src/shop/orders/", True),
        ("Rates are in `src/shop/tax-rates.py:12`.", "src/shop/tax-rates.py", "src/shop/tax_rates.py", True),
        ("Cards are in src/shop/card.py.", "src/shop/card.py", "src/shop/pay/card.py", False),
        ("Read [the guide](docs/guides.md#start).", "docs/guides.md", "docs/guide.md", False),
        ("## Code (`src/`)\n\n- `shop/carts.py`: the cart", "shop/carts.py", "shop/cart.py", False),
        ("Refunds are in `refunds.py`.", "refunds.py", None, False),
        ("Never commit without reading `docs/rules.md`.", "docs/rules.md", None, False),
        ("Run `pnpm run type-check` first.", "type-check", "typecheck", True),
        ("Run `make format` first.", "format", None, False),
        ("Run `./docs/check.sh --all` first.", "./docs/check.sh", None, False),
        ("Finish with `/ship`.", "/ship", "/release", True),
    ],
)
def test_a_dead_name_is_found_with_what_was_meant(shop, text, name, likely_name, is_certain):
    assert [(one.name, one.likely_name, one.is_certain) for one in dead_in(shop, text)] == [
        (name, likely_name, is_certain)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "See `cart.py`, `shop/pay/`, `src/web/ui` and `docs/sparse.md`.",
        "Tests are in `src/<package>/test_*.py`, `src/shop/foo.py` and `docs/YYYY-MM.md`.",
        "Keep modules small, e.g. `src/shop/stock.py`.",
        "## Examples\n\n- `src/shop/stock.py` has the stock.",
        "See https://example.com/docs/setup.md, `@shop/web`, `next/image`, `Node.js` and `os.path`.",
        "Work on the `docs/rewrite` branch, from `origin/main`.",
        "Settings are in `src/app.local.json`, and types in `src/gen/types.ts`.",
        "The tool writes `docs/report.md`.",
        "Designs go in `docs/designs/`.",
        "Keys are in `~/.shop/keys.json`, `/etc/shop/keys.json` and `../infra/keys.json`.",
        "The schema is `docs/schema.md` in the other repository.",
        "Never use `src/shop/refunds.py`.",
        "`src/shop/refunds.py` was removed.",
        "Use `/compact`, `/go:lint`, the `deploy` skill, the `review` skill and `/release`.",
        "Run `pnpm vitest`, `pnpm test:unit`, `just format` and `shellcheck -x`.",
    ],
)
def test_a_name_that_need_not_exist_is_not_dead(shop, text):
    assert dead_in(shop, text) == []


def test_a_templates_instructions_speak_of_another_project(shop):
    assert dead_in(shop, LINT, path="tools/app-template/AGENTS.md") == []
    assert len(dead_in(shop, LINT, path="tools/AGENTS.md")) == 1


def test_only_failures_for_that_very_name_since_it_was_written_count(shop):
    sought = [".lint.yml", "/home/a/shop/.lint.yml", "cat: .lint.yml: No such file", "my.lint.yml", ".lint.yml.bak"]
    [dead] = dead_in(shop, f"# Style\n\n{LINT}", [search(*one) for one in enumerate(sought)], since=hour(1))
    assert (dead.failure_ids, dead.session_count, dead.line) == (["f1", "f2"], 2, 3)


def test_a_folder_is_likely_where_the_files_that_were_sought_in_it_are(shop):
    [dead] = dead_in(shop, "## Code (`src/`)\n\n- `shop/logic`: the logic", [search(1, "src/shop/logic/cart.py")])
    assert (dead.likely_name, dead.failure_ids) == ("shop", ["f1"])


def test_a_program_is_dead_only_when_several_sessions_lacked_it(shop):
    failed = [search(number, "", "command_not_found|shellcheck") for number in (1, 2)]
    assert dead_in(shop, "Run `shellcheck -x` first.", failed[:1]) == []
    assert [one.kind for one in dead_in(shop, "Run `shellcheck -x` first.", failed)] == ["command"]


def test_the_step_notices_a_file_that_comes_or_goes_and_a_mended_line(project):
    def dead_names():
        project.run(up_to("dead_references"))
        with project.store() as store:
            return store.values(DeadReference, "name")

    project.put("src/shop/cart.py", "")
    project.put("CLAUDE.md", "## Code (`src/`)\n\n- The rates are in `shop/rates.py`.\n")
    assert dead_names() == dead_names() == ["shop/rates.py"]
    assert project.work_done["dead_references"] == 0
    rates = project.put("src/shop/rates.py", "")
    assert dead_names() == []
    rates.unlink()
    assert dead_names() == ["shop/rates.py"]
    project.put("CLAUDE.md", "## Code (`src/`)\n\n- The rates are in `shop/cart.py`.\n")
    assert dead_names() == []


def test_the_line_is_mended_and_restored_and_the_agent_is_never_blamed(project):
    def decide(action):
        with open_run(project.workspace) as run:
            action(run, decisions.proposal_named(run.store, proposal["id"]))

    def live_titles():
        return [one["title"] for state in ("open", "held") for one in project.proposals(state)]

    before = f"\ufeff{LINT}\r\n- Keep `my.lint.yml.bak` as it is.\r\n".encode()
    project.put(".lint.yaml", "")
    file = project.put("CLAUDE.md", before.decode())
    git(project.root, "init", "--quiet")
    commit(project.root, -1)
    for number in range(5):
        failed = project.transcript(number).call("Read", f"{project.root}/.lint.yml", "File does not exist.", True)
        project.save(failed.call("Read", f"{project.root}/.lint.yaml"))
    project.run(up_to("proposals"))
    [proposal] = project.proposals()
    assert live_titles() == ["Mend CLAUDE.md: `.lint.yml` does not exist, and should be `.lint.yaml`"]
    assert "5 sessions failed looking for it, which cost about 5 tool calls." in proposal["problem"]

    file.write_bytes(before.replace(b"before", b"after"))
    with pytest.raises(RetroError, match="has been edited since"):
        decide(decisions.approve)
    file.write_bytes(before)
    decide(decisions.approve)
    assert file.read_bytes() == before.replace(b"`.lint.yml`", b"`.lint.yaml`")
    project.run(up_to("proposals"))
    assert live_titles() == []
    decide(decisions.undo)
    assert file.read_bytes() == before


def test_a_guess_without_failures_is_held_and_no_likely_name_is_no_proposal(project):
    project.put("docs/guide.md", "")
    project.put("CLAUDE.md", "- Read `docs/guides.md` first.\n- The prices are in `docs/prices.md`.\n")
    project.run(up_to("proposals"))
    assert [(one["state"], one["proposed_change"]) for one in project.rows("proposals")] == [
        ("held", "Replace `docs/guides.md` with `docs/guide.md` at CLAUDE.md:1.")
    ]
