"""Parses the plan of a run: plan.md, and wave_plan.json where there is one."""

import re
import unicodedata

from retro_pipeline.core.limits import MOST_CREW_TASKS
from retro_pipeline.integrations.crew.parsing.values import (
    Folder,
    as_name,
    as_text,
    is_blank,
    keyed,
    task_numbers,
    without_remarks,
)
from retro_pipeline.records.crew import Brief, Task
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.loose import shown
from retro_pipeline.sources.loose_json import find_documents

_COLUMNS = {
    "number": ("", "no", "id", "番号"),
    "title": ("task", "タスク", "内容"),
    "persona": ("persona", "role", "ペルソナ"),
    "model": ("model", "モデル"),
    "depends_on": ("depends_on", "depends", "dependencies", "dependency", "deps", "依存", "依存先", "依存関係"),
}
_TASKS_HEADING = re.compile(r"(?im)^#+ *(?:tasks|タスク(?:一覧)?) *$")
_WAVE = re.compile(
    r"(?i)(?:wave|ウェーブ)\s*(\d{1,9}+)[\s*]*+(?:[(（][^)）]{0,300}+[)）])?\W*?[:：]((?:(?!wave\s*\d|ウェーブ).)*)"
)
_NUMBER = r"(?:(?:task|タスク)[_ ]?|[#t])?\d+"
_LIST = re.compile(rf"(?i){_NUMBER}(?:\s*(?:[,、&+/・~〜–-]|and|と|, and|\s)\s*{_NUMBER}(?![\dつ個並]))*")
_STEP = re.compile(r"^[^\S\n]*(?:[-*+]|\d+[.)])\s", re.MULTILINE)
_OUTPUT = re.compile(r"output|result|deliver|write .{0,300} to|出力|成果物", re.IGNORECASE)
_VAGUE = re.compile(
    r"\b(?:as appropriate|as needed|somehow|and so on|etc|if possible)\b|適宜|いい感じ|適当に|よしなに", re.I
)


def read_plan(folder: Folder, text: str) -> dict[int, Task]:
    heading = _TASKS_HEADING.search(text)
    rows = _rows(folder, text, text.count("\n", 0, heading.start()) if heading else 0)
    tasks = {
        number: Task(
            number=number,
            title=as_text(row.get("title", "")),
            persona=folder.value(row, "persona", as_name, "plan.md"),
            model=folder.value(row, "model", as_name, "plan.md"),
            line=line,
        )
        for number, (line, row) in rows.items()
    }
    for found in _WAVE.finditer(text):
        for number in (one for one in _listed_tasks(found[2]) if one in tasks and tasks[one].wave is None):
            tasks[number].wave = int(found[1])
    for number, (line, row) in rows.items():
        tasks[number].depends_on = _dependencies(folder, row.get("depends_on", ""), number, tasks, line)
    # The crew works its waves out from that column, whatever the plan's own order says.
    if any("depends_on" in row for _, row in rows.values()):
        for task in tasks.values():
            task.wave = None
    _add_wave_plan(folder, tasks)
    return tasks


def _listed_tasks(text: str) -> list[int]:
    """Returns the task numbers of the first list in the text.

    "Task 3 (needs 1 and 2), run 2 at a time" has only the third.
    """
    plain = unicodedata.normalize("NFKC", without_remarks(text)).replace("*", "")
    found = _LIST.search(re.sub(r"\s{3,}", "  ", plain))
    return task_numbers(found[0]) if found else []


def _dependencies(folder: Folder, cell: str, own: int, tasks: dict[int, Task], line: int) -> list[int]:
    if is_blank(cell := without_remarks(cell).strip()):
        return []
    if re.match(r"(?i)all\b|全て|すべて|全部|全タスク", cell):
        return [number for number in tasks if number < own]
    if wave := re.fullmatch(r"(?i)(?:wave|ウェーブ)\s*(\d{1,9})", cell):
        found = [number for number, task in tasks.items() if task.wave == int(wave[1])]
    else:
        found = _listed_tasks(cell)
    if not found:
        folder.problems.append(f"plan.md, line {line}: Depends On: {shown(cell)} names no task")
    return found


def _cells(line: str) -> list[str]:
    cells = re.findall(r"((?:`[^`]*`|\\\||[^|｜])*)(?:[|｜]|$)", line.strip().strip("|｜"))[:-1]
    return [cell.strip(" *`").replace("\\|", "|") for cell in cells]


def _rows(folder: Folder, text: str, skipped: int) -> dict[int, tuple[int, dict[str, str]]]:
    """Returns the line and the cells of each task, by number, from the first table of tasks after the given line."""
    rows: dict[int, tuple[int, dict[str, str]]] = {}
    places: dict[str, int] = {}
    width = 0
    for number, line in list(enumerate(text.split("\n"), 1))[skipped:]:
        cells = _cells(line)
        if not places:
            names, width = [snake_case(cell) for cell in cells], len(cells)
            found = {key: names.index(name) for key, own in _COLUMNS.items() for name in own if name in names}
            if (places := found if "title" in found and len(found) > 2 else {}) and "depends_on" not in places:
                folder.problems.append(f"plan.md, line {number}: the table has no column Depends On")
        elif len(cells) < 2:
            if line.strip():
                break
        elif not re.fullmatch(r"[\s|｜:-]+", line):
            row = {key: cells[place] for key, place in places.items() if place < len(cells)}
            own = task_numbers(row.get("number", "")) if "number" in places else [len(rows) + 1]
            if len(own) != 1 or own[0] in rows:
                folder.problems.append(f"plan.md, line {number}: the row has no task number of its own")
                continue
            if len(rows) > MOST_CREW_TASKS:
                break  # one more than the limit is kept, for the run to report
            if len(cells) > width:
                folder.problems.append(f"plan.md, line {number}: the row has more cells than the table has columns")
            rows[own[0]] = (number, row)
    return rows


def _add_wave_plan(folder: Folder, tasks: dict[int, Task]) -> None:
    if (text := folder.text("wave_plan.json")) is None:
        return
    waves = next((keyed(one.value).get("waves") for one in find_documents(text) if not one.problem), None)
    if not isinstance(waves, list):
        folder.problems.append("wave_plan.json has no list of `waves`, so the plan is taken from plan.md")
        return
    for place, wave in enumerate(map(keyed, waves), 1):
        for planned in map(keyed, wave["tasks"] if isinstance(wave.get("tasks"), list) else ()):
            for number in task_numbers(planned.get("id"))[:1]:
                task = tasks.setdefault(number, Task(number=number))
                task.wave = next(iter(task_numbers(wave.get("wave"))), place)
                task.persona = folder.value(planned, "persona", as_name, "wave_plan.json") or task.persona
                task.model = folder.value(planned, "model", as_name, "wave_plan.json") or task.model
                task.depends_on = task_numbers(planned["depends_on"]) if "depends_on" in planned else task.depends_on


def brief_of(text: str) -> Brief:
    return Brief(
        size=len(text.strip().encode()),
        steps=len(_STEP.findall(text)),
        names_its_output=bool(_OUTPUT.search(text)),
        vague_words=list(dict.fromkeys(word.lower() for word in _VAGUE.findall(text)))[:3],
    )
