"""Secrets of every kind that masking knows, built at run time, and inputs of every format that hold them."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import count, cycle

from retro_pipeline import LocalTracer
from retro_pipeline.core.workspace import TRACES, claude_projects, codex_folders
from retro_pipeline.simulation.crew import Task, write_run
from retro_pipeline_tests.helpers.project import hour
from retro_pipeline_tests.helpers.samples import (
    entry,
    facet,
    retrospection,
    rollout,
    transcript,
    write_lines,
    write_text,
)

_PREFIXES = "sk-ant- sk- sk-proj- ghp_ gho_ ghs_ github_pat_ glpat- AKIA ASIA AIza hf_ npm_ pypi- xoxb- sk_live_"
_PREFIXES += " whsec_ ya29."
_WORDS = [*(prefix + "{}" for prefix in _PREFIXES.split()), "ey" + "J{0}.{0}.{0}", "password={}"]
KINDS = [
    *_WORDS,
    "-----BEGIN RSA " + "PRIVATE KEY-----\n{0}\n{0}\n-----END RSA " + "PRIVATE KEY-----",
    "Authorization: Bearer {}",
    "postgres://app:{}@db/shop",
    "SERVICE_TOKEN='{}'",
    "https://{}@git.example/shop.git",
    "<password>{}</password>",
    "docker login -p {}",
    "my API key is {}",
]
# These are kept as they are, since they must lead to their files.
PATHS = ("cwd", "project_path", "transcript_path")
_MARK = "QZVXJWK"


class Secrets:
    """Each starts and ends with one mark and the letters of its place. So it is found, and tells where it came from,
    also when it has been cut, lower-cased, or had its digits taken out."""

    def __init__(self):
        self._places = {}
        self._words, self._kinds = cycle(_WORDS), cycle(KINDS)

    def at(self, place, kind=None):
        code = self._places.setdefault(place, "".join(chr(65 + int(digit)) for digit in f"{len(self._places):04d}"))
        return (kind or next(self._kinds)).format(f"{_MARK}{code}7R4{_MARK}{code}")

    def word(self, place):
        """One without a space."""
        return self.at(place, next(self._words))

    def found_in(self, content):
        """The places whose secrets these bytes hold."""
        places = {code.lower().encode(): place for place, code in self._places.items()}
        codes = re.findall(_MARK.lower().encode() + b"(.{0,4})", content.lower(), re.DOTALL)
        return sorted({places.get(code, "cut short") for code in codes})

    def in_each_field(self, value, place, but=()) -> Iterator:
        """Copies of parsed JSON, each with a secret after one of its values, or as one more key."""
        if isinstance(value, dict):
            yield value | {self.at(f"{place}: a key"): "x"}
            for name in [name for name in value if name not in (*PATHS, *but)]:
                yield from (value | {name: one} for one in self.in_each_field(value[name], f"{place}.{name}"))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from ([*value[:index], one, *value[index + 1 :]] for one in self.in_each_field(item, place))
        else:
            yield f"{value} {self.at(place)}"

    def on_each_line(self, text, place) -> Iterator[str]:
        lines = text.split("\n")
        for index, line in enumerate(lines):
            if line:
                yield "\n".join([*lines[:index], f"{line} {self.word(f'{place}: {line[:30]}')}", *lines[index + 1 :]])


def plant_every_kind(project, secrets):
    """In well-formed inputs, so that the texts go as far as texts can: into patterns, lessons and proposals."""
    entries, rules, memories = [], [], []
    for number, kind in enumerate(KINDS):

        def saying(format_, kind=kind):
            return lambda words: f"{words} {secrets.at(f'{format_}: {words[:20]}', kind)} today"

        project.retrospect(3 * number, **retrospection(saying("retrospection"), timestamp=hour(3 * number).isoformat()))
        project.save(transcript(project, f"claude-{number}", 1000 + 3 * number, saying("claude")))
        rollout(project, f"codex-{number}", saying("codex")).save()
        facets = claude_projects().with_name("usage-data") / "facets"
        write_text(facets / f"claude-{number}.json", json.dumps(facet(saying("facet"))))
        entries.append(entry(number, saying("entry")))
        rules.append(saying("rule")(f"- Always sign release {number} with"))
        memories.append({"type": "entity", "name": "k", "entityType": "x", "observations": [saying("memory")("Use")]})
        say = saying("crew")
        notes = f"{say('It used')}\n\n## Memory MCP追加候補\n\n- {say('Releases need')}"
        title, error = say("Ship").replace("\n", " "), json.dumps(say("Stopped: max_turns,"))
        task = Task(title=title, status="failure", quality="RED", body=notes, error=error)
        write_run(project.root / f"work/cmd_{number:03d}", [task, Task()], hour(number), request=say("Always use"))
    project.put(".learnings/ERRORS.md", "\n".join(entries))
    for name in ("CLAUDE.md", "AGENTS.md", ".claude/rules/team.md"):
        project.put(name, "\n".join(rules))
    project.put("memory.jsonl", "\n".join([*map(json.dumps, memories), "{" + secrets.word("broken memory")]))


def plant_in_every_field(project, secrets):
    """Also where no text belongs, since a message about a bad value may quote it."""
    numbers, usage = count(), claude_projects().with_name("usage-data")
    for record in secrets.in_each_field(retrospection(str, session_id="SESSION"), "retrospection"):
        write_lines(project.retrospections / f"f{(number := next(numbers))}.json", [record], f"f{number}")
    for folder, name, records in (
        (claude_projects() / "some-folder", "claude", transcript(project, "SESSION", 0, str).records),
        (codex_folders()[0], "codex", rollout(project, "SESSION", str).records),
    ):
        # The first records have every field; the texts of the later ones are in `plant_every_kind`.
        for start in secrets.in_each_field(records[:7], name):
            write_lines(folder / f"rollout-{(number := next(numbers))}.jsonl", start + records[7:], f"f{number}")
    facts = {"start_time": hour(0).isoformat(), "project_path": str(project.root), "first_prompt": "Go"}
    for files in secrets.in_each_field({"facets": facet(str) | {"session_id": "SESSION"}, "session-meta": facts}, ""):
        number = next(numbers)
        for name in ("facets", "session-meta"):
            write_lines(usage / name / f"f{number}.json", [files[name]], f"f{number}")
    project.put(".learnings/LEARNINGS.md", "\n".join(secrets.on_each_line(entry(900, str), "entry")))
    sound = write_run(project.root / "work/cmd_100", [Task(status="failure", quality="RED")], hour(0))
    files = {path.relative_to(sound): path.read_text() for path in sound.rglob("*.*")}
    for name, text in files.items():
        for planted in secrets.on_each_line(text, f"crew {name}"):
            folder = project.root / f"work/cmd_{next(numbers)}"
            for other, content in (files | {name: planted}).items():
                write_text(folder / other, content)
    odd = Task(persona=secrets.word("crew persona"), model=secrets.word("crew model"), status="failure")
    write_run(project.root / "work/cmd_101", [odd], hour(0))
    project.put(
        "config.yaml", f"worker_max_turns: 30 # {secrets.word('crew config')}\nkey: {secrets.word('crew config')}"
    )


def plant_in_broken_files(project, secrets):
    for number, kind in enumerate(KINDS):
        secret = secrets.at("broken retrospection", kind)
        texts = (secret, f'{{"intent": {secret}}}', f'{{"intent": "{secret}', json.dumps([secret, {secret: 1}]))
        for index, text in enumerate((*texts, f"{{{json.dumps(secret)}: 1, {json.dumps(secret)}: 2}}")):
            project.write(f"broken-{number}-{index}.json", text)
        with project.save(project.stumble(500 + number)).open("a") as file:
            file.write(f'{{"type": {secret}\n')
    project.put(".git/config", f'[remote "origin"]\nurl = https://me:{secrets.word("remote")}@git.example/shop.git')


def plant_in_anothers_traces(project, secrets):
    """The tracer masks what it is given, so these rows are written past it."""
    with closing(sqlite3.connect(LocalTracer(project.root / TRACES).db_path)) as database, database:
        row = {"session_id": "SESSION", "experiment_id": "e", "phase": 1, "task_id": "t", "started_at": "2026-01-05"}
        row |= {"completed_at": "2026-01-06", "success": 1, "metadata": {"model": "m", "task_type": "chore"}}
        for number, one in enumerate(secrets.in_each_field(row, "trace")):
            values = [one[name] for name in row]
            values[0], values[-1] = values[0].replace("SESSION", f"trace-{number}"), json.dumps(values[-1])
            told = retrospection(lambda words: f"{words} {secrets.at('traced retrospection')}")
            database.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
            database.execute("INSERT INTO retrospections VALUES (?, ?, ?)", (values[0], json.dumps(told), values[4]))
