"""What the shell offers for an argument when Tab is pressed."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import typer

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.opening import store_or_empty


def table_names() -> list[str]:
    from retro_pipeline.reports.export import EXPORTS

    return sorted(EXPORTS)


def proposal_ids(*states: str) -> Callable[[typer.Context], list[str]]:
    """Without titles, which a shell might expand: they hold an agent's words."""

    def offer(context: typer.Context) -> list[str]:
        from retro_pipeline.records.proposals import Proposal

        project = context.params.get("project")
        with suppress(RetroError, OSError), store_or_empty(Workspace.locate(project and Path(project))) as store:
            return sorted(store.values(Proposal, "id", state=list(states)))
        return []

    return offer
