"""Alembic's entry point. `store.migrate` hands it an open connection."""

from alembic import context

from retro_pipeline.store.metadata import METADATA

context.configure(connection=context.config.attributes["connection"], target_metadata=METADATA, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
