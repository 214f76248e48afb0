"""Words a decision for the agent, in the form that its client takes. No answer grants a permission."""

from retro_pipeline.core.text import clip, sentence, upper_first
from retro_pipeline.hooks import OFF_SWITCH
from retro_pipeline.hooks.enforcement.decisions import Decision
from retro_pipeline.hooks.enforcement.index import Rule
from retro_pipeline.hooks.projects import is_from_codex

# At so many refusals for one cause the agent is told to stop, and then its turn is ended.
_TOLD_TO_STOP, _STOPPED = 3, 5
_MOST_RULES, _LONGEST_TEXT = 4, 350


def answer_to(event: dict[str, object], decision: Decision) -> dict[str, object]:
    name = event["hook_event_name"]
    text = _message(decision, is_an_ending=name == "Stop")
    # At an ending, Codex has no milder way to tell its agent anything.
    if name == "Stop" and (decision.refuses or is_from_codex(event)):
        return {"decision": "block", "reason": text}
    if not decision.refuses:
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    denial = {"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": text}
    # Codex takes an answer with `continue` for a failed hook, and runs the call.
    if decision.refusals >= _STOPPED and not is_from_codex(event):
        rule, _ = decision.breaches[0]
        reason = f"retro-pipeline stopped the agent, which kept trying what {rule.place} forbids. {_way_out(decision)}"
        return {"hookSpecificOutput": denial, "continue": False, "stopReason": reason}
    return {"hookSpecificOutput": denial}


def _message(decision: Decision, is_an_ending: bool) -> str:
    breaches = [_breach(*one) for one in decision.breaches[:_MOST_RULES]]
    if not decision.refuses:
        return "\n".join(["A reminder of this project's rules (retro-pipeline). Nothing was refused.", *breaches])
    if is_an_ending:
        opening = "Finishing now would break a rule that the user has chosen to enforce (retro-pipeline)."
        advice = "Do what is missing, or tell the user why you cannot. You are sent back only once."
    else:
        opening = "This call was not run: it would break a rule that the user has chosen to enforce (retro-pipeline)."
        advice = "Keep to the rule, and do not work around it. If you cannot, tell the user."
    if decision.refusals >= _TOLD_TO_STOP:
        advice = f"It has been refused {decision.refusals} times, and will be again. Stop now, and tell the user."
    return "\n".join([opening, *breaches, f"{advice} {_way_out(decision)}"])


def _breach(rule: Rule, detail: str) -> str:
    found = f" Found: {sentence(clip(detail, _LONGEST_TEXT))}" if detail else ""
    return f"- {rule.place}: “{clip(rule.text, _LONGEST_TEXT)}”{found} {upper_first(clip(rule.demand, _LONGEST_TEXT))}"


def _way_out(decision: Decision) -> str:
    ids = dict.fromkeys(rule.proposal_id for rule, _ in decision.breaches[:_MOST_RULES])
    commands = " and ".join(f"`retro undo {one}`" for one in ids)
    return f"Only the user may lift this: with {commands}, or by starting the agent with {OFF_SWITCH}=1."
