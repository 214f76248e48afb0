"""Names the mistake, if there is one, behind a call or a check that failed."""

import re

from retro_pipeline.core.diagnosis.findings import first_line
from retro_pipeline.core.diagnosis.known_errors import ErrorMessages
from retro_pipeline.core.diagnosis.sandbox_signs import denial_line
from retro_pipeline.core.diagnosis.signatures import Diagnosis, diagnose, known_error, telling_line
from retro_pipeline.core.diagnosis.verdicts import CheckRun
from retro_pipeline.core.text import clip
from retro_pipeline.records.events import ToolCall

_AT_A_PLACE = re.compile(r"(?<!\S)\S+:\d+(?::\d+:?|:) (?!: #).*|^ *\d+:\d+ +error .*|^error\b.*", re.MULTILINE)
_OF_SYNTAX = re.compile(r"[sS]yntax ?[eE]rror|invalid-syntax|expected '|' expected|[uU]nexpected|IndentationError")
# Codex may report a denial on one line, with the command's output as quoted strings.
_DUMPED_BREAK = re.compile(r'\\+n|StreamOutput \{ text: \\*"')


def diagnose_call(call: ToolCall, messages: ErrorMessages) -> Diagnosis | None:
    """Diagnoses an error that is no check's verdict. Behind a pipe, only a well-known one is taken for an error."""
    command = call.target if call.action == "shell" else None
    if call.status == "error":
        return diagnose(call.tool, command, call.output, messages, call.exit_code)
    return known_error(command, call.output, messages)


def diagnose_check(call: ToolCall, run: CheckRun, messages: ErrorMessages) -> Diagnosis | None:
    """Diagnoses a check that failed.

    Failing tests are part of ordinary work, so they have no diagnosis; only those that are left failing count.
    """
    if run.verdict == "compile_error":
        return Diagnosis(
            signature="broken_build",
            title="Leaves code that does not compile after its edits",
            line=first_line(call.output, "compile_error") or telling_line(call.output),
            mode="syntax_error" if _OF_SYNTAX.search(call.output) else "type_error",
            advice="Tell the agent to check the imports, signatures and callers that an edit touches.",
        )
    if run.verdict == "lint_findings":
        place = _AT_A_PLACE.search(call.output)
        return Diagnosis(
            signature=f"lint|{run.name}",
            title=f"Writes code that fails the lint run `{run.name}`",
            line=place[0].strip() if place else first_line(call.output, "rule", "failed") or telling_line(call.output),
            advice="Name the lint rules that it breaks in CLAUDE.md, so that the code is right the first time.",
        )
    return diagnose_call(call, messages) if run.verdict == "failed" and run.kind != "test" else None


def stopped_by_sandbox(call: ToolCall) -> Diagnosis:
    """Diagnoses a call that the sandbox denied.

    Hooks and permission rules deny what someone meant them to, whereas a sandbox that often denies calls is too tight.
    """
    output = _DUMPED_BREAK.sub("\n", call.output)
    return Diagnosis(
        signature="sandbox_denial",
        title="Is stopped by its sandbox",
        line=clip(denial_line(output), 300) or telling_line(output),
        mode="setup_failure",
        advice="Let the sandbox reach what the project's commands need, such as their caches and local ports.",
    )
