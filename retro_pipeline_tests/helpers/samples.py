"""A sound input of every format, with each text worded by a function `say`."""

import json
from dataclasses import replace

from retro_pipeline import LocalTracer
from retro_pipeline.core.workspace import TRACES, claude_projects
from retro_pipeline.records.history import Learning
from retro_pipeline.simulation.crew import Task, write_run
from retro_pipeline.simulation.demo import DEMO
from retro_pipeline.simulation.scenario import jump
from retro_pipeline.simulation.texts import TOPICS
from retro_pipeline.simulation.transcript import REJECTION, Transcript
from retro_pipeline_tests.helpers.project import hour
from retro_pipeline_tests.helpers.rollouts import Rollout, exited

SHOP = [text for topic in TOPICS for text in topic.learnings]

SHORT_STORY = replace(
    DEMO,
    sessions=42,
    work=None,
    success=jump(0.1, 1, at=20),
    edits_unread=jump(0.8, 0, at=8),
    planted_failures=(replace(DEMO.planted_failures[0], chance=jump(0, 0.4, at=15)),),
    stray_learnings=jump(0, 1, at=35),
)


def retrospection(say, **fields):
    """`say` words each text."""
    learning = {"id": "key", "category": "process", "insight": say("Deploy with"), "confidence": 0.9, "scope": "global"}
    failure = {name: say(f"The {name} was") for name in ("description", "root_cause", "prevention")}
    signal = {"kind": "course_correction", "topic": "keys", "statement": say("Always sign with"), "explicit": True}
    return {
        "timestamp": hour(0).isoformat(),
        "outcome": "failure",
        "intent": say("Rotate"),
        "learnings": [learning],
        "failures": [failure | {"mode": "timeout"}],
        "preference_signals": [signal],
        "learnings_applied": ["key"],
        "time_spent_minutes": 5,
        "notes": say("Also"),
    } | {"task_id": "t", "task_type": "chore", "domain": "ci", "agent_id": "ada", "model": "m", **fields}


def transcript(project, session_id, number, say):
    session = Transcript(session_id, hour(number), cwd=str(project.root)).prompt(say("Deploy with"))
    session.call("Bash", say("deploy --now"), say("Exit code 1\nError: refused"), True).call("Bash", say("deploy"))
    session.call("Read", say("/etc/app"), say("File does not exist:"), True).call("Edit", say(f"{project.root}/a.py"))
    session.call("Bash", say("rm"), say(f"{REJECTION} To tell you how to proceed, the user said:\nNo, use"), True)
    return session.prompt(say("No, from now on always use")).call("Bash", say("pytest"), say("1 failed:"), True)


def rollout(project, session_id, say):
    session = Rollout(project, session_id).turn(say("Deploy with"))
    session.call("exec_command", exited(1, say("Error: refused")), cmd=say("deploy --now"))
    session.call("exec_command", exited(0, say("Done")), cmd=say("deploy"))
    patch = say("*** Begin Patch\n*** Update File: a.py") + "\n+x\n*** End Patch"
    return session.call("apply_patch", say("apply_patch verification failed:"), input=patch).turn(say("No, always use"))


def entry(number, say):
    return (
        f"## [ERR-20260105-{number:03d}] deploy\n**Logged**: 2026-01-05T10:00:00Z\n**Status**: pending\n**Area**: ci\n"
        f"### Summary\n{say('Refused')}\n### Error\n{say('fatal:')}\n### Suggested Fix\n{say('Pass')}\n"
        "### Metadata\n- Recurrence-Count: 4\n"
    )


def facet(say):
    said = {"underlying_goal": say("Rotate"), "friction_detail": say("It printed"), "brief_summary": say("Used")}
    return said | {"outcome": "not_achieved", "friction_counts": {"wrong_approach": 1}, "session_type": "single_task"}


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def write_lines(path, records, session_id):
    write_text(path, "".join(json.dumps(record).replace("SESSION", session_id) + "\n" for record in records))


def write_every_format(project):
    project.retrospect(0, **retrospection(str))
    project.save(transcript(project, "claude", 1, str))
    rollout(project, "codex", str).save()
    usage = claude_projects().with_name("usage-data")
    write_text(usage / "facets/claude.json", json.dumps(facet(str)))
    facts = {"start_time": hour(1).isoformat(), "project_path": str(project.root), "duration_minutes": 5}
    write_text(usage / "session-meta/claude.json", json.dumps(facts))
    project.put(".learnings/ERRORS.md", entry(1, str))
    write_run(project.root / "work/cmd_001", [Task(status="failure", quality="RED"), Task()], hour(2))
    tracer = LocalTracer(project.root / TRACES)
    tracer.end_session(tracer.start_session("trial", 1, "task"), True, {"model": "m"})


def learning(key, **fields):
    return Learning(learning_key=key, id=key, session_id="s", ordinal=0, insight="x", path="p", line=1, **fields)
