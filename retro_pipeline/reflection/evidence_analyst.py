"""What a session's events show: what worked and what did not, where it changed course, and where it was held up."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from retro_pipeline.core.limits import MOST_FAILURES_STUDIED
from retro_pipeline.core.text import clip, counted, listed, quoted
from retro_pipeline.history.evidence.edits import file_name
from retro_pipeline.language.task_kinds import DOMAINS_WITHOUT_TESTS
from retro_pipeline.reflection.context import Event, TaskContext
from retro_pipeline.reflection.corrections import find_corrections
from retro_pipeline.reflection.findings import ExecutionAnalysis, Finding

_TRIES_OF_A_LOOP = 3
_EDITS_OF_A_CHURN, _READS_OF_A_CHURN, _MINUTES_OF_A_WAIT = 8, 5, 2
_MAY_RESTORE = re.compile("checkout|restore")
_CHOOSES_TESTS = re.compile(r" (?:--?run|-k|-t|--grep|--filter)[ =]|::test")


def analyse(context: TaskContext) -> ExecutionAnalysis:
    """Analyses a session's events.

    A quick analysis covers errors, their fixes, corrections and the ending; a standard one adds loops and reverts, and
    a deep one the rest.
    """
    analysis = ExecutionAnalysis(context, failures=[Finding(text, []) for text in context.reported_failures])
    for thread in context.threads:
        calls = [event for event in thread if event.kind == "call"]
        analysis.failures += _errors(calls)
        analysis.successes += _recoveries(calls)
        analysis.pivots += find_corrections(thread)
        if context.depth != "quick":
            analysis.pivots += _reverts(calls)
            analysis.bottlenecks += _loops(calls)
        if context.depth == "deep":
            analysis.bottlenecks += [*_churn(calls), *_waits(thread)]
    _judge_ending(analysis)
    return analysis


def _errors(calls: Sequence[Event]) -> Iterator[Finding]:
    alike: dict[str, list[Event]] = defaultdict(list)
    for call in (call for call in calls if call.diagnosis):
        alike[call.signature].append(call)
    for own in alike.values():
        if diagnosis := own[0].diagnosis:
            times = f", and {counted(len(own) - 1, 'more call')} likewise" if own[1:] else ""
            yield Finding(f"{own[0].label} failed{times}: “{clip(diagnosis.line, 160)}”", own, diagnosis.advice)


def _recoveries(calls: Sequence[Event]) -> Iterator[Finding]:
    told: set[int] = set()
    setbacks = [(index, call) for index, call in enumerate(calls) if call.recovered_by or call.has_failed]
    for index, call in setbacks[:MOST_FAILURES_STUDIED]:
        failed = next((run for run in call.checks if not run.passed), None)
        passing = (
            one for one in calls[index:] if any(failed and r.kind == failed.kind and r.passed for r in one.checks)
        )
        if not (end := next(passing, None) if failed else call.recovered_by) or end.number in told:
            continue
        told.add(end.number)
        between = [one for one in calls if call.number < one.number < end.number]
        if not failed and call.recovery == "tried another path":
            yield Finding(f"After {call.label} failed, it went on to {quoted(end.text)}", [call, end])
        elif not failed:
            way = f"ran {end.label} instead" if str(call.recovery).endswith(" instead") else call.recovery
            yield Finding(f"After {call.label} failed, it {way}", [call, end])
        elif files := _files_edited(between):
            what = f"{quoted(failed.name)} failed" + (f" on {quoted(call.failed_test)}" if call.failed_test else "")
            exempted = list(dict.fromkeys(quoted(text) for one in between for text in one.exemptions))
            how = f", which added {listed(exempted[:3])}" if exempted and failed.kind == "lint" else ""
            yield Finding(f"{what}, and passed after edits to {_some(files)}{how}", [call, end])


def _files_edited(calls: Sequence[Event]) -> list[str]:
    return list(dict.fromkeys(file_name(one.text) for one in calls if one.action == "edit" and one.status == "ok"))


def _some(files: Sequence[str]) -> str:
    return listed([*map(quoted, files[:3]), *([counted(len(files) - 3, "other file")] if files[3:] else [])])


def _loops(calls: Sequence[Event]) -> Iterator[Finding]:
    """Finds a check or a call that fails again and again before it works."""
    streaks: dict[str, list[Event]] = defaultdict(list)
    ended: list[list[Event]] = []
    for call in calls:
        if not (call.checks or call.diagnosis or streaks):
            continue
        passed, failed = ([str(run.kind) for run in call.checks if run.passed is side] for side in (True, False))
        for key in passed or ([call.label] if call.has_worked else []):
            ended.append(streaks.pop(key, []))
        for key in failed or ([call.label] if call.diagnosis else []):
            streaks[key].append(call)
    for streak in (one for one in (*ended, *streaks.values()) if len(one) >= _TRIES_OF_A_LOOP):
        name = next((quoted(run.name) for run in streak[0].checks if not run.passed), streak[0].label)
        advice = f"Tell the agent to stop and find the cause when {name} has failed twice, not to try another guess."
        yield Finding(f"{name} failed {len(streak)} times in a row", streak, advice)


def _reverts(calls: Sequence[Event]) -> Iterator[Finding]:
    made: dict[tuple[str, tuple[str, str]], Event] = {}
    edited: dict[str, Event] = {}
    undone: dict[str, list[Event]] = defaultdict(list)
    for call in (call for call in calls if call.status == "ok"):
        if call.action == "edit":
            edited[call.text] = call
        if call.change and (first := made.pop((call.text, (call.change[1], call.change[0])), None)):
            undone[call.text] += [first, call]
        elif call.change:
            made[call.text, call.change] = call
        for step in call.steps if edited and _MAY_RESTORE.search(call.text) else ():
            if "git " in call.text and step.name in ("git checkout", "git restore") and "--staged" not in step.words:
                for name in (word for word in step.words if word in edited):
                    undone[name] += [edited.pop(name), call]
    for name, events in undone.items():
        yield Finding(f"It took back its own {'edits' if events[2:] else 'edit'} of {quoted(name)}", events)


def _churn(calls: Sequence[Event]) -> Iterator[Finding]:
    for action, verb, limit in (("edit", "edited", _EDITS_OF_A_CHURN), ("read", "read", _READS_OF_A_CHURN)):
        by_file: dict[str, list[Event]] = defaultdict(list)
        for call in (call for call in calls if call.action == action and call.status == "ok" and call.text):
            by_file[call.text].append(call)
        if len(most := max(by_file.values(), key=len, default=[])) >= limit:
            yield Finding(f"It {verb} {quoted(most[0].text)} {len(most)} times", most)


def _waits(thread: Sequence[Event]) -> Iterator[Finding]:
    gaps = [(one.minute - earlier.minute, one) for earlier, one in pairwise(thread) if one.action == "shell"]
    gaps = [(minutes, one) for minutes, one in gaps if not one.diagnosis]  # a refused command ends at once
    if gaps and (longest := max(gaps, key=lambda gap: gap[0]))[0] >= _MINUTES_OF_A_WAIT:
        minutes, call = longest
        yield Finding(f"{call.label} took {int(minutes)} minutes or more, with any wait for permission", [call])


def _judge_ending(analysis: ExecutionAnalysis) -> None:
    context = analysis.context
    calls = [event for event in context.threads[0] if event.kind == "call"] if context.threads else []
    proofs = [(one, run) for one in calls for run in one.checks if run.kind != "lint"]
    proofs = [(one, run) for one, run in proofs if run.kind == "test"] or proofs
    since = [one for one in calls if one.changes_code and (not proofs or one.number > proofs[-1][0].number)]
    files = _some(_files_edited(since)) or "code"
    verification = context.session.verification
    if not proofs:
        if verification == "not_run" and since and context.session.inferred_domain not in DOMAINS_WITHOUT_TESTS:
            advice = "Say in CLAUDE.md how the tests are run, and to run them before calling a change done."
            analysis.failures.append(Finding(f"It changed {files} and ran no test or build", since[-1:], advice))
        return
    last, run = proofs[-1]
    name = quoted(run.name)
    advice = f"Tell the agent to run {name} after its last edit, and to say so if that fails."
    if verification == "changed_since" and since:
        analysis.failures.append(Finding(f"It changed {files} after the last run of {name}", [last, since[-1]], advice))
    elif verification == "failed" and not run.passed and context.outputs:
        analysis.failures.append(Finding(f"It ended with {name} failing", [last], advice))
    elif verification == "passed" and run.passed and context.outputs:
        which = f"The tests that it chose from {name}" if _CHOOSES_TESTS.search(last.text) else name
        analysis.successes.append(Finding(f"{which} passed after its last change to the code", [last]))
