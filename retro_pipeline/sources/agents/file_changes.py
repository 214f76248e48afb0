"""The path under which a changed file is stored."""

from retro_pipeline.core.edits.paths import path_in_repository
from retro_pipeline.core.masking import mask


def repository_path(name: str, cwd: str, first_cwd: str) -> str:
    """Returns the masked path within the repository.

    Masking comes first, since normalising removes the `//` by which a login is recognised.
    """
    return path_in_repository(mask(name), cwd, first_cwd)
