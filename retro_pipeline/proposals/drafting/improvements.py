"""Drafts against what goes wrong: a new rule, or a sharper one where a written rule is being broken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retro_pipeline.core.masking import API_KEY, PASSWORD
from retro_pipeline.core.text import counted, digest, sentence
from retro_pipeline.proposals.drafting.drafts import RULES_FILE, Draft, add_rule, as_one_line, draft_proposal
from retro_pipeline.proposals.drafting.from_rules import FEWEST_BREAKING
from retro_pipeline.proposals.drafting.rule_wording import Remedy
from retro_pipeline.proposals.scoring import impact_on_sessions, scores_of
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import BEING_BROKEN, EMPHASIS, Edit, Instruction, Proposal, RuleFinding, Score
from retro_pipeline.rules.written_rules import WrittenRules, cited, under


@dataclass(frozen=True)
class Issue:
    """Describes a failure pattern or a missing habit that an improvement could address."""

    subject_id: str
    title: str
    affected: Sequence[Session]
    witnesses: Sequence[Session]  # all that could have shown it
    remedy: Remedy | None
    evidence: str = ""
    root_cause: str | None = None
    # Set where it is in an author's words, which a written rule may share.
    description: str = ""
    has_come_back: bool = False
    is_convincing: bool = True
    measured: Score | None = None
    cause: str = ""  # set where several patterns share a cause, so that one decision holds for them all


def improvements_for(issue: Issue, rules: WrittenRules, approved: Sequence[Proposal]) -> Iterator[Draft | RuleFinding]:
    """Yields the drafts and rule findings for an issue.

    `approved` are the improvements on this subject that a person has accepted.
    """
    points = [issue.remedy.point, *issue.remedy.other_points] if issue.remedy else []
    rule = rules.written_by([one.id for one in approved]) or rules.against_failure(points, issue.description)
    # Whether a rule with a check is broken is for that check to say.
    breaking = under(rule, issue.affected) if rule and not rule.check else []
    if rule and len(breaking) >= FEWEST_BREAKING:
        yield (finding := _broken(issue, rule, breaking))
        yield _enforcement(issue, rule, breaking, finding.message, has_been_tried=bool(approved))
    elif issue.remedy and not approved:
        draft = _new_rule(issue, issue.remedy)
        draft.flaw = f"It is already known: {cited(rule)} says so." if rule else draft.flaw
        yield draft


def _new_rule(issue: Issue, remedy: Remedy) -> Draft:
    count, text = len(issue.affected), as_one_line(remedy.text)
    structural = "it came back after it had been resolved" if issue.has_come_back else None
    proposal = draft_proposal(
        "improvement",
        f"rule {issue.cause or issue.subject_id}",
        title=f"Add a rule against: {issue.title}",
        category="claude_md_update",
        problem=f"It came up in {_share(count, issue.witnesses)}. {issue.evidence}".strip(),
        root_cause=issue.root_cause or "No written rule covers it, and no session states a cause.",
        proposed_change=f"Add to {RULES_FILE}: “{text}”",
        expected_impact=_at_most(count, issue.witnesses),
        text=text,
        edits=[add_rule(text, remedy.lesson_ids)],
        subject_ids=[issue.subject_id, *remedy.lesson_ids],
        sessions=issue.affected,
        scores=scores_of(issue.affected, issue.witnesses, "a few lines", structural, issue.measured),
    )
    draft = Draft(proposal, "IMP", advice=remedy.point)
    if not issue.is_convincing:
        draft.doubt = "It has not clearly recurred yet."
    return draft


def _share(count: int, sessions: Sequence[Session]) -> str:
    return f"{count:,} of {counted(len(sessions), 'session')}"


def _at_most(count: int, sessions: Sequence[Session]) -> str:
    return f"At most, {count / len(sessions):.0%} of sessions are spared it."


def _broken(issue: Issue, rule: Instruction, breaking: Sequence[Session]) -> RuleFinding:
    when = " since it was written" if rule.in_force_after else ", unless it is newer than they are"
    share = _share(len(breaking), under(rule, issue.witnesses))
    return RuleFinding(
        finding_id=f"broken-{digest(rule.instruction_id, issue.subject_id)}",
        kind="broken",
        message=f"{BEING_BROKEN}{cited(rule)}, in {share}{when}. {sentence(issue.title)}",
        instruction_id=rule.instruction_id,
        subject_id=issue.subject_id,
        session_ids=[one.session_id for one in breaking],
    )


def _enforcement(
    issue: Issue, rule: Instruction, breaking: Sequence[Session], problem: str, has_been_tried: bool
) -> Draft:
    """Drafts a sharper wording of a broken rule or, if that has been tried, advises writing a check for it."""
    witnesses = under(rule, issue.witnesses)
    # It stands alone, since other sentences may come between it and the rule.
    remedy = issue.remedy.text if issue.remedy else sentence(rule.text)
    text = as_one_line(f"{EMPHASIS}, since this is often missed. {remedy}")
    # The stored line is masked, and so would not be found in the file.
    rewords = not (has_been_tried or rule.proposal_id or API_KEY in rule.last_line or PASSWORD in rule.last_line)
    hook = "have the skill /rule-checks draft a check for it, and a hook enforce that (`retro enforce`)"
    proposal = draft_proposal(
        "improvement",
        f"{'reword' if rewords else 'enforce'} {issue.cause or issue.subject_id}",
        title=f"{'Reword' if rewords else 'Enforce'} a rule that is being broken: {rule.text}",
        category="claude_md_update" if rewords else "config_change",
        target_file=rule.path if rewords else ".claude/settings.json",
        problem=problem,
        root_cause=issue.root_cause or "The agent is given the rule, and does not apply it at the moment that counts.",
        proposed_change=f"Reword {rule.place} by adding: “{text}” If that does not hold, {hook}."
        if rewords
        else f"Words have not been enough: {hook}. Approving only notes the date, to see what follows.",
        expected_impact=_at_most(len(breaking), witnesses),
        text=text if rewords else "",
        edits=[Edit("extend_line", rule.path, rule.last_line, text)] if rewords else [],
        subject_ids=[issue.subject_id, rule.instruction_id],
        sessions=breaking,
        scores=scores_of(
            breaking,
            witnesses,
            "a few lines" if rewords else "several files",
            "a written rule does not stop it" if breaking[2:] else None,
            impact_on_sessions(len(breaking), len(witnesses)),
        ),
    )
    return Draft(proposal, "IMP", advice=text if rewords else None, is_new_advice=False)
