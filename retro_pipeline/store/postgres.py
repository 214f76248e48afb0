"""A team's database: a schema for each workspace, and locks that hold across hosts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.team import Team
from retro_pipeline.core.text import clip, integer_key
from retro_pipeline.store.engines import connect

# The server notices within a minute that a host is gone, and frees its locks.
_KEEP_ALIVE = "-ctcp_keepalives_idle=30 -ctcp_keepalives_interval=10 -ctcp_keepalives_count=3"


def _url(team: Team, *options: str) -> sa.URL:
    url = sa.make_url(team.database_url())
    own = url.normalized_query.get("options", ())
    return url.update_query_dict({"options": " ".join([_KEEP_ALIVE, *own, *options])})


@contextmanager
def _explained(team: Team) -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        raise RetroError(
            f"The database {team.settings.database} cannot be used: {clip(str(error.orig), 300)}"
        ) from None


@contextmanager
def _connected(team: Team) -> Iterator[sa.Connection]:
    with _explained(team), connect(_url(team)) as connection:
        yield connection.execution_options(isolation_level="AUTOCOMMIT")


def server_version(team: Team) -> str:
    """Returns PostgreSQL's version. Raises RetroError unless the database can hold a team's stores."""
    with _connected(team) as connection:
        query = (
            "SELECT current_setting('server_version'), current_setting('server_encoding') = 'UTF8', "
            "has_database_privilege(current_database(), 'CREATE')"
        )
        version, is_utf8, may_create = connection.exec_driver_sql(query).one()
    if not (is_utf8 and may_create):
        cause = "this user may not create schemas in it" if is_utf8 else "its encoding is not UTF8"
        raise RetroError(f"The database {team.settings.database} cannot be used: {cause}.")
    return (version.decode() if isinstance(version, bytes) else str(version)).split()[0]


def has_tables(team: Team, schema: str) -> bool:
    with _connected(team) as connection:
        return sa.inspect(connection).has_table("alembic_version", schema)


def prepare_schema(team: Team, schema: str) -> str:
    """Creates the schema if need be, and returns a URL under which only its tables are visible."""
    with _connected(team) as connection:
        if not sa.inspect(connection).has_schema(schema):
            connection.execute(sa.select(sa.func.pg_advisory_lock(_key("creating a schema"))))
            connection.execute(sa.schema.CreateSchema(schema, if_not_exists=True))
    return _url(team, f"-csearch_path={schema}").render_as_string(hide_password=False)


@contextmanager
def holding(team: Team, name: str, announce_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Holds an advisory lock. It ends with its connection, and so with its process."""
    with _connected(team) as connection:
        if not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_key(name)))):
            announce_wait()
            connection.execute(sa.select(sa.func.pg_advisory_lock(_key(name))))
        try:
            yield
        finally:
            with suppress(sa.exc.DBAPIError):  # closing would free it too, but a moment later
                connection.execute(sa.select(sa.func.pg_advisory_unlock(_key(name))))


def is_held(team: Team, name: str) -> bool:
    query = sa.text(
        "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database "
        "WHERE datname = current_database() AND locktype = 'advisory' AND granted "
        "AND (classid::bigint << 32 | objid::bigint) = :key"
    )
    with _connected(team) as connection:
        return bool(connection.scalar(query, {"key": _key(name).value}))


@contextmanager
def changing_tables(connection: sa.Connection) -> Iterator[None]:
    """Holds the lock that lets one process at a time change tables.

    The lock has its own transaction, so that the block's transaction sees what came before it.
    """
    with connection.begin():
        connection.execute(sa.select(sa.func.pg_advisory_lock(_key("changing tables"))))
    try:
        yield
    finally:
        with connection.begin():
            connection.execute(sa.select(sa.func.pg_advisory_unlock(_key("changing tables"))))


def sort_text_as_sqlite_does(connection: sa.Connection) -> None:
    """Makes text columns sort by bytes, whatever the database's locale.

    The order of ids decides ties, and so results.
    """
    query = (
        "SELECT table_name, string_agg('ALTER ' || quote_ident(column_name) || ' TYPE text COLLATE \"C\"', ', ') "
        "FROM information_schema.columns "
        "WHERE table_schema = current_schema() AND data_type = 'text' AND collation_name IS NULL GROUP BY table_name"
    )
    for table, changes in connection.exec_driver_sql(query).all():
        connection.exec_driver_sql(f"ALTER TABLE {connection.dialect.identifier_preparer.quote(table)} {changes}")


def _key(name: str) -> sa.BindParameter[int]:
    return sa.literal(integer_key(f"retro-pipeline {name}"), sa.BigInteger)
