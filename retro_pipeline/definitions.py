"""The code location that Dagster loads."""

from retro_pipeline.orchestration.factory import build_definitions
from retro_pipeline.orchestration.resource import RetroProject

__all__ = ["RetroProject", "build_definitions", "defs"]

defs = build_definitions()
