"""Brings a store's tables up to date."""

from pathlib import Path

import sqlalchemy as sa

from retro_pipeline.core.errors import RetroError
from retro_pipeline.store.metadata import METADATA

# Known here so that opening a current store does not have to import Alembic. A test holds it to the scripts.
HEAD = "0006"
SCRIPTS = Path(__file__).with_name("migrations")


def migrate(connection: sa.Connection) -> None:
    with connection.begin():
        current = None
        if sa.inspect(connection).has_table("alembic_version"):
            current = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if current == HEAD:
            return
        if current and current > HEAD:
            raise RetroError(f"The store has format {current}, which a newer retro-pipeline wrote. Upgrade to open it.")
        if not sa.inspect(connection).get_table_names():
            return _create(connection)

        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
        command.upgrade(config, "head")


def _create(connection: sa.Connection) -> None:
    """A new store need not go through every old format. A test holds the migrations to the same tables."""
    METADATA.create_all(connection, checkfirst=False)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.execute(sa.text("INSERT INTO alembic_version VALUES (:head)"), {"head": HEAD})
