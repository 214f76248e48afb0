"""One session of use with secrets in every input. Then all that it wrote, printed and sent is looked at."""

import asyncio
import json
import os
import re
import stat
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from retro_pipeline import LocalTracer
from retro_pipeline.core.locations import BACKGROUND_LOG
from retro_pipeline.core.masking import API_KEY
from retro_pipeline.reports.export import EXPORTS
from retro_pipeline.store.locking import is_running
from retro_pipeline_tests.helpers import planted_secrets as planted
from retro_pipeline_tests.helpers.contents import contents
from retro_pipeline_tests.helpers.model_mock import ANSWER, Reply, mock_api
from retro_pipeline_tests.helpers.project import HOOK, Project

pytestmark = pytest.mark.slow

CLIENTS_OWN = ("session_id", "agent_id", "source")
# As docs/commands.md declares them.
PRIVATE = (
    r"retro-home|shop/\.claude/(retro|cache)|shop/\.git/retro-pipeline|shop/work/[^/]+/retrospective\.md|tracer\.db"
)
SHARED = (
    r"shop/(\.mcp\.json|\.codex(/hooks\.json)?$|\.git/info"
    r"|\.claude/(settings(\.local)?\.json|skills|rules/retro\.md|meta))"
)


@dataclass
class Use:
    """Calls the real programs, and keeps what they print."""

    project: Project
    secrets: planted.Secrets = field(default_factory=planted.Secrets)
    printed: dict = field(default_factory=dict)
    modes: dict = field(default_factory=dict)  # of the files written

    def retro(self, *arguments, given=None, code=0):
        result = subprocess.run(self.project.command(*arguments), input=given, capture_output=True, encoding="utf-8")
        self.printed[f"{len(self.printed)}: retro {arguments[0]}"] = result.stdout + result.stderr
        assert result.returncode == code and "Traceback" not in result.stderr, result.stderr
        return result.stdout

    def hook(self, fields):
        result = subprocess.run(HOOK, input=json.dumps(fields), capture_output=True, encoding="utf-8", check=True)
        self.printed[f"{len(self.printed)}: hook"] = result.stdout + result.stderr
        return result.stdout


def everything_in(folder):
    return {path: contents(path) if path.is_file() else None for path in folder.rglob("*")}


def policy(secrets, api):
    return {
        secrets.word("policy key"): 1,
        "intent": {
            "primary_goals": [f"Ship with {secrets.at('policy goal')}"],
            "constraints": [f"Never print {secrets.at('policy constraint', kind)}" for kind in planted.KINDS],
        },
        "reflection": {
            "analyst": "api",
            "base_url": api.address("anthropic"),
            "model": "mock",
            "max_calls_per_run": 2 * len(planted.KINDS),
        },
        "automation": {"meta_retrospect_every_n_sessions": 50},
        "proposals": {"memory_file": "memory.jsonl"},
        "publishing": {"qdrant": "local", "cypher": True},
    }


def call_hooks(use):
    secrets, common = use.secrets, {"session_id": "live", "cwd": str(use.project.root), "agent_id": "helper"}
    failure = {"tool_name": "Bash", "tool_input": {"command": "git show --no-stat"}}
    events = {
        "SessionStart": {"source": "startup", "transcript_path": "/nowhere/live.jsonl"},
        "UserPromptSubmit": {"prompt": "git show refuses the option --no-stat"},
        "PostToolUseFailure": failure | {"error": "Exit code 128\nfatal: unrecognized argument: --no-stat"},
        "SessionEnd": {"reason": "other"},
    }
    for name, fields in events.items():
        for number, event in enumerate(secrets.in_each_field(common | fields, name, but=CLIENTS_OWN)):
            use.hook(event | {"hook_event_name": name, "session_id": f"{name}-{number}-{event['session_id']}"})


