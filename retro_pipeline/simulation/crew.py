"""Writes synthetic work folders in claude-crew's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

_WORDS = {
    "en": ("Add discount codes to the shop", "Work on part {}", "Read the cart's code", "Output", "Done."),
    "ja": (
        "ショップに割引コードを追加してください",
        "パート{}を担当する",
        "カートのコードを読む",
        "出力",
        "完了しました。",
    ),
}


@dataclass(frozen=True)
class Task:
    """Describes a synthetic task. By default it succeeds, and runs after those that it depends on."""

    persona: str = "coder"
    model: str = "sonnet"
    depends_on: Sequence[int] = ()
    title: str | None = None
    steps: int = 4
    status: str | None = "success"  # None: there is no result
    quality: str = "GREEN"
    completeness: int = 100
    is_cut_off: bool = False
    body: str = ""
    logged: str | None = None  # default: the status
    retries: int = 0
    error: str = "null"
    minute: int | None = None  # of its start
    seconds: int = 120


def write_run(
    folder: Path, tasks: Sequence[Task], start: datetime, language: str = "en", request: str | None = None
) -> Path:
    usual_request, title, step, output, done = _WORDS[language]
    files = {"request.md": f"# Request\n\n{request or usual_request}\n"}
    plan = ["# Plan", "", "## Tasks", "", "| # | Task | Persona | Model | Depends On | Output |", "|---" * 6 + "|"]
    entries, minutes = [], dict[int, int]()
    for number, task in enumerate(tasks, 1):
        result, needs = f"results/result_{number}.md", ", ".join(map(str, task.depends_on)) or "-"
        plan.append(
            f"| {number} | {task.title or title.format(number)} "
            f"| worker_{task.persona} | {task.model} | {needs} | {result} |"
        )
        files[f"tasks/task_{number}.md"] = (
            f"# Task {number}\n\n" + f"- {step}\n" * task.steps + f"\n## {output}\n\n{result}\n"
        )
        if task.status:
            head = f"status: {task.status}\nquality: {task.quality}\ncompleteness: {task.completeness}\nerrors: []"
            end = "" if task.is_cut_off else "<!-- COMPLETE -->\n"
            files[result] = f"---\n{head}\ntask_id: {number}\n---\n\n{done}\n\n{task.body}\n{end}"
        minutes[number] = task.minute or 10 + max((minutes.get(one, 0) for one in task.depends_on), default=0)
        began = start + timedelta(minutes=minutes[number])
        facts = f"status: {task.logged or task.status}\n    error: {task.error}\n    retries: {task.retries}"
        entries.append(
            (began, _entry(f"worker_{task.persona}", f"task_{number}", task.model, began, task.seconds, facts))
        )
    is_green = all((one.status, one.quality) == ("success", "GREEN") for one in tasks)
    status, quality = ("success", "GREEN") if is_green else ("partial", "YELLOW")
    launched = [
        _entry("decomposer", "null", "sonnet", start, 60, "status: success"),
        *(text for _, text in sorted(entries)),
    ]
    files["plan.md"] = "\n".join(plan) + "\n"
    files["execution_log.yaml"] = (
        f'cmd_id: {folder.name}\nstarted: "{start:%Y-%m-%d %H:%M:%S}"\n'
        f'finished: "{start + timedelta(hours=1):%Y-%m-%d %H:%M:%S}"\nstatus: {status}\n\ntasks:\n'
    ) + "".join(f"  - id: {number}\n{text}" for number, text in enumerate(launched, 1))
    files["report.md"] = (
        f"---\nstatus: {status}\nquality: {quality}\ncompleteness: 100\ntask_count: {len(tasks)}\nfailed_tasks: []\n"
        f"cmd_id: {folder.name}\ndate: {start:%Y-%m-%d}\n---\n\n{done}\n"
    )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def _entry(role: str, task: str, model: str, began: datetime, seconds: int, facts: str) -> str:
    return (
        f'    role: {role}\n    task: {task}\n    model: {model}\n    started: "{began:%Y-%m-%d %H:%M:%S}"\n'
        f'    finished: "{began + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}"\n'
        f"    duration_sec: {seconds}\n    {facts}\n"
    )
