"""Knowledge candidates: principles and anti-patterns that are worth keeping in a memory, and their filter."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from retro_pipeline.core.terms import term_weights
from retro_pipeline.core.text import clip, counted, listed, sentence
from retro_pipeline.language.advice import is_directive, names_a_particular, tells_of_one_case
from retro_pipeline.language.opposites import neutral_subjects
from retro_pipeline.language.preference_wording import slug_of
from retro_pipeline.proposals.drafting.drafts import KNOWLEDGE_FILE, Draft, add_entity, draft_proposal
from retro_pipeline.proposals.drafting.improvements import Issue
from retro_pipeline.proposals.drafting.rule_wording import Remedy
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import Lesson

KnowledgeType = Literal["best_practice", "failure_pattern", "tech_decision", "lesson_learned", "anti_pattern"]
Priority = Literal["high", "medium", "low"]
SHORTEST_OBSERVATION, LONGEST_OBSERVATION = 100, 500
_RANKS: dict[Priority, int] = {"high": 3, "medium": 2, "low": 1}
_A_RUN = re.compile(
    r"\b(?:cmd|task|result|batch)[_-]\d+|\b(?:pr|issue|run) ?#\d+|\b[0-9a-f]{8}-[0-9a-f]{4}\b|\b20\d\d-\d\d-\d\d\b"
    r"|\b(?:in )?this (?:session|run)\b|今回の"
)
_ORCHESTRATOR = re.compile(
    r"\b(?:decomposer|aggregator|retrospector|claude-crew|execution_log|wave_plan|parent session)\b|親セッション"
)
_COMMON_KNOWLEDGE = re.compile(
    r"\b(?:write|add|run) (?:\w+ )?tests\b|\b(?:meaningful|descriptive|clear) (?:\w+ )?(?:names|messages)\b"
    r"|\bedge cases\b"
    r"|\bread (?:the|a) (?:\w+ )?(?:docs|documentation|requirements|file)\b|\bversion control\b|\bhandle errors\b"
    r"|\bkeep (?:\w+ )?(?:simple|small)\b|テストを書く|テストは重要"
)
_CONFIGURATION = re.compile(r"\b(?:is|are) (?:set|configured) (?:to|as|in)\b|\bdefaults? (?:is|to)\b|に設定されて")
_VAGUE = re.compile(
    r"\b(?:be (?:more )?careful|carefully|properly|appropriately|pay (?:more )?attention|think about|keep in mind"
    r"|best practices|as needed)\b|注意する|気をつけ|適切に"
)
_HAS_A_CONSEQUENCE = re.compile(r"\b(?:fails?|breaks?|refuses?|works?|worked|unless|otherwise|without)\b|ないと|すると")
_DECIDES = re.compile(r"\b(?:instead of|rather than|chose|decided|prefer)\b|ではなく")
_WARNS = re.compile(r"\b(?:fails?|failed|breaks?|refuses?)\b|失敗")


def tells_of_the_crew(text: str) -> bool:
    return bool(_ORCHESTRATOR.search(text.lower()))


def tie_to_its_run(text: str) -> str | None:
    """Returns why the text would mean nothing outside its own run, or None."""
    if _A_RUN.search(text.lower()) or tells_of_one_case(text):
        return "It names a particular run."
    return "It describes the orchestrator's insides." if tells_of_the_crew(text) else None


def refusal_of(what: str) -> str | None:
    """Returns why a statement is no knowledge worth keeping. It must change what an agent does, and be concrete."""
    said, is_concrete = what.lower(), names_a_particular(what)
    if tie := tie_to_its_run(what):
        return tie
    if not is_concrete and _COMMON_KNOWLEDGE.search(said):
        return "It is common knowledge."
    if _CONFIGURATION.search(said):
        return "It repeats the project's configuration."
    if not is_concrete and (_VAGUE.search(said) or len(neutral_subjects(what)) < 3):
        return "It is too vague to act on."
    return None if is_directive(what) or _HAS_A_CONSEQUENCE.search(said) else "It is a bare fact, with no lesson."


def observation(what: str, evidence: str, scope: str, caveat: str | None = None) -> str:
    """Formats a tagged observation within the length limit.

    What to do is never cut, since its end may hold an exception; the evidence is cut instead.
    """
    parts = [f"[What] {sentence(what)}", f"[Evidence] {evidence}", f"[Scope] {scope}"]
    parts += [f"[Caveat] {caveat}"] if caveat else []
    if (excess := len(" ".join(parts)) - LONGEST_OBSERVATION) > 0:
        parts[1] = clip(parts[1], max(50, len(parts[1]) - excess))
    return " ".join(parts)


def knowledge_draft(
    name: str,
    type_: KnowledgeType,
    priority: Priority,
    what: str,
    evidence: str,
    sessions: Sequence[Session],
    subject_id: str,
    caveat: str | None = None,
    scope: str | None = None,
) -> Draft:
    observed = observation(what, evidence, scope or _scope(sessions), caveat)
    proposal = draft_proposal(
        "knowledge",
        f"keep {subject_id}",
        title=f"Keep as knowledge: {what}",
        category=type_,
        problem=evidence,
        proposed_change=f"Export `{name}` to {KNOWLEDGE_FILE}.",
        text=sentence(what),
        edits=[add_entity(name, type_, observed)],
        details={"name": name, "priority": priority, "observation": observed},
        subject_ids=[subject_id],
        sessions=sessions,
    )
    flaw = refusal_of(what)
    if not SHORTEST_OBSERVATION <= len(observed) <= LONGEST_OBSERVATION:
        flaw = flaw or f"Its observation is not {SHORTEST_OBSERVATION} to {LONGEST_OBSERVATION} characters long."
    doubt = "Its priority is low." if priority == "low" else None
    return Draft(proposal, "MCP", advice=what, flaw=flaw, doubt=doubt, rank=_RANKS[priority] + len(sessions) / 1e4)


def _commonest(values: Sequence[str | None]) -> list[str]:
    return [value for value, _ in Counter(filter(None, values)).most_common(3)]


def _scope(sessions: Sequence[Session]) -> str:
    types, domains = (
        _commonest([getattr(one, f"inferred_{name}") for one in sessions]) for name in ("task_type", "domain")
    )
    return f"Seen in {listed(types) or 'various'} tasks{f', in {listed(domains)}' if domains else ''}."


def from_lesson(lesson: Lesson, sessions: Sequence[Session]) -> Draft:
    """Drafts knowledge from a lesson. `sessions` are those that learned it."""
    said, count = lesson.text.lower(), lesson.independent_sessions
    type_: KnowledgeType = "lesson_learned"
    if lesson.verdict == "helps" or lesson.applied_sessions:
        type_ = "best_practice"
    elif _DECIDES.search(said):
        type_ = "tech_decision"
    elif _WARNS.search(said):
        type_ = "failure_pattern"
    domain = next(iter(_commonest([one.inferred_domain for one in sessions])), "general")
    evidence = f"It was learned in {counted(count, 'independent session')}"
    evidence += f", and applied in {lesson.applied_sessions} more." if lesson.applied_sessions else "."
    priority: Priority = "high" if lesson.verdict == "helps" or count >= 5 else "medium" if count >= 3 else "low"
    name = f"{domain}:{lesson.category or 'general'}:{slug_of(lesson.text)}"
    return knowledge_draft(name, type_, priority, lesson.text, evidence, sessions, lesson.lesson_id, lesson.stale)


def anti_pattern(issue: Issue, remedy: Remedy, mode: str) -> Draft:
    """Drafts a failure's signature: its task types, error, what the requests share, cause and mitigation."""
    count, shared = len(issue.affected), _shared_words(issue.affected, issue.witnesses)
    request = f"Its requests tend to mention {listed(shared)}." if shared else "Its requests have nothing in common."
    cause = f" Cause: {issue.root_cause}" if issue.root_cause else ""
    evidence = f"In {counted(count, 'session')}: {sentence(issue.title)}{cause}"
    priority: Priority = "high" if issue.has_come_back or count >= 10 else "medium"
    name = f"antipattern:{'general' if mode == 'unclassified' else mode}:{slug_of(issue.title)}"
    draft = knowledge_draft(
        name, "anti_pattern", priority, remedy.text, f"{evidence} {request}", issue.affected, issue.subject_id
    )
    draft.advice = remedy.point
    draft.proposal.details |= {
        "task_type": listed(_commonest([one.inferred_task_type for one in issue.affected])) or "any",
        "error_pattern": issue.title,
        "request": request,
        "root_cause": issue.root_cause or "Not stated.",
        "mitigation": remedy.text,
    }
    return draft


def _shared_words(affected: Sequence[Session], everyone: Sequence[Session]) -> list[str]:
    """Returns the words that are in most of the affected sessions' requests, and in few of the others."""

    def words(sessions: Sequence[Session]) -> Counter[str]:
        return Counter(word for one in sessions for word in {*re.findall(r"[^\W\d_]{3,}", (one.intent or "").lower())})

    own, usual, others = words(affected), words(everyone), len(everyone) - len(affected)
    return [
        f"“{word}”"
        for word, count in sorted(own.items(), key=lambda item: (-item[1], item[0]))
        if 2 * count > max(len(affected), 5)
        and others
        and 5 * (usual[word] - count) < others
        and 1 in term_weights(word).values()
    ][:3]
