"""Finds a workspace's store. SQLAlchemy and the tables are imported only once one is opened."""

import os
from typing import TYPE_CHECKING

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import create_private
from retro_pipeline.core.team import schema_of
from retro_pipeline.core.workspace import Workspace

if TYPE_CHECKING:
    from retro_pipeline.store.store import Store


def has_store(workspace: Workspace) -> bool:
    if workspace.team:
        from retro_pipeline.store import postgres

        return postgres.has_tables(workspace.team, schema_of(workspace.place))
    workspace.settle()
    return workspace.database.exists()


def open_store(workspace: Workspace) -> "Store":
    """Opens the store, and creates it if need be.

    One that cannot be written is read into memory, where it can still be migrated.
    """
    from retro_pipeline.store import postgres
    from retro_pipeline.store.store import Store

    if workspace.team:
        return Store(postgres.prepare_schema(workspace.team, schema_of(workspace.place)))
    if not has_store(workspace):
        workspace.prepare()
        create_private(workspace.database)  # SQLite gives its log the same permissions
    if all(os.access(path, os.W_OK) for path in (workspace.state, workspace.database)):
        return Store(workspace.database)
    return Store("sqlite://", copy_of=workspace.database)


def store_or_empty(workspace: Workspace) -> "Store":
    """Opens the store, or an empty one in memory, since reading must not create a store in a project that has none."""
    from retro_pipeline.store.store import Store

    return open_store(workspace) if has_store(workspace) else Store("sqlite://")


def require_store(workspace: Workspace) -> None:
    if not has_store(workspace):
        if workspace.team:
            raise RetroError(f"Nothing has been read for {workspace.name} yet. Run `retro team run` first.")
        flag = " --all-projects" if workspace.all_projects else ""
        raise RetroError(f"Nothing has been read for {workspace.name} yet. Run `retro run{flag}` first.")
