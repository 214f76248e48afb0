"""Writes the reference pages, the JSON Schemas, parts of the plugin and the measured figures: `make docs`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer

from docs.figures import FilledPage, fill
from retro_pipeline import MetaRetrospection, Retrospection
from retro_pipeline.cli.app import SECTIONS, app
from retro_pipeline.installation.mcp_settings import MCP_FILE, SERVER, server_entry
from retro_pipeline.installation.skill_files import SKILLS, skill_text
from retro_pipeline.records.policy import Policy, Section
from retro_pipeline.records.schema import Column
from retro_pipeline.reports.export import EXPORTS
from retro_pipeline.sources.policy_file import policy_keys

FOLDER = Path(__file__).parent
_NOTE = "<!-- Written by `make docs`. Edit the descriptions in retro_pipeline/records. -->"
_SCHEMAS = {"retrospection": Retrospection, "meta-retrospection": MetaRetrospection, "policy": Policy}
_CLI = """\
# Command reference

<!-- Written by `make docs`. Edit the docstrings and options in retro_pipeline/cli. -->

`retro COMMAND --help` says the same. [Commands](commands.md) explains the options that several share, the exit codes
and shell completion.
"""
_SHARED_OPTIONS = ("project", "all_projects", "as_json")
_POLICY = f"""\
# Policy

{_NOTE}

`.claude/meta/human-policy.yaml` holds your intent and thresholds. The file and every key in it are optional. With
`--all-projects` the file is `human-policy.yaml` in `RETRO_HOME`. If git tracks it, the keys that spend money,
load a model, send data or erase some wait for [`retro trust`](safety.md#files-that-came-with-a-clone).

```yaml
version: "2"
intent:
  constraints:
    - Test before calling it done
    - Use pnpm, not npm
thresholds:
  alert_on_recurring_issues: 4
review:
  frequency: monthly
```

A bad value stops the run and names its line. An unknown key gets a warning with the nearest known one. A change
applies to the latest full batch and those after it; older batches keep the policy that they were analysed under, until
`retro rebuild`. `retro export policies` shows every version that was used. The [JSON Schema](schemas/policy.json) gives
an editor the same keys.

| Key | Default | Meaning |
| --- | --- | --- |
"""


def cli_page() -> str:
    root: Any = typer.main.get_command(app)
    parts = [_CLI]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name in names:
            group = getattr(root.commands[name], "commands", None)
            commands = {f"{name} {own}": one for own, one in group.items()} if group else {name: root.commands[name]}
            parts += (f"{part}\n" for path, command in commands.items() for part in _command(path, command))
    return "\n".join(parts)


def _command(path: str, command: Any) -> Iterator[str]:
    paragraphs = [" ".join(one.split()) for one in command.help.split("\n\n")]
    examples = [one.removeprefix("Example: ") for one in paragraphs if one.startswith("Example: ")]
    yield f"### retro {path}"
    yield from (one for one in paragraphs if not one.startswith("Example: "))
    yield "\n".join(["```sh", *examples, "```"])
    own = [one for one in command.params if one.name not in _SHARED_OPTIONS]
    if own:
        hints = get_type_hints(command.callback)
        yield "\n".join(["| Takes | Meaning |", "| --- | --- |", *(_parameter(one, hints[one.name]) for one in own)])
    if shared := [f"`{one.opts[0]}`" for one in command.params if one not in own and not one.hidden]:
        yield f"[Shared options](commands.md#options): {', '.join(shared)}."


def _choices(hint: Any) -> list[str]:
    return list(get_args(hint)) if get_origin(hint) is Literal else [c for one in get_args(hint) for c in _choices(one)]


def _parameter(one: Any, hint: Any) -> str:
    """Not by Typer's help, whose layout changes between its versions."""
    value = one.metavar or "|".join(_choices(hint)) or one.name.upper()
    if one.param_type_name == "option":
        value = ", ".join([*one.opts, *one.secondary_opts]) + ("" if one.is_flag else f" {value}")
    has_default = one.default and one.default is not True and "Default" not in one.help
    note = " Required." if one.required else f" Default: {one.default}." if has_default else ""
    return "| `{}` | {} |".format(value.replace("|", r"\|"), one.help + note)


def policy_page() -> str:
    keys = {key: info for key, info in policy_keys().items() if not isinstance(info.default, Section)}
    defaults = {key: "" if info.default is None else f"`{json.dumps(info.default)}`" for key, info in keys.items()}
    return _POLICY + "".join(
        f"| `{'.'.join(key)}` | {defaults[key]} | {info.description} |\n" for key, info in keys.items()
    )


def _kind(column: Column) -> str:
    return (", ".join(f"`{value}`" for value in column.allowed) or column.kind) + (
        " or null" if column.nullable else ""
    )


_LOADING = """\
`retro export TABLE` prints any of these, and `load` gives the same rows as a pandas DataFrame:

```python
from retro_pipeline import load

sessions = load("sessions", project="~/code/shop")  # or all_projects=True
sessions.groupby("model")["tool_errors"].mean()
```

Times are in UTC, integers and booleans can be missing (`Int64`, `boolean`), a column with a fixed set of values is
categorical, and JSON stays Python lists and dicts. Below, bold columns are the key.
"""


def tables_page() -> str:
    parts = [f"# Tables\n\n{_NOTE}\n\n{_LOADING}"]
    for name, row in EXPORTS.items():
        parts.append(f"## {name}\n")
        if name == "batches":
            parts.append(
                "One row per batch, oldest first: its [meta-retrospection](schemas/meta-retrospection.json).\n"
            )
            continue
        lines = [f"| {f'**{c.name}**' if c.key else c.name} | {_kind(c)} | {c.description} |" for c in row.columns]
        parts.append("\n".join([f"{row.__doc__}\n", "| Column | Type | Meaning |", "| --- | --- | --- |", *lines, ""]))
    return "\n".join(parts)


def pages() -> dict[Path, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schemas = {
        FOLDER / "schemas" / f"{name}.json": json.dumps(dialect | model.model_json_schema(), indent=2) + "\n"
        for name, model in _SCHEMAS.items()
    }
    plugin = {FOLDER.parent / "plugin" / "skills" / name / "SKILL.md": skill_text(name) for name in SKILLS}
    servers = {"mcpServers": {SERVER: server_entry("retro")}}
    plugin[FOLDER.parent / "plugin" / MCP_FILE] = json.dumps(servers, indent=2) + "\n"
    references = {"cli.md": cli_page(), "policy.md": policy_page(), "tables.md": tables_page()}
    return plugin | schemas | {FOLDER / name: text for name, text in references.items()}


def pages_with_figures() -> dict[Path, FilledPage]:
    paths = (FOLDER.parent / "README.md", *sorted(FOLDER.glob("*.md")))
    filled = {path: fill(path.read_text("utf-8")) for path in paths}
    return {path: page for path, page in filled.items() if page.shown or page.problems}


def main() -> None:
    filled = pages_with_figures()
    for path, text in (pages() | {path: page.text for path, page in filled.items()}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    if problems := [f"{path.name}: {problem}" for path, page in filled.items() for problem in page.problems]:
        sys.exit("\n".join(["All else is written, but these figures could not be filled in:", *problems]))


if __name__ == "__main__":
    main()