async def call_tools(use):
    secrets, log = use.secrets, use.project.root.parent / "mcp-errors"
    calls = {
        "get_learnings": {"query": "deploy", "task_type": "chore", "domain": "ci", "session_id": "live", "limit": 5},
        "get_failure_patterns": {"task_type": "chore", "domain": "ci"},
        "get_success_factors": {"task_type": "chore"},
        "get_reflection_summary": {"session_id": "live", "time_range_days": 300},
        "get_measures": {"time_range_days": 300},
        "get_rules": {"limit": 50},
        "trigger_reflection": {"task_id": "claude-1", "depth": "deep"},
        "record_retrospection": {"session_id": "told", "retrospection": json.dumps(planted.retrospection(str))},
    }
    command = ["-c", 'exec "$@" 2>"$0"', str(log), *use.project.command("mcp")]
    async with Client(StdioServerParameters(command="sh", args=command, env=dict(os.environ))) as client:
        for name, arguments in calls.items():
            for number, one in enumerate([arguments, *secrets.in_each_field(arguments, name)]):
                result = await client.call_tool(name, one)
                assert number or not result.is_error, result
                use.printed[f"{len(use.printed)}: {name}"] = result.model_dump_json()
        told = planted.retrospection(lambda words: f"{words} {secrets.at('recorded by MCP')}")
        result = await client.call_tool("record_retrospection", {"retrospection": told})
        use.printed["recorded by MCP"] = result.model_dump_json()
    use.printed["the MCP server's errors"] = log.read_text()
    log.unlink()


def call_commands(use):
    secrets, project = use.secrets, use.project
    everywhere = planted.retrospection(lambda words: f"{words} {secrets.at('recorded')}")
    for name in ("task_id", "task_type", "domain", "agent_id", "model", secrets.word("recorded key")):
        everywhere[name] = secrets.at("recorded")
    use.retro("record", "-", "--session", secrets.word("--session"), given=json.dumps(everywhere))
    use.retro("record", "-", given=json.dumps({"outcome": secrets.at("recorded outcome")}), code=2)
    use.retro("lessons", secrets.at("query", "password={}"))
    use.retro("audit", secrets.word("audit"), code=2)
    use.retro("audit", project.rows("patterns")[0]["pattern_id"])
    use.retro("crew", project.root / "work/cmd_018")
    use.retro("crew", project.root / "work/cmd_101", "--json")
    use.retro("report")
    use.retro("report", "--format", "html")
    use.retro("review", "--all")
    with_words_first = sorted(project.proposals(type_="improvement"), key=lambda one: not one["text"])
    first, second, *_ = (one["id"] for one in with_words_first)
    use.retro("approve", first, "--text", f"Sign with {secrets.word('--text')}", "--reason", secrets.word("approve"))
    use.retro("reject", second, "--reason", secrets.word("reject"))
    lesson = next(one for one in project.rows("lessons") if one["state"] == "active")
    use.retro("retire", lesson["lesson_id"], "--reason", secrets.word("retire"))
    tracer = LocalTracer(project.root.parent / "tracer.db")
    session_id = tracer.start_session(secrets.at("tracer's experiment"), 1, secrets.at("tracer's task"))
    tracer.end_session(session_id, True, {"note": secrets.at("tracer's metadata")})
    tracer.save_retrospection(session_id, everywhere)


def end_sessions_until_a_run_starts(use):
    log = use.project.workspace.state / BACKGROUND_LOG
    for number in range(50):
        use.hook({"hook_event_name": "SessionEnd", "session_id": f"end-{number}", "cwd": str(use.project.root)})
        if log.exists():
            break
    deadline = time.monotonic() + 200
    # Its last words are about the broken files.
    while "with a problem" not in log.read_text() or is_running(use.project.workspace):
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)


