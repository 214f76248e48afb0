"""Brings a store's tables up to date."""

from pathlib import Path

import sqlalchemy as sa

from retro_pipeline.core.errors import RetroError

# Known here so that opening a current store does not have to import Alembic. A test holds it to the scripts.
HEAD = "0005"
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

        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
        command.upgrade(config, "head")
