"""Each of our parsers with a sound sample, and ways to damage one. The property tests and `make fuzz` share them."""

import json
import re
from contextlib import suppress

from retro_pipeline.core.diagnosis.client_messages.claude_code import ERROR_MESSAGES
from retro_pipeline.core.diagnosis.excerpts import telling_part
from retro_pipeline.core.diagnosis.shell_edits import files_written
from retro_pipeline.core.diagnosis.signatures import diagnose
from retro_pipeline.core.diagnosis.verdicts import check_runs
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import read_text
from retro_pipeline.core.masking import mask
from retro_pipeline.history.discovery import Discovery, read_safely
from retro_pipeline.history.merging import SourcedRecord, merge_session
from retro_pipeline.hooks.index import Item
from retro_pipeline.hooks.spool import SessionLog
from retro_pipeline.integrations.crew.parsing.settings import read_settings
from retro_pipeline.integrations.team.sharing import share_sessions
from retro_pipeline.lessons.recording import record_retrospection
from retro_pipeline.orchestration.steps import FORMATS
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.sources import reflections, shared_sessions
from retro_pipeline.sources.base import ReadContext
from retro_pipeline.sources.memory_mcp import read_memory
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.store import Store
from retro_pipeline_tests.helpers import samples
from retro_pipeline_tests.helpers.project import up_to

_ODD_VALUES = (
    *("null", "true", "[]", "{}", '""', "[null]", "[[]]", '{"type": []}', "-1", "0", "0.5", "1e400", "1e308", "NaN"),
    *("9" * 30, '"' + "9" * 30 + '"', '"\\ud800"', '"\\u0000"', '"²"', '"../x"', '"0001-01-01T00:00:00+23:59"'),
    *('"9999-12-31T23:59:59-23:59"', '"2026-02-30"', "&a [*a]", "!!binary x", "? x", "\n", "\n---\n", "\n## ", "```"),
)
_VALUE = re.compile(rb'(?<=:) ?(?:"(?:[^"\\\n]|\\.)*"|\[[^][{}]*\]|\{[^][{}]*\}|[^\s,"[{}][^,\n}]*)')


def damaged(data, chance):
    """Mostly with an odd value in a field's place, since most changes to bytes only break the syntax."""
    start, end = sorted(chance.randrange(len(data) + 1) for _ in range(2))
    if (values := list(_VALUE.finditer(data))) and chance.random() < 0.75:
        value = chance.choice(values)
        return data[: value.start()] + b" " + chance.choice(_ODD_VALUES).encode() + data[value.end() :]
    middle = chance.choice([b"", data[start:end] * 2, chance.randbytes(3), chance.choice(_ODD_VALUES).encode()])
    return chance.choice([data[:start] + middle + data[end:], data[:start] + middle + data[start:], data[:start]])


def _reader(format_, path):
    def read():
        reading = read_safely(format_.read, path, ReadContext())
        for record in reading.records:
            record.model_validate_json(record.model_dump_json())
            if record.kind in ("transcript", "retrospection"):
                merge_session([SourcedRecord(record, "")], "")
        return reading.records

    return read


def _or_refused(read, refusal=RetroError):
    def attempt():
        with suppress(refusal):
            return read()

    return attempt


def _diagnose(path):
    command, _, output = mask(path.read_text("utf-8", "replace")).partition("\n")
    excerpt = telling_part(output, 200)
    return diagnose("Bash", command, output, ERROR_MESSAGES), check_runs(command, 1, excerpt), files_written(command)


def _instructions(path):
    text = _or_refused(lambda: read_text(path), ValueError)()
    return parse_instructions(text or "", path.name)


def parsers_in(project):
    """Fills the project with samples. Gives, by its path, a function that reads each and must never raise."""
    samples.write_every_format(project)
    project.run(up_to("learnings"), offline=True)
    with project.store() as store:
        reflections.save(project.workspace, store.first(Reflection).document)
        share_sessions(store, project.root / "outbox", "shop")
    with SessionLog(str(project.workspace.state), "claude", 0.3) as log:
        log.note("end", transcript_path="/nowhere.jsonl")
        log.apply_holdout([Item("les-1", "lesson", "")], "start")
    found, discovery = {}, Discovery(project.workspace, Store("sqlite://"), None)
    for format_ in FORMATS:
        for file in discovery.changed_files(format_):
            paths = [file.path, *(format_.companions(file.path) if format_.companions else ())]
            found |= {path: _reader(format_, file.path) for path in paths if path.is_file()}
    shared = project.root / "outbox/shop/sessions/claude.json"
    told = project.put("told.yaml", "outcome: success\nlearnings:\n  - insight: Pin it\n    confidence: 0.9\n")
    memory = project.put("memory.jsonl", json.dumps({"type": "entity", "name": "a", "observations": ["Use make"]}))
    rules = project.put(
        "CLAUDE.md", "---\npaths: src\n---\n# Rules\n- Never push. Run `make`.\n```\nx\n```\n@AGENTS.md"
    )
    call = project.put(
        "call.txt",
        "cd a && git show --no-stat <<E | tee a && pytest; echo $?\nExit code 128\nfatal: password=x1 --no-stat",
    )
    project.set_policy("intent:\n  constraints: [Never push]\nreview:\n  sample_rate: 0.2\ntimezone: Asia/Tokyo\n")
    return found | {
        shared: _reader(shared_sessions.FORMAT, shared),
        told: _or_refused(lambda: record_retrospection(project.workspace, told.read_text("utf-8", "replace"), "told")),
        memory: lambda: read_memory(memory),
        rules: lambda: _instructions(rules),
        call: lambda: _diagnose(call),
        project.workspace.policy: _or_refused(lambda: read_policy(project.workspace)),
        project.put("config.yaml", "worker_max_turns: 30\nretrospect:\n  enabled: true\n"): lambda: read_settings(
            project.root
        ),
    }
