"""The path under which a changed file is stored."""

from retro_pipeline.core.edits.paths import path_in_repository
from retro_pipeline.core.masking import mask


def repository_path(name: str, cwd: str, first_cwd: str) -> str:
    """Masking comes first, since normalising takes the `//` that shows a login."""
    return path_in_repository(mask(name), cwd, first_cwd)
