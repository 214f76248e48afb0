"""The code location that Dagster loads."""

from retro_pipeline.orchestration.factory import build_definitions

defs = build_definitions()
