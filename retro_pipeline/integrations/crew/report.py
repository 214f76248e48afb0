"""A crew run's post-mortem as Markdown. claude-crew parses it, so its headings and labels are fixed."""

from datetime import UTC

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.integrations.crew.post_mortem import PostMortem
from retro_pipeline.records.proposals import Proposal
from retro_pipeline.reports.markdown import render


def _priority(proposal: Proposal) -> str:
    """Returns the proposal's priority. A new preference is the user's own word, and an update can wait."""
    return proposal.details.get("priority") or ("medium" if "update" in proposal.details else "high")


def front_matter(found: PostMortem) -> dict[str, object]:
    proposals, report = found.outcome.proposals, found.run.report
    adopted = [one.type for one in proposals if one.state == "open"]
    return {
        "status": "failure" if found.missing else "success",
        "mode": found.mode,
        "trigger": found.trigger,
        "quality_before": report.quality if report else None,
        "improvements_accepted": adopted.count("improvement"),
        "skills_accepted": adopted.count("skill"),
        "proposals_held": sum(one.state == "held" for one in proposals),
        "proposals_rejected": sum(one.state in ("dropped", "rejected") for one in (*proposals, *found.outcome.decided)),
        "knowledge_candidates_proposed": adopted.count("knowledge") + adopted.count("preference"),
    }


def render_post_mortem(found: PostMortem) -> str:
    by_state = grouped_by(found.outcome.proposals, "state")
    adopted = grouped_by(sorted(by_state["open"], key=lambda one: -len(one.session_ids)), "type")
    candidates = [*adopted["preference"], *adopted["knowledge"]]
    head = "".join(f"{key}: {'null' if value is None else value}\n" for key, value in front_matter(found).items())
    body = render(
        "post_mortem",
        UTC,
        found=found,
        run=found.run,
        failures=grouped_by(found.failures, "pattern"),
        adopted=adopted,
        candidates={name: [one for one in candidates if _priority(one) == name] for name in ("high", "medium", "low")},
        counters={one.name: one for one, _ in found.outcome.moved},
        held=by_state["held"],
        dropped=by_state["dropped"],
    )
    return f"---\n{head}---\n\n{body}"
