"""Cuts a command's output down to the part that tells how it went."""

from retro_pipeline.core.text import ends_of


def telling_part(output: str, limit: int) -> str:
    return ends_of(output, limit // 2)