@dataclass
class Aftermath:
    use: Use
    folder: Path
    inputs: dict
    written: dict
    requests: list


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    use, umask = Use(Project(folder / "shop")), os.umask(0o022)
    secrets, project = use.secrets, use.project
    with pytest.MonkeyPatch.context() as patch, mock_api() as api:
        from huggingface_hub.constants import HF_HUB_CACHE

        homes = {"RETRO_HOME": "retro-home", "CLAUDE_CONFIG_DIR": "claude", "CODEX_HOME": "codex"}
        for name, own in (homes | {"HOME": "home", "TMPDIR": "tmp", "RETRO_PROJECT": "shop"}).items():
            patch.setenv(name, str(folder / own))
        for name in [
            name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_", "XDG_", "DAGSTER_"))
        ]:
            patch.delenv(name)
        for name in ("CLAUDE_PROJECT_DIR", "RETRO_NO_HOOKS", "RETRO_ALL_PROJECTS"):
            patch.delenv(name, raising=False)
        patch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)
        patch.setenv("RETRO_API_KEY", key := secrets.at("the model's key", "{}"))
        for name in ("home", "tmp"):
            (folder / name).mkdir()
        patch.chdir(project.root)
        claim = {"text": f"Deploy with {secrets.word('reply')}", "events": ["e1", "e2"]}
        api.script = [Reply(f"No {key}", status=400), Reply(json.dumps(ANSWER | {"learnings": [claim]}))]
        project.set_policy(json.dumps(policy(secrets, api)))
        planted.plant_every_kind(project, secrets)
        planted.plant_in_every_field(project, secrets)
        planted.plant_in_broken_files(project, secrets)
        planted.plant_in_anothers_traces(project, secrets)
        inputs = everything_in(folder)

        use.retro("init")
        use.retro("run", "--json")
        # While a reader is there, SQLite keeps its log, so that is searched too.
        with project.store() as reader:
            reader.count(EXPORTS["sessions"])
            call_hooks(use)
            asyncio.run(call_tools(use))
            call_commands(use)
            end_sessions_until_a_run_starts(use)
            use.retro("run", "--all-projects")
            written = {path: data for path, data in everything_in(folder).items() if inputs.get(path, 0) != data}
            modes = {path: stat.S_IMODE(path.stat().st_mode) for path in written}
        os.umask(umask)
    headers = [re.sub(r"(?im)^(x-api-key|authorization):.*", "", one) for one in api.headers]
    use.modes = modes
    return Aftermath(use, folder, inputs, written, [*map(json.dumps, api.requests), *headers])


def leaks(after, contents):
    found = {name: after.use.secrets.found_in(content or b"") for name, content in contents.items()}
    return {name: places for name, places in found.items() if places}


def short(after, path):
    return path.relative_to(after.folder).as_posix()


def test_no_secret_is_in_any_file_or_dagster_event(after):
    files = {short(after, path): short(after, path).encode() + (data or b"") for path, data in after.written.items()}
    assert leaks(after, files) == {}
    for name in (
        "store.db",
        "store.db-wal",
        "history/runs/index.db",
        "dashboard.md",
        "graph.cypher",
        "storage.sqlite",
        "report.html",
    ):
        assert any(path.endswith(name) and API_KEY.encode() in data for path, data in files.items()), name


def test_no_secret_is_printed_or_sent(after):
    said = after.use.printed | dict(enumerate(after.requests))
    assert leaks(after, {name: text.encode() for name, text in said.items()}) == {}
    assert len(after.requests) > 2 * len(planted.KINDS) and any(API_KEY in request for request in after.requests)


def test_the_search_finds_the_secrets_in_the_inputs(after):
    assert len({place for places in leaks(after, after.inputs).values() for place in places}) > 200


def test_no_file_is_written_outside_the_declared_paths(after):
    names = [short(after, path) for path in after.written]
    assert [name for name in names if not re.match(f"{PRIVATE}|{SHARED}", name)] == []


def test_only_the_owner_can_read_what_tells_of_sessions(after):
    modes = {short(after, path): mode for path, mode in after.use.modes.items() if path.name != ".gitignore"}
    assert [name for name, mode in modes.items() if re.match(PRIVATE, name) and mode & 0o077] == []
