"""Reads what a code-mode script printed. That is up to the script: whole results, parts of them, or nothing."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from retro_pipeline.core.json_values import as_string
from retro_pipeline.sources.agents.codex.results import Result, read_result
from retro_pipeline.sources.agents.codex.tool_requests import process_id
from retro_pipeline.sources.json_lines import content_blocks

_HEADER = re.compile(r"Script (?:running with cell ID (\d{1,20})|(\w+))[^\n]*\n?(?:Wall time[^\n]*\n?)?(?:Output:\n?)?")
_ERROR = "Script error:\n"
_START_OF_JSON = re.compile(r"^[^\n{\[]{0,80}(?=\{\s*\"|\[\s*\{)", re.MULTILINE)
_EXIT_CODE = re.compile(r"^\W{0,4}exit(?:[ _]?code)?[ =:]{1,3}(-?\d{1,10})\W{0,4}$", re.IGNORECASE | re.MULTILINE)
_PROCESS = re.compile(r"^\W{0,4}session(?:[ _]?id)?[ =:]{1,3}(\d{1,20})\W{0,4}$", re.IGNORECASE | re.MULTILINE)
_RESULT_OPENS = ("Exit code: ", "Chunk ID: ", "Wall time: ")
_MOST_DOCUMENTS, _DEEPEST_NESTING = 200, 4
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class ScriptOutput:
    texts: list[str]  # one for each time that it printed
    cell: str = ""  # set while the script is still running
    failure: Result | None = None  # what ended it early

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    def results(self) -> list[Result]:
        """Returns the commands' results that were printed whole, in their order."""
        return [result for text in self.texts for result in _results_in(text)]

    def shares(self, commands: int, names_its_codes: bool) -> list[Result]:
        """Divides plain text among commands. Where it does not divide evenly, each gets all of it."""
        texts = [text for text in self.texts if text != "{}"]  # the result of a patch
        each, left_over = divmod(len(texts), commands)
        if left_over or not each:
            whole = "\n".join(texts)
            return [_plain(whole, names_its_codes and commands == 1)] * commands
        return [_plain("\n".join(texts[start : start + each]), names_its_codes) for start in range(0, len(texts), each)]

    def caught_failure(self) -> Result | None:
        """Returns the first failure of a patch that the script caught and printed."""
        found = re.search(r"apply_patch verification failed.*|patch rejected.*", self.text)
        return read_result(found[0]) if found else None


def read_script_output(output: Any) -> ScriptOutput:
    texts = [as_string(block.get("text")) for block in content_blocks(output)] or [""]
    if not (header := _HEADER.match(texts[0])):
        return ScriptOutput([], failure=_failure("\n".join(texts)))
    texts = [*filter(None, [texts[0][header.end() :]]), *texts[1:]]
    if header[2] == "terminated":
        return ScriptOutput(texts, failure=Result("cancelled"))
    if header[2] != "failed":
        return ScriptOutput(texts, cell=header[1] or "")
    before, _, error = (texts.pop() if texts else "").rpartition(_ERROR)
    return ScriptOutput([*texts, before] if before else texts, failure=_failure(error))


def joined_by_process(results: list[Result]) -> list[Result]:
    """Makes one result of a command's and those of the polls that follow it."""
    joined: list[Result] = []
    for result in results:
        is_the_same = joined and joined[-1].process and result.process in ("", joined[-1].process)
        joined.append(replace(result, text=joined.pop().text + result.text) if is_the_same else result)
    return joined


def _failure(text: str) -> Result:
    result = read_result(text)
    return replace(result, status="error") if result.status in ("ok", "pending") else result


def _plain(text: str, names_its_codes: bool) -> Result:
    if names_its_codes and len(codes := _EXIT_CODE.findall(text)) == 1:
        return Result.of_exit(int(codes[0]), text)
    if names_its_codes and (running := _PROCESS.search(text)):
        return Result("pending", text, process=running[1])
    return Result("ok", text)


def _results_in(text: str) -> Iterator[Result]:
    if text.startswith(_RESULT_OPENS):
        yield from _results_of(text, 0)
        return
    position = 0
    for _ in range(_MOST_DOCUMENTS):
        if not (start := _START_OF_JSON.search(text, position)):
            break
        try:
            document, position = _DECODER.raw_decode(text, start.end())
        except (ValueError, RecursionError):  # the client cuts the middle out of long output
            position = start.end() + 1
        else:
            yield from _results_of(document, 0)


def _results_of(value: Any, depth: int) -> Iterator[Result]:
    if isinstance(value, str):
        if value.startswith(_RESULT_OPENS) and (result := read_result(value)).is_of_a_process:
            yield result
    elif isinstance(value, dict) and type(value.get("exit_code")) is int:
        yield Result.of_exit(value["exit_code"], as_string(value.get("output")))
    elif isinstance(value, dict) and "output" in value:
        if process := process_id(value.get("session_id")):
            yield Result("pending", as_string(value["output"]), process=process)
    elif isinstance(value, dict) and value.get("status") == "rejected":  # from Promise.allSettled
        yield _failure(as_string(value.get("reason")))
    elif isinstance(value, dict | list) and depth < _DEEPEST_NESTING:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _results_of(inner, depth + 1)
