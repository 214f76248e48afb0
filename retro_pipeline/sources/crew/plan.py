"""The plan of a run: plan.md, and wave_plan.json where there is one."""

import re

from retro_pipeline.records.crew import Brief, Task
from retro_pipeline.records.modes import snake_case
from retro_pipeline.sources.crew.values import Folder, as_name, as_text, is_blank, keyed, task_numbers
from retro_pipeline.sources.loose_json import find_documents

_COLUMNS = {
    "number": ("", "no", "id", "番号"),
    "title": ("task", "タスク", "内容"),
    "persona": ("persona", "role", "ペルソナ"),
    "model": ("model", "モデル"),
    "depends_on": ("depends_on", "depends", "dependencies", "依存", "依存関係"),
}
_WAVE = re.compile(r"(?:wave|ウェーブ)\s*(\d+)[\s*]*(?:[(（][^)）]*[)）])?\W*?[:：](.*)", re.IGNORECASE)
_STEP = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s", re.MULTILINE)
_OUTPUT = re.compile(r"output|result|deliver|write .* to|出力|成果物", re.IGNORECASE)
_VAGUE = re.compile(
    r"\b(?:as appropriate|as needed|somehow|and so on|etc|if possible)\b|適宜|いい感じ|適当に|よしなに", re.I
)


def read_plan(folder: Folder, text: str) -> dict[int, Task]:
    tasks = _table(folder, text)
    for found in _WAVE.finditer(text):
        # "Task 3 (needs 1 and 2)" puts only the third into this wave.
        for number in task_numbers(
            re.split(r"←|<-| [-–—] |[(（]?(?:depends|after)", re.sub(r"[(（].*?[)）]", "", found[2]))[0]
        ):
            if number in tasks and tasks[number].wave is None:
                tasks[number].wave = int(found[1])
    _add_wave_plan(folder, tasks)
    return tasks


def _cells(line: str) -> list[str]:
    return [cell.strip(" *`").replace("\\|", "|") for cell in re.split(r"(?<!\\)[|｜]", line.strip().strip("|｜"))]


def _table(folder: Folder, text: str) -> dict[int, Task]:
    tasks: dict[int, Task] = {}
    places: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        cells = _cells(line)
        if not places:
            names = [snake_case(cell) for cell in cells]
            found = {key: names.index(name) for key, own in _COLUMNS.items() for name in own if name in names}
            places = found if "title" in found and len(found) > 2 else {}
        elif len(cells) < 2:
            if line.strip():
                break
        elif not re.fullmatch(r"[\s|｜:-]+", line):
            row = {
                key: cells[place] for key, place in places.items() if place < len(cells) and not is_blank(cells[place])
            }
            own = task_numbers(row.get("number", "")) if "number" in places else [len(tasks) + 1]
            if len(own) != 1 or own[0] in tasks:
                folder.problems.append(f"plan.md, line {number}: the row has no task number of its own")
                continue
            tasks[own[0]] = Task(
                number=own[0],
                title=as_text(row.get("title", "")),
                persona=folder.value(row, "persona", as_name, "plan.md"),
                model=folder.value(row, "model", as_name, "plan.md"),
                depends_on=task_numbers(row.get("depends_on", "")),
                line=number,
            )
    return tasks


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
        characters=len(text.strip().encode()),  # in bytes, so that Japanese weighs about as much as English
        steps=len(_STEP.findall(text)),
        names_its_output=bool(_OUTPUT.search(text)),
        vague_words=list(dict.fromkeys(word.lower() for word in _VAGUE.findall(text)))[:3],
    )
