"""Fetches model files from Hugging Face: from the local cache if they are there, else with an announcement."""

import logging
from collections.abc import Sequence
from pathlib import Path

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip

log = logging.getLogger(__name__)


class ModelUnavailable(Exception):
    """The model is not on this machine and cannot be fetched now."""


def announce_download(repository: str, offline: bool) -> None:
    if offline:
        raise ModelUnavailable("it is not downloaded yet; `retro run` without --offline fetches it")
    log.warning("Downloading the model %s from huggingface.co, once. --offline skips this.", repository)


def download_failure(error: Exception) -> ModelUnavailable:
    return ModelUnavailable(f"the download failed: {clip(mask(str(error)), 120) or type(error).__name__}")


def cached_file(repository: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, name)
    return Path(found) if isinstance(found, str) else None


def fetch_files(repository: str, names: Sequence[str], offline: bool) -> list[Path]:
    cached = [path for name in names if (path := cached_file(repository, name))]
    if len(cached) == len(names):
        return cached
    announce_download(repository, offline)

    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(repository, name)) for name in names]
    except Exception as error:  # the hub's client raises its HTTP library's errors, and that library varies
        raise download_failure(error) from error
