"""Brings a store's tables up to date."""

from contextlib import nullcontext
from pathlib import Path

import sqlalchemy as sa

from retro_pipeline.core.errors import RetroError
from retro_pipeline.store import postgres
from retro_pipeline.store.engines import begin_writing
from retro_pipeline.store.metadata import METADATA

# Known here so that opening a current store does not have to import Alembic. A test holds it to the scripts.
HEAD = "0012"
SCRIPTS = Path(__file__).with_name("migrations")


def migrate(connection: sa.Connection) -> None:
    with connection.begin():
        if _is_current(connection):
            return
    is_postgres = connection.dialect.name == "postgresql"
    with postgres.changing_tables(connection) if is_postgres else nullcontext(), begin_writing(connection):
        if _is_current(connection):
            return  # another process came first
        if sa.inspect(connection).get_table_names():
            _upgrade(connection)
        else:
            _create(connection)
        if is_postgres:
            postgres.sort_text_as_sqlite_does(connection)


def _is_current(connection: sa.Connection) -> bool:
    if not sa.inspect(connection).has_table("alembic_version"):
        return False
    current: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if current and current > HEAD:
        raise RetroError(f"The store has format {current}, which a newer retro-pipeline wrote. Upgrade to open it.")
    return current == HEAD


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")


def _create(connection: sa.Connection) -> None:
    """Creates the tables in the newest format, without running the migrations.

    A test checks that those give the same tables.
    """
    METADATA.create_all(connection, checkfirst=False)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.execute(sa.text("INSERT INTO alembic_version VALUES (:head)"), {"head": HEAD})
