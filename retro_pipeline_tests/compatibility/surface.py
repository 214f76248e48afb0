"""Takes the public surface, section by section, and tells what a release's has lost.

A section is a list of names, or maps each name to its signature or to null. The function that takes it gets a scratch
project, the release, and that release's section, which is None while it is first taken.
"""

import asyncio
import json
import os
import re
import tomllib
from importlib import import_module
from pathlib import Path

import retro_pipeline
from retro_pipeline_tests.compatibility.commands import DOCS, documented_tables, outputs, path_with_our_programs
from retro_pipeline_tests.compatibility.python_api import python_names

_DOCUMENTED_PATHS = (
    ".claude/cache/.gitignore",
    ".claude/cache/meta-retrospections/*.json",
    ".claude/cache/retrospections/*.json",
    ".claude/meta/human-policy.yaml",
    ".claude/retro/.gitignore",
    ".claude/retro/charts/*",
    ".claude/retro/dagster",
    ".claude/retro/dashboard.md",
    ".claude/retro/graph.cypher",
    ".claude/retro/index.db",
    ".claude/retro/installed.json",
    ".claude/retro/reflections/*",
    ".claude/retro/report.html",
    ".claude/retro/reports/*.md",
    ".claude/retro/settings.json",
    ".claude/retro/spool/*.jsonl",
    ".claude/retro/store.db",
    ".claude/rules/retro.md",
    ".claude/settings.local.json",
    ".claude/skills/meta-retrospect/SKILL.md",
    ".claude/skills/retrospect/SKILL.md",
    ".mcp.json",
)


def breaks(old, new):
    """What would stop a program that was written against `old`."""
    found = [f"{name} is gone" for name in old if name not in new]
    for name, signature in old.items() if isinstance(old, dict) else ():
        if signature and name in new:
            found += [f"{name} {fault}" for fault in _faults(signature, new[name])]
    return found


def _faults(old, new):
    if not new:
        yield "can no longer be called"
        return
    if new["positional"][: len(old["positional"])] != old["positional"]:
        yield f"took {old['positional']} by position, and now takes {new['positional']}"
    yield from (f"no longer takes {name}" for name in old["named"] if name not in new["named"])
    yield from (f"now requires {name}" for name in new["required"] if name not in old["required"])
    if old.get("is_async") != new.get("is_async"):
        yield "is no longer async" if old.get("is_async") else "is now async"


def commands(project, release, known):
    """Read from `--help`, since Typer's objects are not public."""
    found, level = {}, [[]]
    while level:
        helps = zip(level, outputs(project, [[*path, "--help"] for path in level]), strict=True)
        level = []
        for path, text in helps:
            name, parts = " ".join(["retro", *path]), _help_parts(text)
            arguments, options = parts.pop("Arguments", {}), parts.pop("Options")
            flags = {term: re.findall(r"(?<![\w-])--?[a-z][\w-]*", term) for term in options}
            positional = {term: re.search(r"\w+", term)[0] for term in arguments}
            found[name] = {
                "positional": list(positional.values()),
                "named": [flag for own in flags.values() for flag in own],
                "required": [positional[term] for term, words in arguments.items() if "required]" in words]
                + [flags[term][0] for term, words in options.items() if "required]" in words],
            }
            for term in options:
                choices = re.search(r"\w+(?:\|\w+)+", term)
                found |= {f"{name} {flags[term][0]} {one}": None for one in (choices[0].split("|") if choices else ())}
            level += [[*path, command] for part in parts.values() for command in part]
    return found


def _help_parts(text):
    """Under each heading, each term with its explanation."""
    return {
        heading: dict(re.findall(r"^  (\S+(?: \S+)*)(.*(?:\n   .*)*)", body, re.MULTILINE))
        for heading, body in re.findall(r"^(\w.*):\n((?:  .*\n)+)", text, re.MULTILINE)
    }


def table_columns(project, release, known):
    release.restore(project)
    tables = sorted({name.partition(".")[0] for name in known} if known else documented_tables())
    printed = outputs(project, [["export", table, "--format", "csv"] for table in tables])
    headers = {table: text.partition("\n")[0] for table, text in zip(tables, printed, strict=True) if text}
    return [f"{table}.{column}" for table, header in headers.items() for column in header.split(",")]


def policy_keys(project, release, known):
    """Another test holds this schema to the code."""
    schema = json.loads((DOCS / "schemas" / "policy.json").read_text("utf-8"))

    def keys(node, prefix):
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        for name, inner in node.get("properties", {}).items():
            yield prefix + name
            yield from (f"{prefix}{name}: {value}" for value in inner.get("enum", ()))
            yield from keys(inner, f"{prefix}{name}.")

    return list(keys(schema, ""))


