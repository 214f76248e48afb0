"""Writes the reference pages, JSON Schemas and parts of the plugin: `make docs`. A test holds them current."""

import json
from pathlib import Path

from retro_pipeline import MetaRetrospection, Retrospection
from retro_pipeline.installation.mcp_settings import MCP_FILE, SERVER, server_entry
from retro_pipeline.installation.skill_files import SKILLS, skill_text
from retro_pipeline.pipeline.export import EXPORTS
from retro_pipeline.records.policy import Policy, Section
from retro_pipeline.records.schema import Column
from retro_pipeline.sources.policy_file import policy_keys

FOLDER = Path(__file__).parent
_NOTE = "<!-- Written by `make docs`. Edit the descriptions in retro_pipeline/records. -->"
_SCHEMAS = {"retrospection": Retrospection, "meta-retrospection": MetaRetrospection, "policy": Policy}
_POLICY = f"""\
# Policy

{_NOTE}

`.claude/meta/human-policy.yaml` holds your intent and thresholds. The file and every key in it are optional. With
`--all-projects` the file is `human-policy.yaml` in `RETRO_HOME`.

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


def tables_page() -> str:
    parts = [f"# Tables\n\n{_NOTE}\n\n`retro export TABLE` prints any of these. Bold columns are the key.\n"]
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
    return {**plugin, FOLDER / "policy.md": policy_page(), FOLDER / "tables.md": tables_page(), **schemas}


if __name__ == "__main__":
    for path, text in pages().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
