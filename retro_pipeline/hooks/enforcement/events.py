"""Takes an event of a tool or an ending to the enforced rules. With none, it returns before it has imported them."""

import os

from retro_pipeline.core.locations import ENFORCEMENT_INDEX
from retro_pipeline.hooks.projects import project_with_state, session_folder


def enforce(event: dict[str, object]) -> dict[str, object] | None:
    """Returns the answer for the client, if there is one."""
    session_id, folder = event.get("session_id"), session_folder(event)
    if not (isinstance(session_id, str) and session_id and (found := project_with_state(folder))):
        return None
    if not os.path.exists(path := f"{(state := found[1])}/{ENFORCEMENT_INDEX}"):
        return None
    from retro_pipeline.hooks.enforcement.answers import answer_to
    from retro_pipeline.hooks.enforcement.decisions import Enforcer
    from retro_pipeline.hooks.enforcement.index import read_index
    from retro_pipeline.hooks.enforcement.session_state import SessionState
    from retro_pipeline.hooks.spool import INTERVENTION, SessionLog

    index = read_index(path)
    with SessionState(state, session_id) as session:
        decision = Enforcer(index, session.content, folder).decide(event)
    if decision.breaches and not decision.is_repeated:
        with SessionLog(state, session_id, holdout_rate=0) as log:
            for rule, _ in decision.breaches:
                log.note(INTERVENTION, rule_id=rule.rule_id, mode=rule.mode)
    return answer_to(event, decision) if decision.breaches else None