def _key_paths(value, prefix):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{prefix}.{key}"
            yield from _key_paths(inner, f"{prefix}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _key_paths(inner, f"{prefix}[]")


def json_keys(project, release, known):
    """On the release's own project, so that few lists are empty. `retro export` is left to the tables' tests."""
    release.restore(project)
    rows, found = release.exports(project), set()

    def call(label, *arguments):
        answer = project.json(*label.split(), *arguments, PATH=path_with_our_programs())
        found.update(_key_paths(answer, f"retro {label} --json: "))

    approved = next(row["id"] for row in rows["proposals"] if row["state"] == "approved")
    lesson = next(row["lesson_id"] for row in rows["lessons"] if row["state"] == "active")
    pattern, session = rows["patterns"][0]["pattern_id"], rows["sessions"][-1]["session_id"]
    for command in ("run", "report", "review --all", "lessons", "doctor", "rebuild", "demo"):
        call(command)
    for identifier in (pattern, approved, lesson, session):
        call("audit", identifier)
    for command in ("undo", "approve --dry-run", "approve", "undo", "reject"):
        call(command, approved)
    call("keep", lesson)
    call("retire", lesson)
    call("mute", pattern)
    call("reflect", session, "--depth", "deep")
    call("crew", project.root / "work/cmd_001")
    call("team share", project.root.parent / "inbox")
    call("forget", session)
    call("forget --undo", session)
    told = {"outcome": "success", "learnings": [{"insight": "Stock counts are cached", "confidence": 0.9}]}
    call("record", project.put("told.json", json.dumps(told)))
    call("uninstall")
    call("init")
    return sorted(found)


def paths(project, release, known):
    """Those of the documented paths that the commands write in a new project."""
    project.set_policy("publishing: {cypher: true}")
    project.retro("record", project.put("told.json", '{"outcome": "success", "timestamp": "2026-01-01T09:00:00Z"}'))
    project.miss_migration(range(20))
    project.stumble(1).write(project.root / "transcripts")
    project.retro("run", "--transcripts", project.root / "transcripts")
    project.retro("approve", "IMP-001")
    project.retro("reflect", "s001")
    project.hook("SessionStart")
    (project.root / ".claude/meta/human-policy.yaml").unlink()  # `init` writes one only if there is none
    project.retro("init")
    return [pattern for pattern in known or _DOCUMENTED_PATHS if any(project.root.glob(pattern))]


def _dagster_names(defs):
    repository = defs.get_repository_def()
    graph = repository.asset_graph
    return sorted(
        [f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys()]
        + [f"check {key.name} on {key.asset_key.to_user_string()}" for key in graph.asset_check_keys]
        + [f"job {job.name}" for job in repository.get_all_jobs() if not job.name.startswith("__")]
        + [f"sensor {sensor.name}" for sensor in repository.sensor_defs]
        + [f"schedule {schedule.name}" for schedule in repository.schedule_defs]
    )


def dagster_names(project, release, known):
    return _dagster_names(import_module("retro_pipeline.definitions").defs)


def team_dagster_names(project, release, known):
    """The team's module is not public, so it is found as the other one that defines `defs`."""
    package = Path(retro_pipeline.__file__).parent
    modules = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts)
        for path in package.rglob("*.py")
        if re.search(r"^defs\b.* = ", path.read_text("utf-8"), re.MULTILINE)
    }
    (module,) = modules - {"retro_pipeline.definitions"}
    return _dagster_names(import_module(module).defs)


def mcp_tools(project, release, known):
    from mcp import Client, StdioServerParameters

    async def listed():
        program, *arguments = project.command("mcp")
        async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:
            return (await client.list_tools()).tools

    found = {}
    for tool in asyncio.run(listed()):
        takes = tool.input_schema
        found[tool.name] = {"positional": [], "named": list(takes["properties"]), "required": takes.get("required", [])}
        found |= {f"{tool.name}().{key}": None for key in (tool.output_schema or {}).get("properties", ())}
    return found


def installed(project, release, known):
    """What Claude Code is told to call, with `BIN/` for the installation's folder, and the console scripts."""

    def calls(label, hooks, servers):
        for event, groups in json.loads(hooks.read_text("utf-8"))["hooks"].items():
            yield from (f"{label}: {event} runs {hook['command']}" for group in groups for hook in group["hooks"])
        for name, server in json.loads(servers.read_text("utf-8"))["mcpServers"].items():
            yield f"{label}: the server {name} runs {' '.join([server['command'], *server['args']])}"

    own, shared, plugin = project.root, project.root.with_name("shared"), DOCS.parent / "plugin"
    shared.mkdir()
    assert None not in outputs(project, [["init"], ["init", "--shared", "--project", str(shared)]])
    scripts = tomllib.loads((DOCS.parent / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
    found = [
        *calls("retro init", own / ".claude/settings.local.json", own / ".mcp.json"),
        *calls("retro init --shared", shared / ".claude/settings.json", shared / ".mcp.json"),
        *calls("plugin", plugin / "hooks/hooks.json", plugin / ".mcp.json"),
        *(f"the script {name} is {target}" for name, target in scripts.items()),
    ]
    return [re.sub(r"runs '?/[^']*?/(retro(?:-hook)?)'?(?= |$)", r"runs BIN/\1", one) for one in found]


SECTIONS = {
    take.__name__: take
    for take in (
        python_names,
        commands,
        table_columns,
        policy_keys,
        json_keys,
        paths,
        dagster_names,
        team_dagster_names,
        mcp_tools,
        installed,
    )
}
